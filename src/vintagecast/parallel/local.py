"""Tasks on this machine's threads or processes."""

import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import cache
from typing import Any

Numbered = Sequence[tuple[int, Any]]
Function = Callable[[Any, Any], Any]

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)

_worker_state: list[Any] = []


@cache
def count_jobs(asked: int | None) -> int:
    if asked is not None:
        return asked
    from loky import cpu_count

    return cpu_count()


def run_batch(function: Function, shared: Any, batch: Numbered) -> Numbered:
    return [(position, function(shared, task)) for position, task in batch]


def batches(tasks: Numbered, size: int) -> list[Numbered]:
    return [tasks[start : start + size] for start in range(0, len(tasks), size)]


def on_threads(
    function: Function, shared: Any, tasks: Numbered, jobs: int
) -> Iterator[tuple[int, Any]]:
    pool = ThreadPoolExecutor(jobs)
    try:
        futures = [pool.submit(run_batch, function, shared, batch) for batch in batches(tasks, 1)]
        for future in as_completed(futures):
            yield from future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def on_processes(
    function: Function, shared: Any, tasks: Numbered, jobs: int, batch_size: int
) -> Iterator[tuple[int, Any]]:
    from loky import ProcessPoolExecutor, wrap_non_picklable_objects

    # The wrapper lets classes defined in a notebook or script reach the workers.
    state = wrap_non_picklable_objects((function, shared), keep_wrapper=False)
    pool = ProcessPoolExecutor(
        min(jobs, len(tasks)), initializer=_start_worker, initargs=(state,), env=ONE_THREAD
    )
    try:
        futures = [pool.submit(_run_here, batch) for batch in batches(tasks, batch_size)]
        for future in as_completed(futures):
            yield from future.result()
    except BaseException:
        pool.shutdown(kill_workers=True)
        raise
    pool.shutdown(wait=False)


def _start_worker(state: tuple[Function, Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C the parent kills its workers.
    _worker_state[:] = state


def _run_here(batch: Numbered) -> Numbered:
    function, shared = _worker_state
    return run_batch(function, shared, batch)

"""Tasks on this machine's threads or processes."""

import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from functools import cache
from queue import SimpleQueue
from threading import Thread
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
    """This process is one of the `jobs`, so no time is lost while the others start."""
    from loky import ProcessPoolExecutor, wrap_non_picklable_objects

    waiting = deque(batches(tasks, batch_size))
    others = min(jobs - 1, len(waiting))
    # The wrapper lets classes defined in a notebook or script reach the workers.
    state = wrap_non_picklable_objects((function, shared), keep_wrapper=False)
    # Importing JAX would otherwise pass for a memory leak, and restart the worker.
    settings = ONE_THREAD | {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e12"}
    pool = ProcessPoolExecutor(others, initializer=_start_worker, initargs=(state,), env=settings)
    finished: SimpleQueue[Future[Numbered]] = SimpleQueue()
    count = len(waiting)

    def take() -> Numbered:
        try:
            return waiting.popleft()
        except IndexError:
            return []

    def feed(batch: Numbered) -> None:
        while batch:
            try:
                future = pool.submit(_run_here, batch)
            except Exception as error:  # The pool broke, or the model cannot be sent to it.
                future = Future()
                future.set_exception(error)
            batch = [] if future.exception() else take()
            finished.put(future)

    try:
        for _ in range(others):
            Thread(target=feed, args=[take()], daemon=True).start()
        for _ in range(count):
            own = take() if finished.empty() else []
            yield from run_batch(function, shared, own) if own else finished.get().result()
    except BaseException:
        waiting.clear()
        pool.shutdown(kill_workers=True)
        raise
    pool.shutdown(wait=False)


def _start_worker(state: tuple[Function, Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C the parent kills its workers.
    _worker_state[:] = state


def _run_here(batch: Numbered) -> Numbered:
    function, shared = _worker_state
    return run_batch(function, shared, batch)

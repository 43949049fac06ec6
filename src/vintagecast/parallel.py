"""Run independent tasks on this machine's cores or a Dask cluster, with the same results.

The command line imports this before any numeric library, so it must load none.
"""

import ctypes
import pickle
import signal
import sys
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

from vintagecast.errors import InputError

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Outcome = TypeVar("Outcome")
Numbered = Sequence[tuple[int, Any]]
Function = Callable[[Any, Any], Any]

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
#: Starting processes costs about a second, so shorter jobs stay in this one.
WORTH_PROCESSES_SECONDS = 2.0
_TRIAL_SECONDS = 0.3
_BATCH_SECONDS = 0.1
_CONNECT_SECONDS = 10
_BATCHES_PER_THREAD = 16

_worker_state: list[Any] = []


@dataclass(frozen=True)
class Workers:
    """`jobs` cores here (None: all), or the Dask scheduler at `cluster`."""

    jobs: int | None = None
    cluster: str | None = None
    progress: bool = False


def run_tasks(
    function: Callable[[Shared, Task], Outcome],
    shared: Shared,
    tasks: Sequence[Task],
    workers: Workers,
    label: str,
    *,
    threads: bool = False,
) -> list[Outcome]:
    """`function(shared, task)` for each task. `shared` travels to each worker once.

    Set `threads` where the function spends its time in compiled code that releases the GIL.
    """
    outcomes: list[Any] = [None] * len(tasks)
    finished = _finished(function, shared, tasks, workers, threads)
    with (
        progress_bar(label, len(tasks), workers.progress) as advance,
        _thread_pools().limit(limits=1),
        closing(finished),
    ):
        for position, outcome in finished:
            outcomes[position] = outcome
            advance()
    return outcomes


def release_memory() -> None:
    """Give back what many outcomes held. glibc would keep it, yet put no large array there."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


@contextmanager
def progress_bar(label: str, total: int, wanted: bool) -> Iterator[Callable[[], None]]:
    """Yields a function to call after each of `total` steps."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(escape(label), total=total)
        yield lambda: bar.advance(task)


def _finished(
    function: Callable[[Shared, Task], Outcome],
    shared: Shared,
    tasks: Sequence[Task],
    workers: Workers,
    threads: bool,
) -> Generator[tuple[int, Outcome], None, None]:
    numbered = list(enumerate(tasks))
    if workers.cluster:
        yield from _on_cluster(function, shared, numbered, workers.cluster)
        return
    jobs = _count_jobs(workers.jobs)
    if threads and jobs > 1:
        yield from _on_threads(function, shared, numbered, jobs)
        return
    began = time.perf_counter()
    for position, task in numbered:
        yield position, function(shared, task)
        elapsed, left = time.perf_counter() - began, len(tasks) - position - 1
        if position == 0 and elapsed < WORTH_PROCESSES_SECONDS:
            # The first task pays for imports and compiled code, so it says little of the rest.
            began = time.perf_counter()
            continue
        each = elapsed / max(position, 1)
        long_enough = elapsed > min(_TRIAL_SECONDS, WORTH_PROCESSES_SECONDS)
        if jobs > 1 and left > 1 and long_enough and each * left > WORTH_PROCESSES_SECONDS:
            size = max(1, min(int(_BATCH_SECONDS / each), left // (4 * jobs)))
            yield from _on_processes(function, shared, numbered[position + 1 :], jobs, size)
            return


@cache
def _thread_pools() -> Any:
    """BLAS runs on one thread in every task, so results do not depend on the worker count."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@cache
def _count_jobs(asked: int | None) -> int:
    if asked is not None:
        return asked
    from loky import cpu_count

    return cpu_count()


def _run_batch(function: Function, shared: Any, batch: Numbered) -> Numbered:
    return [(position, function(shared, task)) for position, task in batch]


def _batches(tasks: Numbered, size: int) -> list[Numbered]:
    return [tasks[start : start + size] for start in range(0, len(tasks), size)]


def _on_threads(
    function: Function, shared: Any, tasks: Numbered, jobs: int
) -> Iterator[tuple[int, Any]]:
    pool = ThreadPoolExecutor(jobs)
    try:
        futures = [pool.submit(_run_batch, function, shared, batch) for batch in _batches(tasks, 1)]
        for future in as_completed(futures):
            yield from future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _on_processes(
    function: Function, shared: Any, tasks: Numbered, jobs: int, batch_size: int
) -> Iterator[tuple[int, Any]]:
    """This process is one of the `jobs`, so no time is lost while the others start.

    With `joblib.Parallel` it would only wait, and one more process would import the libraries.
    """
    from loky import ProcessPoolExecutor, wrap_non_picklable_objects

    waiting = deque(_batches(tasks, batch_size))
    others = min(jobs - 1, len(waiting))
    # The wrapper lets classes defined in a notebook or script reach the workers. It is pickled
    # here and now, since this thread's own tasks go on to fill the caches inside it.
    state = pickle.dumps(wrap_non_picklable_objects((function, shared), keep_wrapper=False))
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
            yield from _run_batch(function, shared, own) if own else finished.get().result()
    except BaseException:
        waiting.clear()
        pool.shutdown(kill_workers=True)
        raise
    pool.shutdown(wait=False)


def _start_worker(state: bytes) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C the parent kills its workers.
    _worker_state[:] = pickle.loads(state)


def _run_here(batch: Numbered) -> Numbered:
    function, shared = _worker_state
    return _run_batch(function, shared, batch)


class _Sealed:
    """Keeps Dask from searching the shared data for keys and tasks."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _on_cluster(
    function: Function, shared: Any, tasks: Numbered, address: str
) -> Iterator[tuple[int, Any]]:
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError(
            '--cluster needs Dask. In the vintagecast folder, run: pip install ".[cluster]"'
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"--cluster {address}: no Dask scheduler answered ({error}). "
            "Start one with `dask scheduler` and give the address it prints."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(
                f"--cluster {address} has no workers. Start one with `dask worker {address}`."
            ) from None
        # A task, unlike scattered data, is rebuilt if the worker holding it dies.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            held = client.submit(_hold, _Sealed((function, shared)), pure=False)
        size = max(1, len(tasks) // (_BATCHES_PER_THREAD * sum(client.nthreads().values())))
        futures = [
            client.submit(_run_held, held, _Sealed(batch), pure=False)
            for batch in _batches(tasks, size)
        ]
        for future in as_completed(futures, loop=client.loop):
            yield from future.result()


def _hold(state: _Sealed) -> _Sealed:
    return state


def _run_held(state: _Sealed, batch: _Sealed) -> Numbered:
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)
    function, shared = state.content
    return _run_batch(function, shared, batch.content)

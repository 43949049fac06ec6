"""Choosing where tasks run, and collecting their results in order."""

import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from vintagecast.parallel import local
from vintagecast.parallel.progress import progress_bar

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

#: Starting processes costs about a second, so shorter jobs stay in this one.
WORTH_PROCESSES_SECONDS = 2.0
_TRIAL_SECONDS = 0.3
_BATCH_SECONDS = 0.1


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


def _finished(
    function: Callable[[Shared, Task], Outcome],
    shared: Shared,
    tasks: Sequence[Task],
    workers: Workers,
    threads: bool,
) -> Generator[tuple[int, Outcome], None, None]:
    numbered = list(enumerate(tasks))
    if workers.cluster:
        from vintagecast.parallel.cluster import on_cluster

        yield from on_cluster(function, shared, numbered, workers.cluster)
        return
    jobs = local.count_jobs(workers.jobs)
    if threads and jobs > 1:
        yield from local.on_threads(function, shared, numbered, jobs)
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
            yield from local.on_processes(function, shared, numbered[position + 1 :], jobs, size)
            return


@cache
def _thread_pools() -> Any:
    """BLAS runs on one thread in every task, so results do not depend on the worker count."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()

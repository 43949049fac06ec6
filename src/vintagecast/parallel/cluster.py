"""Tasks on a Dask cluster (extra `cluster`)."""

import warnings
from collections.abc import Iterator
from typing import Any

from vintagecast.errors import InputError
from vintagecast.parallel.local import Function, Numbered, batches, run_batch

_CONNECT_SECONDS = 10
_BATCHES_PER_THREAD = 16


class _Sealed:
    """Keeps Dask from searching the shared data for keys and tasks."""

    def __init__(self, content: Any) -> None:
        self.content = content


def on_cluster(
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
            for batch in batches(tasks, size)
        ]
        for future in as_completed(futures, loop=client.loop):
            yield from future.result()


def _hold(state: _Sealed) -> _Sealed:
    return state


def _run_held(state: _Sealed, batch: _Sealed) -> Numbered:
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)
    function, shared = state.content
    return run_batch(function, shared, batch.content)

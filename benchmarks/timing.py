"""Shared by the benchmark modules, each of which defines `cases() -> Iterator[Case]`."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
DATA = Path(os.environ.get("VINTAGECAST_DATA", HERE.parents[1] / "shared" / "data")).resolve()
#: A Python that has the Bank of England's forecast-evaluation and forecast-realtime.
PEER_PYTHON = os.environ.get("VINTAGECAST_PEER_PYTHON", sys.executable)
#: A child's peak memory starts at its parent's, so a small process stands between them.
_LAUNCHER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float | None = None


@dataclass(frozen=True)
class Case:
    """One job, ours beside the fastest peer's. `goal` is the ratio aimed for."""

    job: str
    ours: Timing
    peer_name: str = ""
    peer: Timing | None = None
    goal: float = 2.0


def call(function: Callable[[], object], repeats: int = 3, warm_up: bool = True) -> Timing:
    """The best wall time of a Python call."""
    if warm_up:
        function()
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        function()
        times.append(time.perf_counter() - began)
    return Timing(min(times))


def process(command: Sequence[object], repeats: int = 1, **environment: str) -> Timing:
    """The best wall time of a whole process, and its peak memory."""
    launcher = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    runs = []
    for _ in range(repeats):
        seconds, peak = subprocess.check_output(launcher, env=os.environ | environment).split()
        runs.append(
            Timing(float(seconds), int(peak) / 2 ** (20 if sys.platform == "darwin" else 10))
        )
    return min(runs, key=lambda run: run.seconds)


def command_line(
    *arguments: object, repeats: int = 1, cache: str = "off", **environment: str
) -> Timing:
    command = [sys.executable, "-m", "vintagecast", *arguments]
    return process(command, repeats, VINTAGECAST_CACHE=cache, **environment)


def self_timed(command: Sequence[object]) -> Timing:
    """A peer's script that prints its own seconds last, so that its start-up is not counted."""
    printed = subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True)
    return Timing(float(printed.stdout.split()[-1]))

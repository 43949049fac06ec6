"""Time every feature beside its peer: `python benchmarks/run.py [NAME ...]`.

Each NAME is a module `bench_NAME.py` in this folder; the default is all of them.
"""

import compileall
import importlib
import os
import sys

from timing import HERE, Case, Timing


def shown(timing: Timing | None) -> str:
    if timing is None:
        return ""
    seconds = timing.seconds
    text = f"{seconds:.3g} s" if seconds >= 0.1 else f"{1000 * seconds:.3g} ms"
    return text + (f", {timing.megabytes:.0f} MB" if timing.megabytes else "")


def row(case: Case) -> str:
    ratio = goal = ""
    if case.peer:
        times = case.peer.seconds / case.ours.seconds
        ratio = f"{times:.1f}×"
        goal = f"{case.goal:g}×" + ("" if times >= case.goal else ", missed")
    cells = [case.job, shown(case.ours), case.peer_name, shown(case.peer), ratio, goal]
    return "| " + " | ".join(cells) + " |"


def main() -> None:
    os.environ["VINTAGECAST_CACHE"] = "off"
    for threads in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ[threads] = "1"
    compileall.compile_dir(HERE.parent / "src", quiet=1)
    names = sys.argv[1:] or sorted(path.stem[6:] for path in HERE.glob("bench_*.py"))
    print("| Job | vintagecast | Peer | Its time | Ratio | Goal |\n|---|---|---|---|---|---|")
    for name in names:
        for case in importlib.import_module(f"bench_{name}").cases():
            print(row(case), flush=True)


if __name__ == "__main__":
    main()

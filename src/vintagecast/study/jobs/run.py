"""Run a study file on this machine."""

from pathlib import Path

from vintagecast.study.commands.run import Run
from vintagecast.study.result import Result
from vintagecast.study.study_file import open_study


def run(given: Run) -> Result:
    machine = {name: getattr(given, name) for name in ("out", "jobs", "cluster", "progress")}
    data = None if given.data is None else Path(given.data)
    return open_study(Path(given.study), data, machine).run()

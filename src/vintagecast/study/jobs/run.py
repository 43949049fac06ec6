"""Run a study file on this machine."""

from pathlib import Path

from vintagecast.errors import InputError, listing
from vintagecast.study.commands.run import Run
from vintagecast.study.result import Result
from vintagecast.study.study_file import input_paths, open_study


def run(given: Run) -> Result:
    machine = {name: getattr(given, name) for name in ("out", "jobs", "cluster", "progress")}
    data = None if given.data is None else Path(given.data)
    study = open_study(Path(given.study), data, machine)
    if missing := [path for path in input_paths(study) if not path.expanduser().exists()]:
        raise InputError(
            f"{given.study} needs {listing(missing, 4)}. Give their folder with --data, or "
            f"download them with: vintagecast fetch {given.study} --data DIR. An example study's "
            "first lines say where to get what cannot be downloaded."
        )
    return study.run()

"""Which folder results go to, and what they may replace there: only an earlier run's own files."""

import os
import shutil
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import nullcontext
from datetime import datetime
from pathlib import Path

from vintagecast.atomic import Content, check_creatable, check_replaceable, identity, writing
from vintagecast.errors import InputError, listing
from vintagecast.io import swap
from vintagecast.io.containers import files_in
from vintagecast.results.study import Study
from vintagecast.results.study_file import stored_inputs

_USUAL_FILES = ("report.html", "results.xlsx", "study.toml", "forecasts.csv", "tests.csv")
#: A folder given to these is read for data, so results that are written into it are passed over.
_DATA_OPTIONS = ("data", "actuals")


class InputFiles:
    """Every file that a study reads, whatever name or link it is reached by."""

    def __init__(self, study: Study, study_file: Path | None, started_in: Path) -> None:
        self._command = study.command
        self._study_file = identity(started_in / study_file) if study_file else None
        self._stored = {one.name: identity(started_in / one) for one in stored_inputs(study)}
        self._files: set[object] = set()
        #: Folders that would be read differently once they held results.
        self._folders: set[object] = set()
        for option in (one for one in study.options if one.kind == "inputs"):
            for item in filter(option.is_path, study.values[option.name]):
                self._add(started_in / Path(item).expanduser(), option.name in _DATA_OPTIONS)
        for file in study.model_files():
            self._add(started_in / Path(file).expanduser(), for_data=False)

    def _add(self, path: Path, for_data: bool) -> None:
        swap.recover(path)
        if not os.path.isdir(path):  # noqa: PTH112
            self._files.add(identity(path))
            return
        files = files_in(path, "data")
        inner = {path / parent for one in files for parent in one.relative_to(path).parents[:-1]}
        self._files.update(
            map(identity, files if for_data else files + files_in(path, "forecasts"))
        )
        self._folders.update(map(identity, inner if for_data else [path, *inner]))

    def destination(self, out: Path, names: Collection[str]) -> Path:
        """`out`, or a sub-folder named for the command if writing there would touch an input."""
        swap.recover(out)
        with writing(out):
            own = swap.own_files(out)
        renewed = self.staying_in(out) & own
        if "study.toml" in own and identity(out / "study.toml") == self._study_file:
            renewed.add("study.toml")
        touched = {identity(out / name) for name in {*names, *own} - renewed}
        if identity(out) in self._folders or touched & {*self._files, self._study_file}:
            return self.destination(out / self._command, names)
        return out

    def staying_in(self, folder: Path) -> set[str]:
        """The stored inputs that are read from the very place where they would be stored."""
        return {name for name, file in self._stored.items() if identity(folder / name) == file}


def check_folder(out: Path, reading: InputFiles) -> None:
    """Refuse, before any work, a folder that cannot take the results."""
    if os.path.isfile(out):  # noqa: PTH113
        raise InputError(f"--out {out} is a file. Name a folder.")
    folder = reading.destination(out, _USUAL_FILES)
    check_creatable(folder)
    # Where there are results, another run may be in the middle of replacing them.
    with swap.holding(folder) if (folder / swap.MANIFEST).exists() else nullcontext():
        _replaceable(folder, _USUAL_FILES)


def write_folder(folder: Path, files: Mapping[str, Content], reading: InputFiles) -> None:
    with swap.holding(folder):
        swap.swap(folder, _replaceable(folder, files), files, reading.staying_in(folder))


def spare_folders(out: Path) -> Iterator[Path]:
    """New folders for finished work that `out` would not take: inside it, or on the home drive."""
    name = f"unsaved-{datetime.now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:4]}"
    for folder in (out / name, Path.home() / f"vintagecast-{name}"):
        yield folder
        shutil.rmtree(folder, ignore_errors=True)  # Reached only if it failed too.


def _replaceable(folder: Path, names: Collection[str]) -> set[str]:
    """The earlier run's files, provided that they can go and nothing else is in the way."""
    for name in [*dict(swap.listed_files(folder)), swap.MANIFEST]:
        check_replaceable(folder / name)
    own = swap.own_files(folder)
    if foreign := [name for name in names if name not in own and os.path.lexists(folder / name)]:
        raise InputError(
            f"--out {folder} already holds {listing(foreign)}, which vintagecast did not write or "
            "which has been edited since. Choose another folder, or move that away."
        )
    return own

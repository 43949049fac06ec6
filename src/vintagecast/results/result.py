"""What the results of all commands have in common."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Protocol

import pandas as pd

from vintagecast.atomic import Content
from vintagecast.errors import InputError, naming_keywords
from vintagecast.io import Fingerprint
from vintagecast.results.folder import InputFiles, spare_folders, write_folder
from vintagecast.results.study import Study
from vintagecast.results.study_file import StudyFiles


class Presented(Protocol):
    """A result in words and pictures. `report` makes these, and the commands attach them."""

    @property
    def conclusions(self) -> list[str]: ...

    @property
    def notes(self) -> list[str]: ...

    @property
    def facts(self) -> Mapping[str, str]: ...

    @property
    def figures(self) -> Any: ...

    def text(self) -> str: ...

    def notebook_html(self) -> str: ...

    def files(self) -> dict[str, Content]: ...


@dataclass(kw_only=True, eq=False, repr=False)
class Result:
    """A command's tables as attributes, with its sentences, its figures and `save`.

    `reading_notes` say what was assumed or set aside in reading the `inputs`.
    """

    #: The attributes that are tables, in the order of the workbook. One that is None is left out.
    table_names: ClassVar[Sequence[str]] = ()

    study: Study
    inputs: Sequence[Fingerprint] = ()
    reading_notes: Sequence[str] = ()
    saved_to: Path | None = field(default=None, init=False)
    #: The folder that was asked for, if it held inputs and so `saved_to` is another.
    diverted_from: Path | None = field(default=None, init=False)
    #: The file that the study was repeated from, and the inputs that changed since it was saved.
    study_file: Path | None = field(default=None, init=False)
    changed_inputs: Sequence[Path] = field(default=(), init=False)
    presenter: Callable[[Any], Presented] = field(init=False)
    _started_in: Path = field(default_factory=Path.cwd, init=False)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table, by the name of its CSV file."""
        named = ((name, getattr(self, name)) for name in self.table_names)
        return {name: table for name, table in named if table is not None}

    @property
    def other_sheets(self) -> dict[str, pd.DataFrame]:
        """The tables that the workbook lays out in another way."""
        return {}

    @property
    def csv_only(self) -> Sequence[str]:
        """The tables that the workbook only points to."""
        return ()

    @property
    def conclusions(self) -> list[str]:
        """The findings in sentences, the most important first."""
        return self._presented.conclusions

    @property
    def notes(self) -> list[str]:
        """What was assumed or left out."""
        return self._presented.notes

    @property
    def facts(self) -> Mapping[str, str]:
        """What data, release and unit were used, by label."""
        return self._presented.facts

    @property
    def figures(self) -> Any:
        """The report's charts as Plotly figures, by name."""
        return self._presented.figures

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write report.html, results.xlsx, study.toml and a CSV file for each table.

        Returns their folder: a sub-folder, named for the command, if `folder` holds what was read.
        """
        with naming_keywords():
            return self.write(Path(folder))

    def write(self, out: Path, *, or_elsewhere: bool = False) -> Path:
        """`save`, with errors that name flags. `or_elsewhere` keeps the work if `out` fails."""
        study_files = StudyFiles(self.study, self.inputs, self._started_in)
        files = self._presented.files()
        reading = InputFiles(self.study, self.study_file, self._started_in)
        try:
            folder = reading.destination(out, [*study_files.stored, "study.toml", *files])
            write_folder(folder, study_files.for_folder(folder) | files, reading)
        except InputError as error:
            for spare in spare_folders(out) if or_elsewhere else ():
                with suppress(InputError):
                    write_folder(spare, study_files.for_folder(spare) | files, reading)
                    error.args = (f"{error} The finished results are kept in {spare}.",)
                    break
            raise
        self.saved_to, self.diverted_from = folder, None if folder == out else out
        return folder

    @cached_property
    def _presented(self) -> Presented:
        return self.presenter(self)

    def __repr__(self) -> str:
        return self._presented.text()

    def _repr_html_(self) -> str:
        return self._presented.notebook_html()

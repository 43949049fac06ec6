"""What every command returns."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import pandas as pd

from vintagecast.core.findings import Findings
from vintagecast.report.document import Report
from vintagecast.report.shading import with_recessions
from vintagecast.study.base import Command

if TYPE_CHECKING:
    from vintagecast.report.figures import Figures
    from vintagecast.sources import Fingerprint


class Result:
    """Tables as attributes (`result.accuracy`), sentences, figures and `save`.

    `scores` is called when first needed, so a script that takes only the forecasts does not wait
    for tests and sentences. The report comes from `page(findings)` in `report/pages/COMMAND.py`.
    """

    def __init__(
        self,
        study: Command,
        findings: Findings,
        inputs: Sequence["Fingerprint"] = (),
        scores: Callable[[], Findings] = Findings,
    ) -> None:
        self.study = study
        self._ready = findings
        self._scores = scores
        self.inputs = inputs
        self.saved_to: Path | None = None
        self._folder_of_run = Path.cwd()

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name.startswith("_") or hasattr(type(self), name):
            return object.__getattribute__(self, name)  # Raises the true error.
        tables = self._ready.tables if name in self._ready.tables else self.tables
        if name not in tables:
            raise AttributeError(f"No table '{name}'. This result has: {', '.join(tables)}.")
        return tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    @cached_property
    def findings(self) -> Findings:
        return self._scores() + self._ready

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return self.findings.tables

    @property
    def conclusions(self) -> list[str]:
        return self.findings.conclusions

    @property
    def notes(self) -> list[str]:
        return self.findings.notes

    @cached_property
    def report(self) -> Report:
        page: Callable[[Findings], Report]
        page = resolve_name(f"vintagecast.report.pages.{self.study.command}:page")
        report = with_recessions(page(self.findings), self.findings)
        return replace(report, title=getattr(self.study, "title", None) or report.title)

    @property
    def figures(self) -> "Figures":
        """The report's charts as Plotly figures, by name."""
        from vintagecast.report.figures import Figures

        return Figures(self.report)

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write report.html, results.xlsx, study.toml and a CSV file for each table."""
        from vintagecast.study.folder import write_folder

        self.saved_to = write_folder(
            Path(folder), self.study, self.findings, self.report, self.inputs, self._folder_of_run
        )
        return self.saved_to

    def __repr__(self) -> str:
        from vintagecast.report.summary import as_text

        return as_text(self.report, self.findings)

    def _repr_html_(self) -> Any:
        from vintagecast.report.html import notebook_html

        return notebook_html(self.report, self.findings)

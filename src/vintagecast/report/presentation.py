"""A result's report, in each of the forms in which it is shown."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from vintagecast.atomic import Content
from vintagecast.errors import listing
from vintagecast.io.export import Csv
from vintagecast.report.document import Report
from vintagecast.report.figures import Figures, with_recessions
from vintagecast.report.horizons import with_named_horizons
from vintagecast.report.local_paths import PathHider
from vintagecast.report.terminal import printable
from vintagecast.results.result import Result
from vintagecast.results.study_file import saved_values


def inputs_changed(paths: Sequence[Path]) -> list[str]:
    """By name alone, since a report holds no local path."""
    if not paths:
        return []
    names = listing(f"'{Path(os.path.abspath(path)).name}'" for path in paths)  # noqa: PTH100
    subject = f"The input {names} has" if len(paths) == 1 else f"The inputs {names} have"
    return [f"{subject} changed since this study was saved, so the results may differ."]


class Presentation:
    """The report is `page(result)` in the module of the command's name, under `pages`."""

    def __init__(self, result: Result) -> None:
        page = resolve_name(f"vintagecast.report.pages.{result.study.command}:page")
        report: Report = page(result)
        self.result = result
        forecasts = result.tables.get("forecasts")
        self.report = replace(
            with_named_horizons(with_recessions(report, forecasts), forecasts),
            title=result.study.values.get("title") or report.title,
            conclusions=[*inputs_changed(result.changed_inputs), *report.conclusions],
            notes=[*report.notes, *result.reading_notes],
        )

    @property
    def conclusions(self) -> list[str]:
        return list(self.report.conclusions)

    @property
    def notes(self) -> list[str]:
        return list(self.report.notes)

    @property
    def facts(self) -> Mapping[str, str]:
        return self.report.facts

    @property
    def figures(self) -> Any:
        return Figures(self.report)

    def text(self) -> str:
        from vintagecast.report.terminal import as_text

        result = self.result
        first = inputs_changed(result.changed_inputs)
        body = as_text(replace(self.report, conclusions=self.conclusions[len(first) :]))
        moved = (
            f"{result.diverted_from} holds what was read, and is left as it was. "
            f"These results are in {result.saved_to}."
        )
        last = [printable(moved)] if result.diverted_from else []
        return "\n\n".join([*map(printable, first), body, *last])

    def notebook_html(self) -> str:
        from vintagecast.report.html import notebook_html

        return notebook_html(self.report, self.result.tables)

    def files(self) -> dict[str, Content]:
        from vintagecast.report.html import report_html
        from vintagecast.report.workbook import workbook_bytes

        hide = PathHider(self.result)
        report = hide.in_report(self.report)
        tables = {name: hide.in_table(table) for name, table in self.result.tables.items()}
        settings = {name: hide(text) for name, text in self._settings().items()}
        return {
            **{f"{name}.csv": Csv(table) for name, table in tables.items()},
            "results.xlsx": workbook_bytes(
                report, tables | self.result.other_sheets, self.result.csv_only
            ),
            "report.html": report_html(report, tables, self.result.inputs, settings).encode(),
        }

    def _settings(self) -> dict[str, str]:
        """The saved options, but for the inputs."""
        return {
            option.name: listing(value) if isinstance(value, list | tuple) else str(value)
            for option, value in saved_values(self.result.study)
            if option.kind != "inputs"
        }

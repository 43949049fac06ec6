"""Reading files, saying what they hold, and converting them."""

from dataclasses import replace
from datetime import date
from functools import cached_property

import pandas as pd

from vintagecast.core.archive import Archive
from vintagecast.core.findings import Findings
from vintagecast.core.periods import day_of, iso, parse_period
from vintagecast.errors import InputError
from vintagecast.sources import Loaded, export
from vintagecast.sources.describe import describe
from vintagecast.sources.merge import as_vintage
from vintagecast.study.commands.read import Read
from vintagecast.study.conversion import Conversion
from vintagecast.study.loader import Loader
from vintagecast.study.result import Result


class ReadResult(Result):
    """Also an input to any other command. `shown` is `loaded` as it stood on `--as-of`."""

    def __init__(self, study: Read, findings: Findings, loaded: Loaded, shown: Loaded) -> None:
        super().__init__(study, findings, loaded.inputs)
        self.loaded = loaded
        self._shown = shown

    @property
    def archive(self) -> Archive:
        return self.loaded.archive

    @cached_property
    def data(self) -> pd.DataFrame:
        """The data as a long table."""
        return export.data_table(self._shown.archive)

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        return export.forecasts_table(self.loaded)


def run(study: Read) -> ReadResult:
    today = day_of(date.today())
    as_of, vintage = _day(study.as_of, "--as-of", today), _day(study.vintage, "--vintage", today)
    conversion = Conversion.to(study)
    loader = Loader(study)
    loaded = loader.load(conversion.inputs if conversion else study.files, "any")
    loaded = replace(loaded, archive=loader.lagged(loaded.archive), notes=loader.notes)
    if vintage is not None:
        loaded = _dated(loaded, vintage)
    shown = loaded
    if as_of is not None:
        loaded = _known_by(loaded, as_of)
        standing = Archive(export.as_one_vintage(history, as_of) for history in loaded.archive)
        shown = replace(loaded, archive=standing)
    findings = describe(shown, as_of)
    if conversion:
        findings.conclusions += conversion.write(shown, today if as_of is None else as_of)
    return ReadResult(study, findings, loaded, shown)


def _day(typed: object, option: str, today: int) -> int | None:
    if typed is None:
        return None
    return today if str(typed).casefold() == "today" else parse_period(str(typed), option).last_day


def _dated(loaded: Loaded, day: int) -> Loaded:
    undated = [history for history in loaded.archive if not history.real]
    if not undated:
        raise InputError("--vintage dates data without vintages, and there are none. Remove it.")
    for history in undated:
        frequency, last = history.info.frequency, int(history.period[-1])
        if frequency.first_day(last) > day:
            raise InputError(
                f"--vintage {iso(day)} is before {frequency.label(last)}, which "
                f"'{history.info.name}' holds. Give the day on which the data were downloaded."
            )
    return replace(loaded, archive=Archive(as_vintage(one, day) for one in loaded.archive))


def _known_by(loaded: Loaded, day: int) -> Loaded:
    forecasts = loaded.forecasts
    known = replace(
        loaded,
        archive=loaded.archive.known_by(day),
        forecasts=forecasts.where(forecasts.table["origin"] <= day),
    )
    days = [
        *(history.vintage.min() for history in loaded.archive),
        *forecasts.table["origin"].nsmallest(1),
    ]
    if days and min(days) > day:
        raise InputError(
            f"--as-of {iso(day)}: nothing was known before {iso(min(days))}. Give a later day."
        )
    return known

"""Reading a study's inputs, and remembering what was read."""

import os
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from datetime import date
from pathlib import Path, PurePath
from typing import Any, Literal

from vintagecast import io as sources
from vintagecast.api.reading import ReadingOptions
from vintagecast.data.archive import Archive
from vintagecast.data.availability import Availability, Timing, by_series, hidden_on
from vintagecast.data.calendar import Calendar, StartNeeded, day_of, parse_period
from vintagecast.data.fiscal_years import CalendarCheck, require_ended
from vintagecast.data.snapshot import Series
from vintagecast.errors import InputError
from vintagecast.io.containers import Source, files_in
from vintagecast.io.contents import Desk
from vintagecast.io.judgement import Judgement, read_judgement
from vintagecast.results.study import Study

#: Picks the series that are forecast or scored from an archive. None stands for all.
Targets = Callable[[Archive], Collection[str]] | None


class Loader:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._options = ReadingOptions(study)
        self._calendars = CalendarCheck.of(study.command, lambda name: getattr(study, name, None))
        self.fingerprints: list[sources.Fingerprint] = []
        self.notes: list[str] = []
        #: What `dated` set aside, as being for periods that were not over.
        self.projections = Archive()
        #: What the files themselves mark as projections.
        self.marked = Archive()
        #: Whose forecasts they are, if kept rounds were read.
        self.desk: Desk | None = None
        #: The scenarios that only their file names.
        self.unnamed_scenarios: set[str] = set()
        self._hidden: list[tuple[str, str, int]] = []
        self._modified: list[int] = []
        for file in study.model_files():
            self.note_file(file, "equations")

    def load(
        self,
        inputs: Any,
        want: Literal["data", "forecasts", "groups", "any"],
        series: Collection[str] | None = None,
        projections: bool = False,
        calendars: Mapping[str, Calendar] | None = None,
    ) -> sources.Loaded:
        starts = self._calendars.starts(of_forecasts=want == "forecasts" or projections)
        # A record is judged by what was published, and the IMF's own record marks no estimates.
        estimates = self._study.command in ("evaluate", "audit")
        shared: dict[str, Any] = {
            "fiscal_starts": starts,
            "projections": projections,
            "estimates": estimates,
            "calendars": tuple((calendars or {}).items()),
        }
        *own, reading = (replace(self._options.of(one, want), **shared) for one in (*inputs, None))
        given = self._calendars.given
        series = None if series is None else {*series, *dict(given.named)}
        loaded = sources.load(inputs, reading, want=want, series=series, own=dict(enumerate(own)))
        self._options.check(inputs, loaded, given)
        self.desk = self.desk or loaded.desk
        self.marked = self.marked.with_histories(loaded.projections)
        on_calendars = self._calendars.admit(loaded.archive, loaded.forecasts, loaded.undecided)
        self.fingerprints += [one for one in loaded.inputs if one not in self.fingerprints]
        self._modified += map(_day_modified, inputs if loaded.archive else ())
        for note in loaded.notes + on_calendars:
            for one in loaded.inputs:  # Notes go into reports, which are forwarded.
                note = note.replace(one.name, PurePath(one.name).name or one.name)
            if note not in self.notes:
                self.notes.append(note)
        return loaded

    def note_file(self, path: str | os.PathLike[str], layout: str) -> None:
        """Count among the inputs a file that is not a table."""
        source = Source.at(path, "data")
        self.fingerprints.append(
            sources.Fingerprint(os.fspath(path), source.sha256, source.size, layout)
        )

    def data(self, inputs: Any, targets: Targets = None) -> Archive:
        return self.dated(self.load(inputs, "data").archive, targets)

    def dated(
        self, archive: Archive, targets: Targets = None, lags: Mapping[str, str] | None = None
    ) -> Archive:
        """Observations alone, each with the day on which it counts as known.

        Where a study has several archives, `lags` stands for `--lag`, and may name others' series.
        """
        names = targets(archive) if targets else archive.names
        availability = self.availability(archive)
        if lags is not None:
            own = {name: _lag(name, text) for name, text in lags.items() if name in archive.names}
            availability = replace(availability, lags=own)
        require_ended(archive, availability.saved)
        archive, projections = availability.dated(archive, set(names))
        self.projections = self.projections.with_histories(projections)
        return archive

    def known_by(self, archive: Archive, day: int | None) -> Archive:
        """The archive on the day of `--as-of`, remembering what an assumed lag hides."""
        if day is None:
            return archive
        self._hidden += hidden_on(archive, day)
        return archive.known_by(day)

    def timing(self, archive: Archive, first_origin: int | None = None) -> Timing:
        first = {one.info: one.info.frequency.label(int(one.period[0])) for one in self.projections}
        projected = by_series(first, archive)
        return replace(Timing.of(archive, first_origin), projected=projected, hidden=self._hidden)

    def forecasts(self, inputs: Any, series: Collection[str] | None = None) -> sources.Loaded:
        try:
            return self.load(inputs, "forecasts", series)
        except StartNeeded:  # The outturns may tell it.
            if not (actuals := getattr(self._study, "actuals", None)):
                raise
        self.load(actuals, "data", series)
        return self.load(inputs, "forecasts", series)

    def scenarios(
        self, inputs: Any, calendars: Mapping[str, Calendar] | None = None
    ) -> dict[str, dict[str, Series]]:
        """Named by a `scenario` column, which reads as the entity, or else after the file."""
        scenarios: dict[str, dict[str, Series]] = {}
        for number, given in enumerate(inputs, 1):
            is_path = isinstance(given, str | os.PathLike)
            unnamed, earlier = Path(given).stem if is_path else f"scenario {number}", set(scenarios)
            for history in self.load([given], "data", None, True, calendars).archive:
                if (name := history.info.entity or unnamed) in earlier:
                    raise InputError(f"Two scenarios are named '{name}'. Rename one.")
                if series := history.latest():
                    scenarios.setdefault(name, {})[series.name] = series
                    self.unnamed_scenarios |= {name} - {history.info.entity}
        return scenarios

    def judgement(self, inputs: Any, targets: Mapping[str, Calendar]) -> list[Judgement]:
        rows = []
        for given in inputs:
            own, stated = self._options.of(given, "any"), self._calendars.given
            reading = sources.Reading(
                own.dates, own.decimal, own.sheet, fiscal_starts=stated, encoding=own.encoding
            )
            found, fingerprint, notes = read_judgement(given, reading, targets)
            rows += found
            self.fingerprints += fingerprint
            self.notes += notes
        return rows

    def groups(self, inputs: Any) -> dict[str, str]:
        return dict(self.load(inputs, "groups").groups) if inputs else {}

    def reading_of(self, given: Any) -> sources.Reading:
        """The options for a table that sorts series, and holds no values."""
        return self._options.of(given, "groups")

    def availability(self, archive: Archive) -> Availability:
        """Unless `--vintage` says, files were saved when last modified, if their data allow it."""
        lags = {name: _lag(name, text) for name, text in self._study.lag.items()}
        today = day_of(date.today())
        if (stated := day_typed(self._study.vintage, "--vintage")) is not None:
            return Availability(stated, True, lags)
        modified = min(max(self._modified, default=today), today)
        begun = (one.info.frequency.first_day(one.period) for one in archive if not one.real)
        plausible = not any(((modified < days) & (days <= today)).any() for days in begun)
        return Availability(modified if plausible else today, False, lags)


def day_typed(typed: str | None, flag: str) -> int | None:
    """A period stands for its last day."""
    if typed is None:
        return None
    is_today = typed.strip().casefold() == "today"
    return day_of(date.today()) if is_today else parse_period(typed, flag).last_day


def _lag(name: str, text: str) -> int | str:
    if not re.fullmatch(r"[-+.\d]+", text):
        return text
    if not text.isdecimal() or len(text) > 9:
        raise InputError(f"--lag {name}={text}: give a whole number of days, 0 or more.")
    return int(text)


def _day_modified(given: Any) -> int:
    if not isinstance(given, str | os.PathLike):
        return day_of(date.today())
    path = Path(given).expanduser()
    files = files_in(path, "data") if path.is_dir() else []
    newest = max(one.stat().st_mtime for one in files or [path])
    return day_of(date.fromtimestamp(newest))

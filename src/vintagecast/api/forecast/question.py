"""What a round asks: its targets and their units, its data and its day, and what must hold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

import numpy as np

from vintagecast.api import modelling, options
from vintagecast.api.inputs import Loader, day_typed
from vintagecast.data.aggregation import averaged
from vintagecast.data.archive import Archive
from vintagecast.data.availability import replayed, with_one_edge
from vintagecast.data.backfill import Backfill
from vintagecast.data.calendar import Calendar, iso
from vintagecast.data.fiscal_years import FiscalStarts
from vintagecast.data.forecasts import JUDGED, Forecasts
from vintagecast.data.names import find_name, match_name
from vintagecast.engine import origins as choose
from vintagecast.engine.conditioning import Constraints
from vintagecast.engine.identities import Identity
from vintagecast.errors import InputError, listing
from vintagecast.io import Fingerprint, rounds
from vintagecast.models.design.alignment import last_period_by
from vintagecast.models.regression.notation import tokens_of
from vintagecast.models.specs import is_spec
from vintagecast.results.forecast import PREVIOUS, REPAIRED
from vintagecast.results.study import Option, Study

#: For a lone target, by periods in a year.
_USUAL_STEPS = {1: 2, 2: 4, 4: 5, 12: 6}
MOST_TARGETS = 200
_UNITS = Option(flag="--transform", type=get_args(options.Transform)[0])


@dataclass(frozen=True, eq=False)
class Round:
    """A question for each target, on one `archive` as it stood on each entity's day.

    `against` and `compare` are others' forecasts, as read. A round that is read back is `kept`.
    """

    archive: Archive
    questions: Mapping[str, modelling.Question]
    steps: Mapping[str, int]
    days: Mapping[str, int]
    constraints: Constraints
    against: Forecasts
    compare: Forecasts
    backfill: Backfill | None
    kept: rounds.KeptRound | None
    #: Those by which every table of the round counts.
    years: Calendar

    @property
    def day(self) -> int:
        return max(self.days.values())

    @property
    def entity(self) -> str:
        return next(iter(self.days))

    @classmethod
    def of(cls, study: Study, loader: Loader) -> "Round":
        kept = _kept_round(study, loader)
        everything = kept.archive() if kept else loader.data(study.data, lambda a: _read(study, a))
        identities = []
        for text in study.identity:
            identities.append(Identity.read(text, everything))
            everything = identities[-1].defining(everything)
        names = _targets(study, everything, identities)
        predictors = [*study.predictors, *names] if study.predictors else []
        archive = modelling.narrowed(everything, study, names[0], predictors)
        if not kept and (as_of := day_typed(study.as_of, "--as-of")) is not None:
            _require_published(archive, names, as_of, study.as_of)
            archive, everything = loader.known_by(archive, as_of), everything.known_by(as_of)
        against, compare = (_others(study, loader, names, one) for one in ("against", "compare"))
        compare = _apart_from(against, compare)
        rivals = {name: on_calendar(against, archive, name, longer=False) for name in names}
        units = _kept_units(study, archive, rivals, kept) | _by_series(
            study.transform, names, "--transform"
        )
        questions = {
            name: modelling.Question.asked(
                study,
                (archive, everything),
                name,
                _UNITS.normalise(units.get(name)),
                rivals[name] or None,
            )
            for name in names
        }
        aligned = {name: choose.of_rival(one.rivals) for name, one in questions.items()}
        days = _days(study, archive, aligned, kept)
        _require_one_entity(study, days)
        backfill = kept.about.backfill if kept else None
        if not kept:
            archive, backfill = _as_known(study, questions, days)
        questions = {
            name: replace(one, archive=archive, rivals=made_by(one.rivals, days))
            for name, one in questions.items()
        }
        constraints = Constraints(_checked(identities, archive, days), _bounds(study, names))
        steps = _steps(study, archive, names)
        against, compare = (
            one.where(one.table["origin"] <= max(days.values())) for one in (against, compare)
        )
        years = Calendar.ANNUAL.starting_in(FiscalStarts.parse(study.fiscal_year_start).rest or 1)
        others = against, compare
        return cls(archive, questions, steps, days, constraints, *others, backfill, kept, years)


def made_by(forecasts: Forecasts, days: Mapping[str, int]) -> Forecasts:
    table = forecasts.table
    return forecasts.where(table["origin"] <= table["entity"].map(days).astype(float))


def on_calendar(given: Forecasts, archive: Archive, target: str, longer: bool) -> Forecasts:
    """The target's rows for periods `longer` than its own, or the others."""
    table, months = given.table, archive.frequency(target).months
    names = [name for name in table["series"].unique() if not name or match_name(name, [target])]
    is_longer = [one for one in table["frequency"].unique() if Calendar(one).months > months]
    return given.where(table["series"].isin(names) & (table["frequency"].isin(is_longer) == longer))


def averaged_on(archive: Archive, target: str, calendar: Calendar) -> Archive:
    own = archive.panel(target).values()
    return Archive(
        one if one.info.frequency is calendar else averaged(one, calendar) for one in own
    )


def _kept_round(study: Study, loader: Loader) -> rounds.KeptRound | None:
    if not any(map(rounds.is_round, study.data)):
        return None
    if len(study.data) > 1 or study.as_of or study.backfill:
        raise InputError(
            "A kept round holds all its data, as of its own day. Give it alone, and without "
            "--as-of or --backfill."
        )
    kept = rounds.KeptRound.at(Path(study.data[0]).expanduser())
    kept.require_unchanged()
    size = (kept.folder / "data.parquet").stat().st_size
    digest = kept.digests["data.parquet"]
    loader.fingerprints.append(Fingerprint(str(kept.folder), digest, size, "a kept round"))
    return kept


def _read(study: Study, archive: Archive) -> list[str]:
    """The targets that the data hold: a reading of theirs for a running period is no outturn."""
    if not study.identity:
        return _targets(study, archive, ())
    tokens = (one for text in study.identity for one in tokens_of(text))
    words = [one.text[1:-1] if one.kind == "quoted" else one.text for one in tokens]
    return list(filter(None, (match_name(one, archive.names) for one in (*study.target, *words))))


def _targets(study: Study, archive: Archive, identities: Sequence[Identity]) -> list[str]:
    """Those named, then the other series of the identities."""
    named = [archive.find(name) for name in study.target or ([] if identities else [None])]
    names = list(dict.fromkeys([*named, *(name for one in identities for name in one.series)]))
    if len(names) > MOST_TARGETS:
        raise InputError(f"There are {len(names)} targets, past the limit of {MOST_TARGETS}.")
    return names


def _by_series(texts: Sequence[str], names: Sequence[str], flag: str) -> dict[str, str]:
    """From `[SERIES=]VALUE`. A value without a series is for all that have none of their own."""
    given: dict[str, str] = {}
    for text in texts:
        name, _, value = (part.strip() for part in text.rpartition("="))
        name = name and find_name(name, names, f"target in {flag}")
        if given.setdefault(name, value) != value:
            raise InputError(
                f"{flag} has two values for {name or 'all targets'}. Keep one, or write each as "
                "SERIES=VALUE."
            )
    return {name: given.get(name, given.get("", "")) for name in names if {name, ""} & set(given)}


def _kept_units(
    study: Study, archive: Archive, rivals: Mapping[str, Forecasts], own: rounds.KeptRound | None
) -> dict[str, str]:
    """A target whose unit is not stated keeps that of the latest round up to this one's day.

    Aligning rivals needs the unit. But rounds are of one entity, so all their days are its own.
    """
    if not study.rounds:
        return {}
    given = {
        name: dict.fromkeys(archive.panel(name), one.table["origin"].to_numpy())
        for name, one in rivals.items()
    }
    day = max(_days(study, archive, given, own).values())
    every = (one for folder in study.rounds for one in rounds.editions(folder))
    kept = [one for one in every if one.day <= day][-1:]
    return {name: unit for one in kept for name, unit in one.forecasts[["series", "unit"]].values}


def _bounds(study: Study, names: Sequence[str]) -> dict[str, tuple[float, float]]:
    bounds = {}
    for name, text in _by_series(study.bounds, names, "--bounds").items():
        try:
            low, high = (end.strip().replace("−", "-") for end in text.split(":"))
            bounds[name] = float(low or "-inf"), float(high or "inf")
        except ValueError:
            bounds[name] = np.nan, np.nan
        if not bounds[name][0] <= bounds[name][1] or np.isinf(bounds[name]).all():
            raise InputError(
                f"--bounds {name}={text[:60]}: give the least value, then the greatest, like "
                "0:100. Leave one out for an open end, like 0:."
            )
    return bounds


def _others(study: Study, loader: Loader, names: Sequence[str], option: str) -> Forecasts:
    if not (inputs := study.values[option]):
        return Forecasts.join([])
    given = loader.forecasts(inputs, names).forecasts
    held = list(given.table["series"].unique())
    if "" in held and len(names) > 1:
        raise InputError(f"--{option} does not name its series. Add a column 'series'.")
    if not any(not name or match_name(name, names) for name in held):
        raise InputError(
            f"The forecasts are of {listing(held) or 'nothing'}, not of {listing(names)}. Name "
            "another series with --target, or use one name in both files."
        )
    return given


def _apart_from(against: Forecasts, compare: Forecasts) -> Forecasts:
    """An earlier run's results hold sources that this run has too: its `auto` is `earlier auto`."""
    table = compare.table[~compare.table["source"].isin([PREVIOUS, REPAIRED])]
    names = {
        name: f"earlier {name}"
        for name in compare.sources
        if name == JUDGED or name in against.sources or is_spec(name.partition("+")[0])
    }
    return Forecasts.of(table.assign(source=table["source"].replace(names))) if names else compare


def _require_published(archive: Archive, names: Sequence[str], day: int, typed: Any) -> None:
    for name in names:
        if day < (first := min(int(one.vintage.min()) for one in archive.panel(name).values())):
            raise InputError(
                f"--as-of {typed}: no value of {name} was published until {iso(first)}. Choose a "
                "later day."
            )


def _days(
    study: Study,
    archive: Archive,
    rivals: Mapping[str, choose.Origins],
    kept: rounds.KeptRound | None,
) -> dict[str, int]:
    """The day of each entity's forecast, given the days of each target's `rivals`."""
    if kept:
        return dict.fromkeys(archive.panel(next(iter(rivals))), kept.day)
    as_of, saved = day_typed(study.as_of, "--as-of"), day_typed(study.vintage, "--vintage")
    days: dict[str, int] = {}
    for name, origins in rivals.items():
        for entity, day in choose.today(archive, name, saved, origins).items():
            days[entity] = max(day, days.get(entity, day)) if as_of is None else as_of
    return days


def _require_one_entity(study: Study, days: Mapping[str, int]) -> None:
    for name in ("scenario", "judgement", "identity", "rounds", "news_since"):
        if len(days) > 1 and study.values[name]:
            raise InputError(
                f"--{name.replace('_', '-')} is for one entity at a time. Choose it with --entity."
            )


def _as_known(
    study: Study, questions: Mapping[str, modelling.Question], days: Mapping[str, int]
) -> tuple[Archive, Backfill | None]:
    """The data on the day, with a past to replay. Only the first target is backfilled."""
    first = next(iter(questions.values()))
    archive = first.archive if study.as_of else with_one_edge(first.archive, days)
    for name in sorted(questions):
        archive = replayed(archive, name, live=True)
    archive, backfill = first.backfilled(archive, study.backfill)
    known = (one.known_by(days.get(one.info.entity, max(days.values()))) for one in archive)
    return Archive(known), backfill


def _checked(
    identities: Sequence[Identity], archive: Archive, days: Mapping[str, int]
) -> list[Identity]:
    entity, day = next(iter(days.items()))
    return [one.checked(archive.select(one.series).series_on(day, entity)) for one in identities]


def _steps(study: Study, archive: Archive, names: Sequence[str]) -> dict[str, int]:
    """Several targets run to one date: `--steps` of the slowest, or the end of next year."""
    calendars = {name: archive.frequency(name) for name in names}
    if len(names) == 1:
        return {names[0]: study.steps or _USUAL_STEPS[calendars[names[0]].per_year]}
    ends = {name: max(one.period.max() for one in archive.panel(name).values()) for name in names}
    slowest = max(calendars.values(), key=lambda one: (one.months, one))
    last = max(int(ends[name]) for name in names if calendars[name].months == slowest.months)
    usual = (slowest.per_year * ((last + 1) // slowest.per_year + 2)) - 1
    until = last + study.steps if study.steps else usual
    return {
        name: max(int(last_period_by(own, slowest, until) - ends[name]), 1)
        for name, own in calendars.items()
    }

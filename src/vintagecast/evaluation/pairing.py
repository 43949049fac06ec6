"""Joining each forecast to its outturn, and counting what cannot be scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np
import pandas as pd

from vintagecast.data.archive import Archive
from vintagecast.data.arrays import Bools, Floats, Ints
from vintagecast.data.calendar import Calendar, iso
from vintagecast.data.fiscal_years import calendar_of, own_horizons
from vintagecast.data.forecasts import FALL, PROBABILITY, Forecasts
from vintagecast.data.histograms import HISTOGRAM, moved
from vintagecast.data.history import History, Lag
from vintagecast.data.names import readable
from vintagecast.data.outturns import Release, outturns
from vintagecast.data.quantiles import quantile_columns
from vintagecast.data.transforms import Transform
from vintagecast.errors import InputError
from vintagecast.evaluation.rounds import with_rounds
from vintagecast.evaluation.settings import Scoring

#: The units of probabilities.
EVENTS = (FALL, PROBABILITY)
#: Starts the name of a column that holds the later changes of one kind.
CHANGE = "change:"
#: A rebase multiplies at least so many periods, by at least so much.
_FEWEST_REBASED, _SMALLEST_SHIFT = 4, 0.02


class LeftOut(StrEnum):
    """Why a forecast is not scored, as the column `left_out` spells it."""

    NO_ENTITY = "no such entity"
    NO_OUTTURN = "no outturn"
    RELEASE_TOO_OLD = "release predates the data"
    SUPERSEDED = "superseded"
    ERROR_TOO_LARGE = "error too large"
    NO_DENOMINATOR = "no denominator"
    #: Such a value is no forecast, so it is counted but has no row.
    ALREADY_PUBLISHED = "already published"


@dataclass(frozen=True, eq=False)
class Pairs:
    """Forecasts of one series in one unit, beside their outturns.

    `table` has the columns of `Forecasts`, and `horizon`, `steps`, `actual`, `previous` (the last
    value known at the origin, or NaN) and `left_out` (a `LeftOut` value, or empty). `real` says
    whether the outturns have vintages, and `true_from` since when, if earlier ones are replayed.
    The field `left_out` counts the forecasts that the user supplied, and `clipped` the pairs that
    clipping changed. With `share_of`, the numbers are in percent of that series or of the outturn.
    """

    table: pd.DataFrame
    series: str
    label: str
    frequency: Calendar
    unit: str
    real: bool
    left_out: Mapping[LeftOut, int]
    clipped: int
    true_from: int | None = None
    share_of: str = ""
    #: The rows that were paired, as they stood before any clipping.
    unclipped: pd.DataFrame | None = None

    @cached_property
    def scored(self) -> pd.DataFrame:
        return self.table[self.is_scored]

    @cached_property
    def is_scored(self) -> Bools:
        return (self.table["left_out"] == "").to_numpy()

    def scored_in(self, *columns: str) -> pd.DataFrame:
        """Some columns of `scored`, which for a large panel is too much to copy."""
        return self.table[list(columns)][self.is_scored]

    @property
    def is_event(self) -> bool:
        return self.unit in EVENTS

    @property
    def has_distributions(self) -> bool:
        return any(self.table[name].count() for name in quantile_columns(self.table.columns))


def pair(forecasts: Forecasts, actuals: Archive, scoring: Scoring) -> Pairs:
    """Pair aligned forecasts. Rows outside the span, or for periods already published, go."""
    if not len(forecasts):
        raise InputError("There are no forecasts to score. Check --start and --end.")
    series, unit = forecasts.table.iloc[0][["series", "unit"]]
    panel = actuals.panel(series)
    frequency = calendar_of(panel)
    rows = forecasts.table.assign(frequency=frequency.value)
    rows = _inside_span(rows.assign(horizon=own_horizons(rows, panel)), frequency, scoring)
    rows = rows.assign(source=labelled_sources(rows), states_steps=rows["steps"].notna())
    rows = rows.assign(steps=steps_ahead(rows, panel))
    past = int((rows["steps"] < 1).sum())
    if past == len(rows):
        raise InputError(
            f"Every forecast of {series} is for a period already published at its origin. "
            "Check the origin and period columns, or set the publication lag with --lag."
        )
    rows = with_rounds(rows[rows["steps"] >= 1], frequency, scoring.round).reset_index(drop=True)
    rows = _with_outturns(rows, panel, unit, scoring.release)
    rows.loc[_superseded(rows, scoring.by), "left_out"] = LeftOut.SUPERSEDED.value
    unclipped = rows.copy() if scoring.clip else None
    clipped = _clip(rows, scoring.clip)
    _drop_large_errors(rows, scoring.max_error)
    counts = rows.loc[~rows["source"].isin(list(scoring.added)), "left_out"].value_counts()
    left_out = {reason: int(counts.get(reason.value, 0)) for reason in LeftOut}
    left_out[LeftOut.ALREADY_PUBLISHED] = past
    label = readable(series, next(iter(panel.values())).info.label)
    real = all(history.real for history in panel.values())
    first = rows["origin"].min()
    replays = (one.true_from for one in panel.values() if one.true_from and one.true_from > first)
    true_from = max(replays, default=None)
    about = series, label, frequency, unit, real
    return Pairs(rows, *about, left_out, clipped, true_from, unclipped=unclipped)


def benchmark_targets(pairs: Pairs, by: str) -> pd.DataFrame:
    """One row for each target and round, at the earliest origin from which it was forecast."""
    rows = pairs.table[pairs.table["left_out"].isin(["", LeftOut.ERROR_TOO_LARGE.value])]
    target = ["entity", "period", by]
    if (in_round := rows["round"] != "").any():
        rows = rows[in_round | ~in_round.groupby([rows[name] for name in target]).transform("any")]
    rows = rows.sort_values("origin", kind="stable").drop_duplicates([*target, "round"])
    return rows.drop_duplicates(["entity", "origin", "period"])


def with_added(pairs: Pairs, added: Forecasts, scoring: Scoring) -> Pairs:
    """The pairs, and those of the added forecasts that are for the `benchmark_targets`."""
    if not len(added):
        return pairs
    key = ["entity", "origin", "period"]
    shared = ["horizon", "steps", "round", "actual", "previous"]
    targets = benchmark_targets(pairs, scoring.by)[[*key, *shared]]
    rows = added.table.drop(columns=["steps", "round"]).merge(targets, on=key).assign(left_out="")
    if not pairs.has_distributions:
        rows = rows.drop(columns=list(quantile_columns(rows.columns)))
    _clip(rows, scoring.clip)
    _drop_large_errors(rows, scoring.max_error)
    return replace(pairs, table=pd.concat([pairs.table, rows], ignore_index=True))


def restated(rows: pd.DataFrame, shift: Floats, factor: Floats) -> pd.DataFrame:
    """Each forecast, with its distribution and the last value known, shifted and then scaled."""
    numbers = ["value", "previous", *quantile_columns(rows.columns)]
    rows = rows.assign(**{name: (rows[name] + shift) * factor for name in numbers})
    if HISTOGRAM in rows:
        rows[HISTOGRAM] = moved(rows[HISTOGRAM].mask(np.isnan(factor), ""), shift, factor)
    return rows


def outturns_by_release(pairs: Pairs, actuals: Archive, releases: Sequence[Release]) -> Floats:
    """The periods scored, entity by entity, and under them a row of outturns for each release.

    Events, data without vintages and levels that are rebased have none to compare.
    """
    parts = [np.empty((1 + len(releases), 0))]
    if pairs.real and not pairs.is_event:
        panel, transform = actuals.panel(pairs.series), Transform(pairs.unit)
        targets = pairs.scored["period"].to_numpy()
        for entity, at in pairs.scored.groupby("entity").indices.items():
            history, periods = panel[entity], np.unique(targets[at])
            if transform.is_rate or not len(rebase_days(history)):
                values = [outturns(history, transform, one).at(periods) for one in releases]
                parts.append(np.array([periods, *values]))
    return np.hstack(parts)


def steps_ahead(rows: pd.DataFrame, panel: dict[str, History]) -> Ints:
    """Each row's period minus the last one observed at its origin, unless the source says."""
    steps = rows["steps"].to_numpy(copy=True)
    unstated = np.flatnonzero(np.isnan(steps))
    if len(unstated):
        frequency = Calendar(rows["frequency"].iloc[0])
        origins = rows["origin"].to_numpy()[unstated]
        last = _usually_observed(frequency, origins)
        for entity, at in rows.iloc[unstated].groupby("entity").indices.items():
            if entity in panel:
                last[at] = _last_observed(panel[entity], origins[at], last[at])
        steps[unstated] = rows["period"].to_numpy()[unstated] - last
    return steps.astype(np.int64)


def _usually_observed(frequency: Calendar, days: Ints) -> Floats:
    before = frequency.period_of(days) - 1
    return (before - (frequency.usually_known(before) > days)).astype(float)


def _last_observed(history: History, days: Ints, usual: Floats) -> Floats:
    """What the archive shows, unless it has no vintage near the day and so cannot say."""
    if history.lag in (Lag.LABEL, Lag.NBER):  # Settled late, but over as soon as any other.
        return usual
    shown = history.last_observed(days)
    newest = history.vintages[np.searchsorted(history.vintages, days, side="right") - 1]
    stale = days - newest > 45 * max(history.info.frequency.months, 1)
    return np.where(np.isnan(shown) | stale, np.fmax(shown, usual), shown)


def _inside_span(rows: pd.DataFrame, frequency: Calendar, scoring: Scoring) -> pd.DataFrame:
    inside = rows["period"].between(*scoring.span.bounds(frequency))
    if not inside.any():
        first, last = (frequency.label(end) for end in rows["period"].agg(["min", "max"]))
        raise InputError(
            f"No forecast is for a period between --start and --end: they cover {first} to {last}."
        )
    return rows[inside]


def labelled_sources(rows: pd.DataFrame) -> pd.Series:
    """Conditional forecasts are a source of their own wherever it has ex ante ones too."""
    if not rows["conditional"].any():
        return rows["source"]
    mixed = ~rows.groupby("source")["conditional"].transform("all")
    return rows["source"].mask(mixed & rows["conditional"], rows["source"] + " (conditional)")


def _with_outturns(
    rows: pd.DataFrame, panel: dict[str, History], unit: str, release: Release
) -> pd.DataFrame:
    transform = Transform({FALL: "diff", PROBABILITY: "level"}.get(unit, unit))
    periods, origins, steps = (rows[name].to_numpy() for name in ("period", "origin", "steps"))
    stated = rows.pop("states_steps").to_numpy()
    actual, previous = np.full((2, len(rows)), np.nan)
    left_out = np.full(len(rows), LeftOut.NO_ENTITY.value, dtype=object)
    for entity, at in rows.groupby("entity").indices.items():
        if entity not in panel:
            continue
        history, wanted = panel[entity], periods[at]
        found = outturns(history, transform, release)
        actual[at] = found.at(wanted)
        missing = np.isnan(actual[at])
        left_out[at] = np.where(missing, LeftOut.NO_OUTTURN.value, "")
        left_out[at[np.isin(wanted, found.too_old)]] = LeftOut.RELEASE_TOO_OLD.value
        if not transform.is_rate and unit not in EVENTS:
            published = found.published[np.searchsorted(found.period, wanted[~missing])]
            _refuse_rebased(history, origins[at][~missing], published)
        last, seen = _last_seen(history, wanted, steps[at], origins[at], stated[at])
        previous[at] = history.transformed_at(transform, last, seen)
    if unit == FALL:
        actual, previous = (np.where(np.isnan(one), np.nan, one < 0) for one in (actual, previous))
    return rows.assign(actual=actual, previous=previous, left_out=left_out)


def _last_seen(
    history: History, periods: Ints, steps: Ints, origins: Ints, states_steps: Bools
) -> tuple[Ints, Ints]:
    """Each forecast's last observed period, and the day whose vintage shows it: the origin.

    Where a source states its steps and one side has no true dates (data without vintages, or a
    side-by-side table, whose origins are the usual publication days), it was made no sooner than
    the day on which that period became the newest.
    """
    frequency = history.info.frequency
    last = periods - steps * np.where(states_steps & (frequency is Calendar.WEEKLY), 7, 1)
    undated = states_steps & ((origins == frequency.usually_known(last)) | (not history.real))
    if not undated.any():
        return last, origins
    days, newest = history.advances()
    place = np.searchsorted(newest, last).clip(max=len(newest) - 1)
    return last, np.where(
        undated & (newest[place] == last), np.maximum(origins, days[place]), origins
    )


def rebase_days(history: History) -> Ints:
    """The vintages that multiplied most of the history by about one factor."""
    before, after = history.value[:-1], history.value[1:]
    revised = (history.period[1:] == history.period[:-1]) & (before > 0) & (after > 0)
    days, index, counts = np.unique(
        history.vintage[1:][revised], return_inverse=True, return_counts=True
    )
    shifts = np.log(after[revised] / before[revised])
    mean = np.bincount(index, shifts) / counts
    spread = np.sqrt(np.bincount(index, (shifts - mean[index]) ** 2) / counts)
    together = spread < np.abs(mean) * np.minimum(counts / 40, 0.5)
    known_before = np.searchsorted(np.sort(history.first_published()[1]), days)
    most = counts >= np.maximum(_FEWEST_REBASED, known_before / 2)
    return days[together & most & (np.abs(mean) > _SMALLEST_SHIFT)]


def _refuse_rebased(history: History, origins: Ints, published: Ints) -> None:
    """Refuse if a forecast and its outturn lie on different sides of a rebase."""
    days = rebase_days(history) if history.real and len(history.vintages) > 1 else origins[:0]
    made, seen = (np.searchsorted(days, one, side="right") for one in (origins, published))
    if (crossed := made != seen).any():
        subject = history.info.with_entity
        raise InputError(
            f"{subject} was rebased on {iso(days[np.minimum(made, seen)[crossed].min()])}, between "
            "a forecast and its outturn, so errors in levels would measure the change of base. "
            "Use --transform growth, annualised or yoy (with --forecasts-in levels if your own "
            "forecasts are levels)."
        )


def _superseded(rows: pd.DataFrame, by: str) -> pd.Index:
    """Of a source's forecasts for one cell, all but that whose origin most share, or the last."""
    slot = ["source", "entity", "period", by, "round"]
    if not rows.duplicated(slot).any():
        return rows.index[:0]
    scored = rows[[*slot, "origin"]][rows["left_out"] == ""]
    shared = scored.groupby(["entity", "period", "origin"])["source"].transform("size")
    ranked = scored.assign(shared=shared).sort_values(["shared", "origin"])
    return ranked.index[ranked.duplicated(slot, keep="last")]


def _clip(rows: pd.DataFrame, limit: float | None) -> int:
    """Clip the rows in place, and count those that change."""
    if limit is None:
        return 0
    changed = int((rows[["value", "actual"]].abs() > limit).any(axis=1).sum())
    numbers = ["value", "actual", "previous", *quantile_columns(rows.columns)]
    if HISTOGRAM in rows:  # Its clipped quantiles stand for a histogram whose outturn is clipped.
        rows.loc[rows["actual"].abs() > limit, HISTOGRAM] = ""
    rows[numbers] = rows[numbers].clip(-limit, limit)
    return changed


def _drop_large_errors(rows: pd.DataFrame, limit: float | None) -> None:
    if limit is not None:
        large = (rows["actual"] - rows["value"]).abs() > limit
        rows.loc[large & (rows["left_out"] == ""), "left_out"] = LeftOut.ERROR_TOO_LARGE.value

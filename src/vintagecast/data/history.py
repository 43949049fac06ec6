"""Every vintage of one series, stored as changes."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np

from vintagecast.data.arrays import Bools, Floats, Ints
from vintagecast.data.calendar import LATEST, Calendar
from vintagecast.data.snapshot import Series
from vintagecast.data.transforms import Transform

#: How a vintage of a long table treats the periods it lacks.
VintageRule = Literal["auto", "carry", "snapshot"]

_NEVER = np.iinfo(np.int32).max


class Lag(StrEnum):
    """What the days of a series without vintages rest on."""

    USUAL = "usual"
    LATE = "late"
    EARLY = "early"
    STATED = "stated"
    LABEL = "label"
    NBER = "nber"


@dataclass(frozen=True)
class SeriesInfo:
    """What a series is. `entity` is empty outside a panel, and for a series all entities share.

    `codes` holds (first day in force, transformation code), in order.
    """

    name: str
    frequency: Calendar
    entity: str = ""
    label: str = ""
    unit: str = ""
    codes: tuple[tuple[int, int], ...] = ()

    @property
    def with_entity(self) -> str:
        """Its name in a message, such as `gdp FRA`."""
        return f"{self.name} {self.entity}".strip()


@dataclass(frozen=True, eq=False)
class History:
    """Rows (period, vintage, value) sorted by period and vintage, one for each change.

    A NaN value marks a withdrawal. `vintages` lists every publication day, changed or not.
    `real` is false where the days are simulated from a publication `lag`; `table` then names the
    file whose ragged edge the series shares. A history that is replayed before its first vintage
    is `true_from` that vintage's day.
    """

    info: SeriesInfo
    period: Ints
    vintage: Ints
    value: Floats
    vintages: Ints
    real: bool = True
    lag: Lag = Lag.USUAL
    table: str = ""
    true_from: int | None = None

    @classmethod
    def without_vintages(cls, info: SeriesInfo, period: Ints, value: Floats) -> "History":
        """Pseudo real time: each distinct period is known on its usual day."""
        order = np.argsort(period, kind="stable")
        order = order[~np.isnan(value[order])]
        period = np.asarray(period[order], dtype=np.int64)
        known = info.frequency.usually_known(period)
        return cls(info, period, known, np.asarray(value[order], dtype=float), known, real=False)

    @classmethod
    def from_matrix(
        cls, info: SeriesInfo, periods: Ints, vintages: Ints, values: Floats
    ) -> "History":
        """Full snapshots: `values[period, vintage]`, both axes ascending and distinct.

        Here and in `from_rows`, projections are left out, and readings of a period under way stay.
        """
        return cls.from_matrices([info], periods, vintages, np.asarray(values, float).T[None])[0]

    @classmethod
    def from_matrices(
        cls, infos: Sequence[SeriesInfo], periods: Ints, vintages: Ints, values: Floats
    ) -> list["History"]:
        """The same for many series on one calendar: `values[series, vintage, period]`."""
        frequency = infos[0].frequency
        current = frequency.period_of(vintages)
        possible = periods <= current[:, None] + _furthest(frequency)
        held = possible & ~np.isnan(values)
        changed = held.copy()
        changed[:, 1:] ^= held[:, :-1]
        changed[:, 1:] |= held[:, 1:] & (values[:, 1:] != values[:, :-1])
        if len(periods) and frequency.months and frequency.per_year > 1:
            # Said again once its period is over, a reading is an outturn.
            later = np.flatnonzero(np.diff(current)) + 1
            over = np.minimum(np.searchsorted(periods, current[later - 1]), len(periods) - 1)
            changed[:, later, over] |= held[:, later, over] & (periods[over] == current[later - 1])
        cells = np.flatnonzero(changed.transpose(0, 2, 1))
        series, row, column = np.unravel_index(cells, (len(infos), len(periods), len(vintages)))
        period, vintage, value = periods[row], vintages[column], values[series, column, row]
        edges = np.searchsorted(series, np.arange(len(infos) + 1)).tolist()
        unstarted = (changed.any(axis=2).cumsum(axis=1) == 0).sum(axis=1).tolist()
        return [
            cls(info, period[start:end], vintage[start:end], value[start:end], vintages[first:])
            for info, (start, end), first in zip(infos, pairwise(edges), unstarted, strict=True)
        ]

    @classmethod
    def from_rows(
        cls,
        info: SeriesInfo,
        period: Ints,
        vintage: Ints,
        value: Floats,
        rule: VintageRule = "auto",
    ) -> "History":
        """A long table with distinct (period, vintage) rows. A NaN value withdraws the period.

        Values carry forward, except across a vintage that restates most periods seen before it
        (`auto`), or across any vintage (`snapshot`).
        """
        order = np.lexsort((vintage, period))
        ahead = period - info.frequency.period_of(vintage)
        order = order[ahead[order] <= _furthest(info.frequency)]
        period, vintage, value = period[order], vintage[order], value[order]
        vintages, index = np.unique(vintage, return_inverse=True)
        restated = _repeats(period)
        if rule == "auto":
            new = np.bincount(index[~restated], minlength=len(vintages))
            full = 2 * np.bincount(index[restated], minlength=len(vintages)) > np.cumsum(new) - new
        else:
            full = np.full(len(vintages), rule == "snapshot")
        snapshots = np.append(vintages[full], _NEVER)
        next_snapshot = snapshots[np.searchsorted(snapshots, vintage, side="right")]
        dropped = np.flatnonzero(next_snapshot < _next_vintage(period, vintage))
        period = np.insert(period, dropped + 1, period[dropped])
        vintage = np.insert(vintage, dropped + 1, next_snapshot[dropped])
        value = np.insert(np.asarray(value, dtype=float), dropped + 1, np.nan)
        before = np.where(_repeats(period), np.roll(value, 1), np.nan)
        changed = (value != before) & ~(np.isnan(value) & np.isnan(before))
        under_way = _under_way(info.frequency, period, vintage)
        changed |= np.roll(under_way, 1) & ~under_way & ~np.isnan(before)
        return cls(info, period[changed], vintage[changed], value[changed], vintages)

    def known_on(self, days: Ints, lag: Lag) -> "History":
        """A history without vintages, with another day for each value."""
        return replace(self, vintage=days, vintages=np.unique(days), lag=lag)

    def where(self, kept: Bools) -> "History":
        if kept.all():
            return self
        days = self.vintage[kept]
        vintages = self.vintages[self.vintages >= days.min(initial=LATEST)]
        vintages = vintages if self.real else np.unique(days)
        period, value = self.period[kept], self.value[kept]
        return replace(self, period=period, vintage=days, value=value, vintages=vintages)

    def finished(self) -> "History":
        """Only outturns: for a target, a reading of a period under way is somebody's forecast."""
        outturns = self.where(~_under_way(self.info.frequency, self.period, self.vintage))
        return outturns.where(_repeats(outturns.period) | ~np.isnan(outturns.value))

    def known_by(self, day: int) -> "History":
        """The history without anything published after `day`."""
        kept = self.vintage <= day
        return replace(
            self,
            info=replace(self.info, codes=tuple(c for c in self.info.codes if c[0] <= day)),
            period=self.period[kept],
            vintage=self.vintage[kept],
            value=self.value[kept],
            vintages=self.vintages[self.vintages <= day],
        )

    def as_of(self, day: int) -> Series | None:
        """The series as it stood at the end of `day`, in arrays of its own."""
        since, until = self._life
        live = ((since <= day) & (until > day)).nonzero()[0]
        if not len(live):
            return None
        start, end = int(self.period[live[0]]), int(self.period[live[-1]])
        values = self.value.take(live)
        if end - start + 1 > len(live):
            held, values = values, np.full(end - start + 1, np.nan)
            values[self.period.take(live) - start] = held
        values.flags.writeable = False
        in_force = bisect_right(self.info.codes, (day, _NEVER))
        code = self.info.codes[in_force - 1][1] if in_force else None
        return Series(self.info.name, self.info.frequency, start, values, code)

    def latest(self) -> Series | None:
        return self.as_of(LATEST)

    def values_at(self, periods: Ints, days: Ints) -> Floats:
        """The value of each period as known on each day (broadcast), NaN where unknown."""
        wanted = _sort_key(periods, days)
        if not len(self.period):
            return np.full(wanted.shape, np.nan)
        row = np.searchsorted(self._keys, wanted, side="right") - 1
        return np.where((row >= 0) & (self.period[row] == periods), self.value[row], np.nan)

    def transformed_at(self, transform: Transform, periods: Ints, days: Ints) -> Floats:
        """Each period's transformed value, computed inside the vintage of its day."""
        frequency = self.info.frequency
        base = self.values_at(periods - transform.reach(frequency), days)
        return transform.between(self.values_at(periods, days), base, frequency)

    def first_published(self) -> tuple[Ints, Ints]:
        """Each period ever held, and the day it first appeared."""
        first = ~_repeats(self.period)
        return self.period[first], self.vintage[first]

    def advances(self) -> tuple[Ints, Ints]:
        """The days on which the series gained a newest period, and that period."""
        periods, days = self.first_published()
        sooner_than_later_ones = days < np.append(np.minimum.accumulate(days[:0:-1])[::-1], _NEVER)
        return days[sooner_than_later_ones], periods[sooner_than_later_ones]

    def last_observed(self, days: Ints) -> Floats:
        """The newest period known on each day, NaN before the first."""
        advanced, newest = self.advances()
        last = np.append(np.nan, newest)[np.searchsorted(advanced, days, side="right")]
        known = np.flatnonzero(~np.isnan(last))
        withdrawn = known[np.isnan(self.values_at(last[known].astype(np.int64), days[known]))]
        for day in np.unique(days[withdrawn]).tolist():
            series = self.as_of(day)
            last[days == day] = series.end if series else np.nan
        return last

    @cached_property
    def _life(self) -> tuple[Ints, Ints]:
        """The first day each row holds, and the day it stops; a withdrawal never holds."""
        until = _next_vintage(self.period, self.vintage)
        until = np.where(np.isnan(self.value), self.vintage, until)
        return self.vintage.astype(np.int32), until.astype(np.int32)

    @cached_property
    def _keys(self) -> Ints:
        return _sort_key(self.period, self.vintage)


def _furthest(frequency: Calendar) -> int:
    """The last period that a vintage can hold, from its own. A running year is a projection."""
    return -1 if frequency.per_year == 1 else 0


def _under_way(frequency: Calendar, period: Ints, vintage: Ints) -> Bools:
    return (period >= frequency.period_of(vintage)) & bool(frequency.months)


def _repeats(period: Ints) -> Bools:
    repeats = np.zeros(len(period), dtype=bool)
    repeats[1:] = period[1:] == period[:-1]
    return repeats


def _next_vintage(period: Ints, vintage: Ints) -> Ints:
    following = np.full(len(period), _NEVER, dtype=np.int64)
    following[:-1] = np.where(period[1:] == period[:-1], vintage[1:], _NEVER)
    return following


def _sort_key(period: Ints, day: Ints) -> Ints:
    return (np.asarray(period, dtype=np.int64) << 32) + day

"""What was known on one day. Nothing here leads back to the archive."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vintagecast.data.arrays import Bools, Floats, Ints
from vintagecast.data.calendar import Calendar
from vintagecast.data.transforms import Transform, last_levels

Frozen = TypeVar("Frozen")
Record = Mapping[str, str | int | float | bool | None]


@dataclass(frozen=True, slots=True, eq=False)
class Series:
    """Consecutive periods from `start`, with NaN in the gaps.

    Weekly and daily series have one place a day. `code` is the transformation code that the
    publisher or the user gave, if any.
    """

    name: str
    frequency: Calendar
    start: int
    values: Floats
    code: int | None = None
    _units: dict[Transform, "Series"] = field(default_factory=dict, init=False, repr=False)

    @property
    def end(self) -> int:
        """The last period."""
        return self.start + len(self.values) - 1

    @property
    def periods(self) -> Ints:
        return np.arange(self.start, self.end + 1)

    def between(self, first: int, last: int) -> Floats:
        """Values for `first` to `last` inclusive, NaN where there are none."""
        values = np.full(max(last - first + 1, 0), np.nan)
        low, high = max(first, self.start), min(last, self.end) + 1
        if low < high:
            values[low - first : high - first] = self.values[low - self.start : high - self.start]
        return values

    def transformed(self, transform: Transform) -> "Series":
        """The series in another unit, without the first periods, which have no base."""
        if transform not in self._units:
            reach = transform.reach(self.frequency)
            level = self.values[reach:]
            values = transform.between(level, self.values[: len(level)], self.frequency)
            self._units[transform] = Series(self.name, self.frequency, self.start + reach, values)
        series = self._units[transform]
        return Series(self.name, self.frequency, series.start, series.values.copy())

    def continued_in(self, unit: Transform, paths: Floats, given_in: Transform) -> Floats:
        """`paths[path, step]` that follow it, in another unit. Gaps in the base are bridged."""
        known = last_levels(self.values, self.frequency.per_year)
        future = given_in.undo(paths, known, self.frequency)
        levels = np.hstack([np.tile(known, (len(paths), 1)), future])
        return unit.apply(levels, self.frequency)[:, len(known) :]

    def since(self, first: int) -> "Series":
        skipped = max(first - self.start, 0)
        return Series(
            self.name, self.frequency, self.start + skipped, self.values[skipped:], self.code
        )

    def until(self, last: int) -> "Series":
        return replace(self, values=self.values[: max(last + 1 - self.start, 0)])


class Irregularity(NamedTuple):
    """A period's published `value`, against the `usual` one. See `data.irregularities.Kind`."""

    kind: str
    period: int
    value: float
    usual: float


@dataclass(frozen=True)
class Prediction:
    """One value a step; optionally `quantiles[step, level]` at `data.quantiles.LEVELS`.

    | Field | Holds |
    |---|---|
    | `details` | Rows for further result tables, by table name |
    | `conditional` | Whether it used assumed future values |
    | `periods` | The target periods, where they are not the request's steps |
    | `earlier` | From a model that `replays_itself`: its own earlier forecasts, `[step, age]` |
    | `calibrated` | False where there were too few errors to learn its bands from |
    | `explosive` | Set by the engine: further outside the target's range than that is wide |
    | `bounds` | The least and the greatest value that the target can take |
    | `irregularities` | The target's suspect cells and changes of unit; to `explain`, its shifts |
    | `paths` | Joint paths, `[path, step]`. `engine.paths` draws them for a live forecast |
    """

    values: Floats
    quantiles: Floats | None = None
    details: Mapping[str, Sequence[Record]] = field(default_factory=dict)
    conditional: bool = False
    periods: Ints | None = None
    earlier: Floats | None = None
    calibrated: bool = True
    explosive: bool = False
    bounds: Floats | None = None
    irregularities: Sequence[Irregularity] = ()
    paths: Floats | None = None


class Failure(NamedTuple):
    """Why there is no prediction. One that is not `repeatable` (no memory, say) is never cached."""

    reason: str
    repeatable: bool = True


class Track(NamedTuple):
    """What a source says on the day, and its record: `[step, age]`, the oldest first.

    NaN marks a forecast that was not made, or an outturn that was not yet published. `widths`,
    for a model that `reads_widths`, are the distances of each forecast's `BAND_ENDS` from it.
    """

    latest: Prediction | Failure
    forecasts: Floats
    outturns: Floats
    widths: Floats | None = None

    @property
    def values(self) -> Floats:
        if isinstance(self.latest, Failure):
            return np.full(len(self.forecasts), np.nan)
        return self.latest.values

    @property
    def errors(self) -> Floats:
        return self.outturns - self.forecasts


class Rounds(NamedTuple):
    """A source's forecasts of one target, ordered by entity, origin and period.

    `round` is the name of the origin's round, and `steps` is NaN where the source does not say.
    """

    entity: Ints
    origin: Ints
    period: Ints
    horizon: Ints
    steps: Floats
    round: NDArray[np.str_]
    value: Floats

    def where(self, kept: Bools | Ints) -> "Rounds":
        if kept.dtype == bool and kept.all():
            return self
        places = np.flatnonzero(kept) if kept.dtype == bool else kept
        return Rounds._make(column.take(places) for column in self)


class Panel(Protocol):
    """Every entity's releases that were out by one day, and the members' `forecasts` made by then.

    Entities are numbered by their place in `entities`. Methods broadcast their arrays, and a series
    that belongs to no entity reads the same for each.
    """

    @property
    def entities(self) -> pd.Index: ...

    @property
    def forecasts(self) -> Mapping[tuple[str, str], Rounds]:
        """By source and target."""
        ...

    @property
    def groups(self) -> Mapping[str, str]:
        """The group of each entity that had one on the day."""
        ...

    @property
    def frequencies(self) -> Mapping[str, Calendar]:
        """Each series' calendar, by name."""
        ...

    def values(
        self,
        name: str,
        entities: Ints,
        periods: Ints,
        days: Ints | None = None,
        transform: Transform = Transform.LEVEL,
    ) -> Floats:
        """As published on each of `days`, by default the latest. NaN where there was none."""
        ...

    def outturns(
        self,
        name: str,
        entities: Ints,
        periods: Ints,
        days: Ints | None = None,
    ) -> Floats:
        """A target's `values` in its unit, from no later release than counts as its outturn."""
        ...

    def code(self, name: str) -> int | None:
        """The transformation code that the publisher or the user gave, if any."""
        ...

    def last_observed(self, name: str, entities: Ints, days: Ints) -> Floats:
        """The newest period known on each day, NaN before the first."""
        ...

    def first_days(self, name: str, entities: Ints, periods: Ints) -> Ints:
        """The day of each value's first release; `LATEST` if it is not out."""
        ...

    def first_releases(self, name: str) -> tuple[Ints, Ints, Ints]:
        """The entity, the period and the day of each value's first release."""
        ...


@dataclass(frozen=True, slots=True, eq=False)
class Snapshot(Mapping[str, Series]):
    """One entity's series, by name, as they stood at the end of `day`.

    A model with members finds their `tracks` here, by source. A pooled model finds every entity's
    data, and its members' forecasts, in the `panel`.
    """

    day: int
    entity: str
    series: Mapping[str, Series]
    tracks: Mapping[str, Track] = field(default_factory=dict)
    panel: Panel | None = None

    def __getitem__(self, name: str) -> Series:
        return self.series[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.series)

    def __len__(self) -> int:
        return len(self.series)

    def fingerprint(self) -> str:
        """A digest of the series."""
        digest = hashlib.sha256(repr((self.day, self.entity)).encode())
        for one in self.series.values():
            described = (one.name, one.frequency.value, one.start, one.end, one.code)
            digest.update(repr(described).encode())
            digest.update(one.values.tobytes())
        return digest.hexdigest()


def altered(frozen: Frozen, **changes: object) -> Frozen:
    """`dataclasses.replace` without validation, for the loops over origins: it is far quicker."""
    copy = object.__new__(type(frozen))
    vars(copy).update(vars(frozen), **changes)
    return copy

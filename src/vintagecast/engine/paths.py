"""A live forecast's joint paths, over the periods of one or several targets.

Paths are `[path, cell]`: each target's steps in turn, in its own unit. The first row is the
central forecast, and the others are draws.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache, partial
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd

from vintagecast.data import quantiles
from vintagecast.data.arrays import Bools, Floats, Ints
from vintagecast.data.calendar import Calendar, Period
from vintagecast.data.snapshot import Prediction, Series, Snapshot, altered
from vintagecast.data.transforms import Transform, last_levels
from vintagecast.errors import FitError, InputError
from vintagecast.models.bands import DEVIATES, bounded
from vintagecast.models.base import Request
from vintagecast.models.design.alignment import last_period_by
from vintagecast.models.network import Network
from vintagecast.models.network.distribution import even_scores
from vintagecast.models.var.spillovers import Spillovers, Variable

PATHS = 1_000
MOST_CELLS = 3_000
_CELLS_AT_ONCE = 256
_NORMAL = NormalDist()
#: The quantiles' normal scores, with one far out in each tail.
_SCORES = np.array([-8, *DEVIATES, 8])


class Target(NamedTuple):
    """What is asked of a series, and its `levels` with any suspect cells mended."""

    request: Request
    levels: Series

    @property
    def periods(self) -> range:
        return range(self.levels.end + 1, self.levels.end + 1 + self.request.steps)

    @property
    def line_of_a_fall(self) -> float:
        """Zero for a change, or a series that is often negative; otherwise the latest value."""
        series, transform = self.levels, self.request.transform
        if transform.reach(series.frequency) or np.nanmin(series.values) < 0:
            return 0.0
        return float(series.transformed(transform).values[-1])

    def levels_between(self, paths: Floats, first: int, last: int) -> Floats:
        """`[path, period]`: the published levels, then those along `paths[path, step]`."""
        series = self.levels
        levels = np.tile(series.between(first, last), (len(paths), 1))
        base = last_levels(series.values, series.frequency.per_year)
        future = self.request.transform.undo(paths, base, series.frequency)
        future = future[:, max(first - series.end - 1, 0) : max(last - series.end, 0)]
        start = max(series.end + 1 - first, 0)
        levels[:, start : start + future.shape[1]] = future
        return levels

    def figures(
        self, paths: Floats, calendar: Calendar, first: int, last: int, unit: Transform
    ) -> Floats:
        """`[path, period]`: its averages over a calendar's periods, in a unit."""
        own, reach = self.levels.frequency, unit.reach(calendar)
        start = last_period_by(own, calendar, first - reach - 1) + 1
        levels = self.levels_between(paths, start, last_period_by(own, calendar, last))
        means = levels.reshape(len(paths), -1, calendar.months // own.months).mean(axis=-1)
        return unit.apply(means, calendar)[:, reach:]


class Figure(NamedTuple):
    """A series' value for one period, which may be longer than its own."""

    series: str
    period: Period
    unit: Transform


@dataclass(frozen=True, eq=False)
class Targets:
    """One entity's targets, by name."""

    each: Mapping[str, Target]

    @cached_property
    def cells(self) -> dict[str, slice]:
        ends = np.cumsum([0, *(one.request.steps for one in self.each.values())]).tolist()
        return {name: slice(*ends[n : n + 2]) for n, name in enumerate(self.each)}

    @cached_property
    def spillovers(self) -> Spillovers:
        return Spillovers(
            [Variable(t.levels, t.request.transform, t.request.steps) for t in self.each.values()]
        )

    @cached_property
    def responses(self) -> Floats:
        return self.responses_to()

    def responses_to(self, shocked: Sequence[str] = (), order: Sequence[str] = ()) -> Floats:
        """`[cell, shock]`, to every shock or to those of some series in a recursive order."""
        if (count := sum(one.request.steps for one in self.each.values())) > MOST_CELLS:
            raise InputError(
                f"The targets have {count:,} periods in all, past the limit of {MOST_CELLS:,} on "
                "joint paths. Lower --steps, or name fewer targets."
            )
        place = list(self.each).index
        try:
            with np.errstate(all="ignore"):
                return self.spillovers.responses([*map(place, shocked)], [*map(place, order)])
        except FitError as error:
            raise InputError(f"The targets cannot be tied together: {error}.") from None

    def before(self, period: Period) -> Bools:
        """Which cells are for periods that end before this one begins."""
        return self._months_after <= period.frequency.first_month(period.ordinal)

    @cached_property
    def _months_after(self) -> Ints:
        each = self.each.values()
        return np.concatenate(
            [t.levels.frequency.first_month(np.array(t.periods) + 1) for t in each]
        )

    def cell_of(self, figure: Figure) -> int | None:
        """Where the paths hold the figure itself."""
        target, (calendar, period) = self.each[figure.series], figure.period
        if (calendar, figure.unit) != (target.levels.frequency, target.request.transform):
            return None
        inside = period in target.periods
        return self.cells[figure.series].start + target.periods.index(period) if inside else None

    def figures(self, paths: Floats, wanted: Sequence[Figure]) -> Floats:
        """`[path, figure]`; NaN where the data and the paths do not cover one."""
        found = np.empty((len(paths), len(wanted)))
        for column, figure in enumerate(wanted):
            if (cell := self.cell_of(figure)) is not None:
                found[:, column] = paths[:, cell]
                continue
            own, (calendar, period) = paths[:, self.cells[figure.series]], figure.period
            target = self.each[figure.series]
            found[:, column] = target.figures(own, calendar, period, period, figure.unit)[:, 0]
        return found

    def drawn(
        self, made: Mapping[str, Prediction], count: int, ranks: Floats | None = None
    ) -> Floats:
        """Each cell's draws are its quantiles at evenly spaced levels, in the order of its ranks.

        Those are the ranks of the model's own paths, if it has them, or else the usual `ranks`. A
        target that was not `made` is NaN, as are the draws of one without bands.
        """
        own = [one.paths for one in map(made.get, self.each) if one and one.paths is not None]
        if len(own) == len(self.each) and len(set(map(len, own))) == 1:
            ranks = np.hstack(own)[np.arange(count) % len(own[0])]
        elif ranks is None:
            ranks = self._ranks(count)
        order = np.argsort(ranks, axis=0, kind="stable")
        paths = np.full((count + 1, order.shape[1]), np.nan)
        for name, one in made.items():
            cells = self.cells[name]
            assert one.quantiles is not None
            ordered = [np.interp(even_scores(count), _SCORES, _knots(q)) for q in one.quantiles]
            draws = bounded(np.transpose(ordered), one.bounds)
            np.put_along_axis(paths[1:, cells], order[:, cells], draws, axis=0)
            paths[0, cells] = one.values
        return paths

    def _ranks(self, count: int) -> Floats:
        return self._usual_ranks if count == PATHS and len(self.each) > 1 else self._tied(count)

    @cached_property
    def _usual_ranks(self) -> Floats:
        return self._tied(PATHS)

    def _tied(self, count: int) -> Floats:
        """The network ties each target's periods together, and the spillovers tie the targets."""
        targets = list(self.each.values())
        if len(targets) == 1:
            return _templates(targets, count)[0]
        rng = np.random.default_rng(targets[0].request.seed)
        shocks, scores = rng.standard_normal((self.responses.shape[1], count)), []
        for name, template in zip(self.each, _templates(targets, PATHS), strict=True):
            axes, sizes = np.linalg.qr(self.responses[self.cells[name]].T)
            surprises = (axes * np.where(np.diag(sizes) < 0, -1, 1)).T @ shocks
            own = even_scores(PATHS)[template.argsort(axis=0).argsort(axis=0)]
            steadied = own.T @ own / PATHS + 1e-9 * np.eye(own.shape[1])
            scores.append(np.linalg.cholesky(steadied) @ surprises)
        return np.vstack(scores).T


@dataclass(frozen=True, eq=False)
class Outlook:
    """One source's forecasts of an entity's targets: their `predictions`, and their paths.

    Paths are drawn when they are asked for, so that a large panel does not hold them.
    """

    targets: Targets
    predictions: Mapping[str, Prediction]
    #: For an outlook that follows from another: the paths for a number of draws.
    _paths: Callable[[int], Floats] | None = field(default=None, repr=False)

    @property
    def centre(self) -> Floats:
        return np.concatenate(
            [
                self.predictions[name].values
                if name in self.predictions
                else np.full(target.request.steps, np.nan)
                for name, target in self.targets.each.items()
            ]
        )

    def paths(self, count: int = PATHS) -> Floats:
        return self._paths(count) if self._paths else self.targets.drawn(self.predictions, count)

    def adjusted(self, change: Callable[[Floats], Floats], bounds: Floats) -> "Outlook":
        """With its paths changed, and its predictions read from them. `bounds` are `[2, cell]`."""
        paths = cache(lambda count: change(self.paths(count)))
        made, predictions = paths(PATHS), {}
        for name, cells in self.targets.cells.items():
            spread, limits = bands_of(made[:, cells]), bounds[:, cells.start]
            if own := self.predictions.get(name):
                predictions[name] = altered(
                    own, values=made[0, cells], quantiles=spread, bounds=limits
                )
        return Outlook(self.targets, predictions, paths)


def paths_of_each(outlooks: Sequence[Outlook]) -> Iterator[Callable[[], Floats]]:
    """Each outlook's `paths`, to call in turn. The network runs on several entities at once."""
    steps = (target.request.steps for one in outlooks for target in one.targets.each.values())
    size = max(_CELLS_AT_ONCE // max(steps, default=1), 1)

    @lru_cache(maxsize=1)
    def templates(first: int) -> list[Floats]:
        some = outlooks[first : first + size]
        return _templates([next(iter(one.targets.each.values())) for one in some], PATHS)

    def paths(place: int) -> Floats:
        one, within = outlooks[place], place % size
        if one._paths or len(one.targets.each) > 1:
            return one.paths()
        return one.targets.drawn(one.predictions, PATHS, templates(place - within)[within])

    return (cache(partial(paths, place)) for place in range(len(outlooks)))


def placed(steps: int, values: Floats, bands: Floats | None, at: Ints | None = None) -> Prediction:
    """Values and any bands for the steps `at`, by default the first; NaN for the other steps."""
    numbers = np.full((steps, 1 + len(quantiles.LEVELS)), np.nan)
    at = np.arange(1, len(values) + 1) if at is None else at
    asked = (at >= 1) & (at <= steps)
    numbers[at[asked] - 1, 0] = values[asked]
    if bands is not None:
        numbers[at[asked] - 1, 1:] = bands[asked]
    return Prediction(numbers[:, 0], numbers[:, 1:])


def placed_rows(steps: int, rows: pd.DataFrame) -> Prediction:
    """From rows of a table of forecasts."""
    bands = rows.reindex(columns=quantiles.COLUMNS).to_numpy(float)
    return placed(steps, rows["value"].to_numpy(), bands, rows["steps"].to_numpy(int))


def bands_of(paths: Floats) -> Floats:
    """`[column, level]`: the quantiles of the draws, which follow the central path."""
    if len(paths) == 1:
        return np.full((paths.shape[1], len(quantiles.LEVELS)), np.nan)
    return np.quantile(paths[1:], quantiles.LEVELS, axis=0, method="hazen").T


def chance_below(line: float, known: Floats, bounds: Floats | None = None) -> float:
    """From the distribution that paths are drawn from. Mass at the line is not below it."""
    if np.isnan(known).any():
        return np.nan
    knots = _knots(known)
    place = int(np.searchsorted(knots, line))
    if place == 0 or (bounds is not None and line <= bounds[0]):
        return 0.0
    if place == len(knots):
        return 1.0
    around = slice(place - 1, place + 1)
    return _NORMAL.cdf(float(np.interp(line, knots[around], _SCORES[around])))


def _knots(known: Floats) -> Floats:
    """The quantiles at `_SCORES`: each tail goes on as it began."""
    reach = (_SCORES[-1] - _SCORES[-2]) / (_SCORES[-2] - _SCORES[-3])
    low, high = known[[0, -1]] + reach * (known[[0, -1]] - known[[1, -2]])
    return np.array([low, *known, high])


def _templates(targets: Sequence[Target], count: int) -> list[Floats]:
    """`[path, step]`, whose ranks tie the steps together: the network's paths, or else noise."""
    snapshots = [Snapshot(0, "", {request.target: series}) for request, series in targets]
    with np.errstate(all="ignore"):
        drawn = Network().paths_of_each(snapshots, [one.request for one in targets], count)
        return [
            np.random.default_rng(request.seed).standard_normal((request.steps, count)).T
            if isinstance(levels, FitError)
            else series.continued_in(request.transform, levels, Transform.LEVEL)
            for (request, series), levels in zip(targets, drawn, strict=True)
        ]

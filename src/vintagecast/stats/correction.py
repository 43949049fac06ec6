"""The part of a forecaster's errors that could be foreseen.

One fit serves all entities, rounds and horizons. Every weight is a smooth function of the lead.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vintagecast.stats.arguments import Array
from vintagecast.stats.outliers import median
from vintagecast.stats.persistent_bias import common_drift, independent_errors, odds_of_one_side
from vintagecast.stats.ridge import ridge_path_from_products

Ints = NDArray[np.int64]

FEWEST_PEERS = 5
#: In a measure of their size, one error counts for at most this many typical ones.
LARGEST_ERROR = 6
_KNOTS, _FOLDS = 3, 8
_PENALTIES = np.geomspace(100, 0.003, 15)
#: Errors beyond three robust standard deviations lose weight (Huber).
_HUBER = 3 * 1.4826
#: An entity's correction is phased in until this many of its outturns are known.
_SETTLED = 10
#: In a t statistic, one period's news counts for at most this many average ones.
_LARGEST_NEWS = 3
#: The errors' size may grow as (1 - exp(-lead / time)) ** power.
_TIMES, _POWERS = np.reshape(
    np.meshgrid([0.25, 0.5, 1, 2, 4, 8, 32], [0, 0.1, 0.25, 0.5, 0.75, 1]), (2, -1, 1)
)


class _Hurdle(NamedTuple):
    """Of an estimate, the share 1 - (`height` / t^2) ** `power` is used, or none."""

    height: float
    power: float

    def share(self, evidence: Array | float) -> Array:
        return 1 - (self.height / np.maximum(evidence, self.height)) ** self.power

    def lowered(self, by: float) -> "_Hurdle":
        return self._replace(height=self.height * (1 - by))


#: A panel's bias is partly each entity's own, so less of it is removed than of one series'.
_BIAS, _OWN_BIAS = _Hurdle(2.5, 1), _Hurdle(3.5, 1)
#: For the odds that one series' errors keep to one side, in place of t^2.
_SIGNS = _Hurdle(2, 2)
#: With fewer periods than this, one series' evidence is discounted, as a false find costs more.
_GROWN = 15
#: Where all of a forecaster's series drift, the hurdles for each are lower by this share.
_EASED = 0.5
#: Signals are judged out of sample, where the ridge's penalty leaves their slope above one.
_SIGNALS, _LARGEST_TRUST = _Hurdle(3, 2), 1.5


@dataclass(frozen=True, eq=False)
class Errors:
    """Past errors in order of entity, period and origin.

    `lead`, in periods and positive, and `volatility` run on over the new forecasts.
    """

    values: Array
    entity: Ints
    period: Ints
    horizon: Ints
    steps: Array
    lead: Array
    volatility: Array

    @cached_property
    def revised(self) -> NDArray[np.bool_]:
        """Whether the next row is a later forecast of the same target."""
        return np.append((np.diff(self.entity) == 0) & (np.diff(self.period) == 0), False)

    @cached_property
    def is_narrow(self) -> bool:
        return int(np.count_nonzero(np.diff(self.entity))) + 1 < FEWEST_PEERS

    def growth(self, errors: Array, rows: NDArray[np.bool_] | slice) -> Array:
        """Each row's typical error at unit volatility: the likeliest curve for some past rows."""
        n, tenths = len(self.values), np.rint(10 * self.lead).astype(int)
        sizes = (np.abs(errors) / self.volatility[:n])[rows]
        sizes = np.minimum(sizes, LARGEST_ERROR * median(sizes) or np.inf)
        leads = np.flatnonzero(np.bincount(tenths))
        cell = np.searchsorted(leads, tenths)
        counts, totals = (np.bincount(cell[:n][rows], one, len(leads)) for one in (None, sizes))
        curves = (1 - np.exp(-(leads / 10 + 0.25) / _TIMES)) ** _POWERS
        means = np.maximum((totals / curves).sum(axis=1) / len(sizes), 1e-100)
        best = (np.log(curves) @ counts + len(sizes) * np.log(means)).argmin()
        return (means[best] * curves[best])[cell]


class Correction(NamedTuple):
    """`change` is for all rows, the signals' part held out in past ones. The rest is for new rows:
    the bias removed, the share of the ridge's correction trusted, and `weights[row, signal]`."""

    change: Array
    bias: Array
    trust: Array
    weights: Array


class Habits(NamedTuple):
    """What tells of a bias where there are no peers.

    For each row, `fall` is how far the forecast lies below the start of its path, and `below_mean`
    how far below the mean of recent outturns. `revisions[series, year]` are of all the
    forecaster's series.
    """

    fall: Array
    below_mean: Array
    revisions: Array


def correction(
    errors: Errors, signals: Array, group: Ints, entity: Ints, habits: Habits | None = None
) -> Correction:
    """First each group's bias, then a ridge on the signals, with a further weight in each group.

    `signals`, `group` and `entity` run on over the new forecasts. `habits` stand in for peers.
    """
    n, scale = len(errors.values), errors.growth(errors.values, slice(None))
    distance = np.abs(errors.values) / scale[:n]
    reach = _HUBER * median(distance) or np.inf
    emphasis = 1 / np.maximum(distance / reach, 1) / scale[:n] ** 2
    root = np.sqrt(np.clip(errors.lead, errors.lead[:n].min(), errors.lead[:n].max()))
    place = (_KNOTS - 1) * (root - root.min()) / max(np.ptp(root), 1)
    knots = np.maximum(1 - np.abs(place - np.arange(_KNOTS)[:, None]), 0)
    judge = _Judge(errors, emphasis, knots, group)

    shape = root * scale * errors.volatility
    slope, evidence = judge.slopes(shape, errors.values)
    outturns = np.bincount(errors.entity[~errors.revised], minlength=entity.max() + 1)[entity]
    settled = np.minimum(outturns / _SETTLED, 1) ** 2
    if habits is None:
        bias = shape * judge.by_row(slope * _BIAS.share(evidence))
    else:
        ease = _EASED * common_drift(habits.revisions, _OWN_BIAS.height)
        grown = min(len(np.unique(errors.period)) / _GROWN, 1)
        evidence = grown**0.5 * judge.as_likelihood_ratio(evidence)
        tested = shape * judge.by_row(slope * _OWN_BIAS.lowered(ease).share(evidence))
        plain = _plain_bias(errors, shape * judge.by_row(slope), habits, _SIGNS.lowered(ease))
        bias = np.where(grown**3 * np.abs(plain) > np.abs(tested), grown**3 * plain, tested)
    # A signal that has hardly moved has a huge weight, so it counts for no more than it has been.
    left, furthest = errors.values - bias[:n], np.abs(signals[:n]).max(axis=0)
    x = np.clip(signals, -furthest, furthest).T
    if group.max():
        x = np.vstack([x, *(x * (group == one) for one in range(group.max() + 1))])
    size = np.sqrt(x[:, :n] ** 2 @ scale[:n] ** -2.0 / n)
    size[size == 0] = np.inf
    fitted, slopes = _ridge(errors, left, x / size[:, None], knots, np.sqrt(emphasis), scale)
    slope, evidence = judge.slopes(fitted, left)
    trust = settled * judge.by_row(np.clip(slope, 0, _LARGEST_TRUST) * _SIGNALS.share(evidence))
    weights = trust[n:, None] * (knots[:, n:].T @ slopes) / size
    return Correction(settled * bias + trust * fitted, (settled * bias)[n:], trust[n:], weights)


def _plain_bias(errors: Errors, bias: Array, habits: Habits, hurdle: _Hurdle) -> Array:
    """The `bias` of a forecaster who keeps expecting a change that falls short.

    Signs are evidence that no crisis can swamp, but they cannot tell a mean from a median. So this
    moves a forecast only towards both its path's start and the recent mean, and passes neither.
    """
    n = len(errors.values)
    lead, fall = errors.lead[:n], habits.fall[:n]
    weights = lead * (fall != 0)
    if not weights.any():
        return np.zeros(len(bias))
    side = np.sign(weights @ np.sign(errors.values))
    one_sided = weights @ (side * errors.values > 0) / weights.sum()
    odds = odds_of_one_side(one_sided, independent_errors(errors.period, lead, weights))
    habitual = max(side * fall.sum() / np.abs(fall).sum(), 0) ** 4
    room = np.fmin(side * habits.fall, side * habits.below_mean)
    return side * np.maximum(np.minimum(side * bias * habitual * hurdle.share(odds), room), 0)


def _ridge(
    errors: Errors, y: Array, x: Array, knots: Array, root_emphasis: Array, scale: Array
) -> tuple[Array, Array]:
    """Fitted values, held out by blocks of target periods, and `slopes[knot, signal]`."""
    n, rank = len(y), _ranks(errors.period)
    count = min(rank.max() + 1, _FOLDS)
    fold = rank * count // (rank.max() + 1)
    rows = [np.flatnonzero(fold == one) for one in range(count)]
    parts = [(knots.take(at, axis=1), x.take(at, axis=1)) for at in rows]
    blocks = np.empty((count, _KNOTS * len(x) + 1, _KNOTS * len(x) + 1))
    for block, at, (shares, values) in zip(blocks, rows, parts, strict=True):
        table, weights = np.empty((len(block), len(at))), root_emphasis[at]
        np.multiply((shares * weights)[:, None], values, table[:-1].reshape(_KNOTS, len(x), -1))
        table[-1] = y[at] * weights
        block[:] = table @ table.T
    blocks /= ((root_emphasis * scale[:n]) ** 2).sum()

    # Without peers, a block's neighbours share its shocks, so they are held out with it.
    apart = np.abs(np.arange(count)[:, None] - np.arange(count)) > errors.is_narrow
    products = np.tensordot(np.vstack([apart, np.ones(count)]), blocks, 1)
    # The least penalty is that of a prior under which half of the error can be foreseen.
    independent = (~errors.revised).sum() / max(errors.lead[:n].mean(), 1)
    least = _KNOTS * np.count_nonzero(x.any(axis=1)) / independent
    paths = ridge_path_from_products(products, np.maximum(_PENALTIES, least))
    held_out = paths[:-1] * (2 * blocks[:, None, :-1, -1] - paths[:-1] @ blocks[:, :-1, :-1])
    slopes = paths[:, held_out.sum(axis=(0, 2)).argmax()].reshape(count + 1, _KNOTS, -1)
    fitted = np.empty(x.shape[1])
    parts.append((knots[:, n:], x[:, n:]))
    rows.append(np.arange(n, len(fitted)))
    for at, (shares, values), own in zip(rows, parts, slopes, strict=True):
        fitted[at] = (shares * (own @ values)).sum(axis=0)
    return fitted, slopes[-1]


def _ranks(periods: Ints) -> Ints:
    since = periods - periods.min()
    return (np.cumsum(np.bincount(since) > 0) - 1)[since]


class _Judge:
    """Says how far past errors bear a proposed correction out, in each group and near each knot.

    An error is the sum of the later revisions and the last forecast's error. Errors overlap, but a
    rational forecaster's news does not, so the t statistic adds up news by the period it came in.
    """

    def __init__(self, errors: Errors, emphasis: Array, knots: Array, group: Ints) -> None:
        n, revised = len(emphasis), errors.revised
        self._revised, self._knots, self._group = revised, knots, group
        self._weights = knots[:, :n] * emphasis
        self._start = np.maximum.accumulate(np.where(np.roll(revised, 1), 0, np.arange(n)))
        made = _ranks(errors.period - errors.horizon)
        self._cell, self._shape = group[:n] * (made.max() + 1) + made, (group.max() + 1, -1)
        self._cells = (group.max() + 1) * (made.max() + 1)
        spans = np.where(revised, -np.diff(errors.lead[: n + 1]), errors.steps)
        self._overlap, self._periods = max(spans.mean(), 1), made.max() + 1

    def slopes(self, proposed: Array, errors: Array) -> tuple[Array, Array]:
        """`[knot, group]`: the errors' slope on `proposed`, and its squared t."""
        weights = self._weights * proposed[: len(errors)]
        stakes = np.cumsum(weights, axis=1)
        stakes -= (stakes - weights).take(self._start, axis=1)
        news = errors - self._revised * np.roll(errors, -1)
        sums = np.array(
            [
                np.bincount(self._cell, one, self._cells).reshape(self._shape)
                for one in (*stakes * news, *weights * proposed[: len(errors)])
            ]
        )
        scores, squares = sums[:_KNOTS], sums[_KNOTS:].sum(axis=2)  # knot, group, period
        slopes = scores.sum(axis=2) / np.where(squares > 0, squares, np.inf)
        limit = _LARGEST_NEWS * np.abs(scores).mean(axis=2, keepdims=True)
        scores = np.clip(scores, -limit, limit)
        variance, found = self._overlap * (scores**2).sum(axis=2), scores.sum(axis=2)
        return slopes, found**2 / np.where(found * slopes > 0, variance, np.inf)

    def as_likelihood_ratio(self, squared_t: Array) -> Array:
        """However plain a bias, a t^2 about zero stays below its count of terms. This need not."""
        count = max(self._periods / self._overlap, 2)
        return (1.5 - count) * np.log(np.maximum(1 - squared_t / count, 1e-9))

    def by_row(self, values: Array) -> Array:
        """From `values[knot, group]`."""
        return (values.take(self._group, axis=1) * self._knots).sum(axis=0)

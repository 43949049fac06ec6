"""The network's joint distribution of the future of many series, and paths drawn from it."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from vintagecast.data.arrays import Floats, stacked
from vintagecast.models.network.inputs import CONTEXT, STEPS, encode
from vintagecast.models.network.layers import (
    LEVELS,
    SCORES,
    Weights,
    expected_score,
    forward,
    log_deviation,
)

#: Weights are stored as 16-bit multiples of this, so they lie between -4 and 4.
WEIGHT_UNIT = 2.0**-13
_ACTIVATION_UNIT, _LARGEST_ACTIVATION = 2.0**-18, 2.0**9
_ROWS_AT_ONCE = 256
#: The copula is trained with Student's t(10), whose standard deviation is this times its scale.
_TAIL_ALLOWANCE = 1.25**0.5
_MEDIAN = LEVELS.index(0.5)


@dataclass(frozen=True, eq=False)
class Distribution:
    """Each step's quantiles, and a Gaussian copula that ties the steps together.

    `knots[series, step, level]` are the quantiles at `layers.LEVELS`, in logs where the series is
    `logged`. Between and beyond them, a quantile is linear in its normal score.
    """

    knots: Floats
    logged: NDArray[np.bool_]
    dependence: Floats

    def quantiles(self, levels: Sequence[float]) -> Floats:
        """`[series, step, level]`, in the series' own units."""
        return self._at(np.array([NormalDist().inv_cdf(level) for level in levels]))

    def loadings(self) -> Floats:
        """`[series, step, shock]`: the lower Cholesky factor of the copula's correlations."""
        count, steps = self.knots.shape[:2]
        rows = np.zeros((count, STEPS + steps, steps))
        for step in range(steps):
            terms, before = self.dependence[:, :, step, None], rows[:, : STEPS + step]
            row = expected_score(
                terms, before.swapaxes(0, 1)[::-1], before.sum(axis=1) / max(step, 1)
            )
            row[:, step] = _TAIL_ALLOWANCE * np.exp(log_deviation(terms))[:, 0]
            rows[:, STEPS + step] = row / np.sqrt(np.cumsum(row * row, axis=1)[:, -1:])
        return rows[:, STEPS:]

    def correlations(self, lag: int) -> Floats:
        """`[series, step]`: of each step's normal score with that so many steps before."""
        found = np.zeros(self.knots.shape[:2])
        if lag < self.knots.shape[1]:
            loadings = self.loadings()
            found[:, lag:] = np.cumsum(loadings[:, lag:] * loadings[:, :-lag], axis=2)[..., -1]
        return found

    def paths(self, count: int, seed: int = 0) -> Floats:
        """`[series, path, step]`. A series' paths depend on no other series, nor on later steps.

        The paths' values at each step are that step's quantiles at evenly spaced levels, so their
        order statistics agree with `quantiles`, and only the way they are joined is random.
        """
        loadings = np.round(self.loadings() / WEIGHT_UNIT) * WEIGHT_UNIT
        shocks = np.random.default_rng(seed).standard_normal((loadings.shape[1], count))
        order = np.argsort(_exact_product(shocks.T, loadings.swapaxes(1, 2)), axis=1, kind="stable")
        paths = np.empty(order.shape)
        np.put_along_axis(paths, order, self._at(even_scores(count)).swapaxes(1, 2), axis=1)
        return paths

    def _at(self, scores: Floats) -> Floats:
        below = (np.searchsorted(SCORES, scores, "right") - 1).clip(0, len(SCORES) - 2)
        share = (scores - SCORES[below]) / np.diff(SCORES)[below]
        values = self.knots[..., below] + share * np.diff(self.knots)[..., below]
        values[self.logged] = np.exp(values[self.logged].clip(max=700))
        return values


def predictive(
    histories: Sequence[Floats], per_year: int, steps: int, members: Sequence[Weights] = ()
) -> Distribution:
    """For series of one frequency, each with its last value known and one more before it."""
    past = stacked(histories, CONTEXT)
    blocks = [
        _ahead(past[first : first + _ROWS_AT_ONCE], per_year, steps, members or _shipped())
        for first in range(0, len(past), _ROWS_AT_ONCE)
    ]
    return Distribution(*map(np.concatenate, zip(*blocks, strict=True)))


def _ahead(
    past: Floats, per_year: int, steps: int, members: Sequence[Weights]
) -> tuple[Floats, NDArray[np.bool_], Floats]:
    seen = encode(past, per_year)
    surprises, dependence = forward(members, seen.features, seen.shapes, np, _exact_product)
    knots = seen.centre[..., None] + seen.scale[..., None] * surprises.swapaxes(1, 2)
    knots = _extended(knots, steps) if steps > STEPS else knots[:, :steps]
    return knots, seen.logged, dependence[..., np.minimum(np.arange(steps), STEPS - 1)]


def _extended(knots: Floats, steps: int) -> Floats:
    """Beyond the network's reach, the median's last 12 steps repeat, moved on by a damped trend.

    Distances from the median grow as the power of the step that they had reached.
    """
    half, median = STEPS // 2, knots[..., _MEDIAN]
    moves = median[:, half:] - median[:, :half]
    ratio = np.divide(
        moves[:, -1], moves[:, half // 2], out=0 * moves[:, -1], where=moves[:, half // 2] != 0
    )
    damping = ratio.clip(0, 1)[:, None] ** 2.4
    rounds, places = np.divmod(np.arange(steps - STEPS), half)
    # The damping sets in step by step, so that the path has no jump where a repeat begins.
    ages = np.arange(1, (rounds[-1] + 1) * half + 1).reshape(-1, half) / half
    moved = moves[:, -1:, None] * np.cumsum(damping[..., None] ** ages, axis=1)
    distances = knots - median[..., None]
    earlier, last = (np.ptp(distances[:, step - 1, 2:-2], axis=1) for step in (half, STEPS))
    power = np.log2(np.divide(last, earlier, out=0 * last + 1, where=earlier > 0)).clip(0, 1.5)
    growth = (np.arange(STEPS + 1, steps + 1) / STEPS) ** power[:, None]
    later = (median[:, half + places] + moved[:, rounds, places])[..., None]
    return np.concatenate([knots, later + distances[:, -1:] * growth[..., None]], axis=1)


def _exact_product(activations: Floats, weights: Floats) -> Floats:
    """A matrix product with no rounding error, so that no order of summing can change a bit of it.

    Activations are rounded to 27 bits and weights have 15, which leaves 11 of a double's 53 for the
    sum. A row's result is therefore the same in any batch, on any BLAS, with any number of threads.
    """
    bounded = np.clip(activations, -_LARGEST_ACTIVATION, _LARGEST_ACTIVATION, dtype=float)
    return (np.rint(bounded / _ACTIVATION_UNIT) * _ACTIVATION_UNIT) @ weights


@functools.cache
def even_scores(count: int) -> Floats:
    return np.array([NormalDist().inv_cdf((rank + 0.5) / count) for rank in range(count)])


def load(path: Path) -> list[Weights]:
    """The members in a file of weights."""
    with np.load(path) as stored:
        stacked = {name: stored[name] * WEIGHT_UNIT for name in stored}
    return [dict(zip(stacked, own, strict=True)) for own in zip(*stacked.values(), strict=True)]


@functools.cache
def _shipped() -> list[Weights]:
    return load(Path(__file__).with_name("weights.npz"))

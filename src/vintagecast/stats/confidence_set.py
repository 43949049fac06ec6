"""Hansen, Lunde and Nason's model confidence set, with the range statistic."""

from collections.abc import Mapping
from math import ceil

import numpy as np
from numpy.typing import ArrayLike

from vintagecast.errors import InputError
from vintagecast.stats.comparison import SAME
from vintagecast.stats.result import LEVEL, Array, NotApplicable, TestResult
from vintagecast.stats.sample import Sample, observe_forecasts

MOST_FORECASTS = 50
DRAWS = 1000


def model_confidence_set(
    actual: ArrayLike,
    forecasts: Mapping[str, ArrayLike],
    steps: int = 1,
    *,
    periods: ArrayLike | None = None,
    seed: int = 0,
) -> dict[str, TestResult]:
    """For each forecast, the p-value that it is among the best by squared error (its estimate)."""
    names = sorted(forecasts)
    if not 2 <= len(names) <= MOST_FORECASTS:
        raise InputError(f"Give 2 to {MOST_FORECASTS} forecasts to compare, not {len(names)}.")
    try:
        sample, (outturn, *values) = observe_forecasts(
            actual, *(forecasts[n] for n in names), steps=steps, periods=periods, method="robust"
        )
        sample.require(restrictions=4, fewest=16)
    except NotApplicable as stop:
        return dict.fromkeys(names, stop.result)
    losses = (outturn[:, None] - np.column_stack(values)) ** 2
    block = max(2 * sample.overlap, ceil(sample.length ** (1 / 3)))
    p_values = _eliminate(losses, _bootstrap_errors(losses, sample, block, seed))
    method = f"range statistic, {DRAWS} draws of circular blocks of {block} periods"
    return {
        name: TestResult(
            sample.n,
            method,
            "among the best" if p_value >= LEVEL else "worse than the best",
            estimate=float(loss),
            p_value=float(p_value),
        )
        for name, loss, p_value in zip(names, losses.mean(axis=0), p_values, strict=True)
    }


def _bootstrap_errors(losses: Array, sample: Sample, block: int, seed: int) -> Array:
    """Each draw's mean losses minus the sample's, resampling whole periods."""
    centred = sample.by_period(losses - losses.mean(axis=0))
    sums = np.insert(np.vstack([centred, centred[:block]]).cumsum(axis=0), 0, 0, axis=0)
    generator = np.random.default_rng(seed)
    totals = np.zeros((DRAWS, losses.shape[1]))
    for filled in range(0, sample.length, block):
        starts = generator.integers(sample.length, size=DRAWS)
        totals += sums[starts + min(block, sample.length - filled)] - sums[starts]
    return totals / sample.n


def _eliminate(losses: Array, errors: Array) -> Array:
    """Drop the worst forecast again and again. A p-value is the largest seen by then."""
    means = losses.mean(axis=0)
    draws = errors[:, :, None] - errors[:, None, :]
    apart = np.array([np.abs(losses - one[:, None]).mean(axis=0) for one in losses.T])
    spread = np.sqrt(np.mean(draws**2, axis=0))
    spread[(apart <= 2 * SAME * np.maximum.outer(means, means)) | (spread == 0)] = np.inf
    observed, simulated = np.subtract.outer(means, means) / spread, draws / spread
    p_values, left, largest = np.ones(len(means)), np.arange(len(means)), 0.0
    while len(left) > 1:
        gaps = observed[np.ix_(left, left)].max(axis=1)
        null = simulated[:, left[:, None], left].max(axis=(1, 2))
        largest = max(largest, float(np.mean(null >= gaps.max())))
        worst = gaps.argmax()
        p_values[left[worst]] = largest
        left = np.delete(left, worst)
    return p_values

"""Evidence of a bias that a test of one series' mean error misses: its signs, and other series."""

import numpy as np
from numpy.typing import NDArray

from vintagecast.stats.arguments import Array
from vintagecast.stats.outliers import column_quantiles

#: Under a plain bias, this share of the errors falls on one side.
_ONE_SIDED = 0.9
#: An error owes something to news from this many periods before its lead begins, as data are late.
DATA_LAG = 0.5
#: A year's revision counts for at most this many of the series' median ones.
_LARGEST_REVISION = 2
_FEWEST_YEARS = 5


def independent_errors(period: NDArray[np.int64], lead: Array, weights: Array) -> float:
    """How many independent errors a weighted mean is worth, if each sums the news over its lead."""
    span = lead + DATA_LAG
    ends, rates = np.append(period - span, period), weights / np.sqrt(span)
    order = np.argsort(ends)
    exposure = np.cumsum(np.append(rates, -rates)[order])[:-1]
    return float(weights.sum() ** 2 / (exposure**2 @ np.diff(ends[order])))


def odds_of_one_side(share: float, trials: float) -> float:
    """The likelihood of a `share` of errors on one side under a plain bias, over that without."""
    each = share * np.log(2 * _ONE_SIDED) + (1 - share) * np.log(2 - 2 * _ONE_SIDED)
    return float(np.exp(min(trials * each, 100)))


def common_drift(revisions: Array, hurdle: float) -> float:
    """From 0 to 1, how far the series of `revisions[series, year]` are each revised one way.

    It is James and Stein's factor on their mean squared t. The `hurdle` for one series falls
    towards one with the number of independent series, so copies of a series add nothing.
    """
    held = np.isfinite(revisions) & (revisions != 0)
    revisions = np.where(held, revisions, np.nan)[held.sum(axis=1) >= _FEWEST_YEARS]
    if len(revisions) < 2:
        return 0.0
    limit = _LARGEST_REVISION * column_quantiles(np.abs(revisions).T, (0.5,)).T
    scores = np.nan_to_num(np.clip(revisions, -limit, limit))
    scores /= np.linalg.norm(scores, axis=1, keepdims=True)
    count, years = len(scores), np.count_nonzero(scores.any(axis=0))
    # Unrelated series have a squared correlation of one over the years, by chance.
    alike = (((scores.T @ scores) ** 2).sum() - count**2 / years) / (1 - 1 / years)
    needed = 1 + (hurdle - 1) * np.sqrt(max(alike, count)) / count
    return float(1 - needed / max((scores.sum(axis=1) ** 2).mean(), needed))

"""Bands for the part of a forecaster's errors that a correction leaves."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from vintagecast.stats.arguments import Array
from vintagecast.stats.correction import LARGEST_ERROR, Errors
from vintagecast.stats.outliers import column_quantiles, median
from vintagecast.stats.persistent_bias import DATA_LAG, independent_errors

#: One series' errors are taken for Student's t with these degrees of freedom, and mean size.
_TAILS, _MEAN_SIZE = 6, 0.9186
#: A random walk's growth of errors with the lead counts for as much as this many errors.
_RANDOM_WALK = 2
#: The lead at which a panel's volatility has half its power.
_FADING = 8


def band_offsets(errors: Errors, change: Array, periods: int, levels: tuple[float, ...]) -> Array:
    """`[new row, level]`, symmetric, from what the last `periods` left uncorrected.

    They are in units of volatility, which fades with the lead, times a curve that grows with it.
    """
    power = 2 / (1 + errors.lead) if errors.is_narrow else 1 / (1 + errors.lead / _FADING)
    errors = replace(errors, volatility=errors.volatility**power)
    left = errors.values - change[: len(errors.values)]
    recent = errors.period > errors.period.max() - periods
    return (_of_few if errors.is_narrow else _of_many)(errors, left, recent, np.array(levels))


def _of_many(errors: Errors, left: Array, recent: NDArray[np.bool_], levels: Array) -> Array:
    """The errors' own quantiles."""
    n, sides = len(left), 2 * levels - 1
    scale = errors.growth(left, recent) * errors.volatility
    # Of m targets' errors, the one of rank p (m + 1) exceeds a share p of new ones.
    shares = np.append(np.abs(sides), 0.8) * (1 + 1 / (recent & ~errors.revised).sum())
    widths = column_quantiles(np.abs(left / scale[:n])[recent], tuple(np.minimum(shares, 1)))
    # Even a Cauchy's 90% band is only twice its 80% band. Beyond that, one crisis has set it.
    return scale[n:, None] * np.sign(sides) * np.minimum(widths[:-1], 2 * widths[-1])


def _of_few(errors: Errors, left: Array, recent: NDArray[np.bool_], levels: Array) -> Array:
    """Student's t, with fatter tails at leads that have had few errors without overlap."""
    from scipy.special import stdtrit

    n, span, period = len(left), errors.lead + DATA_LAG, errors.period[recent]
    count = independent_errors(period, errors.lead[:n][recent], np.ones(len(period)))
    pull = _RANDOM_WALK / (_RANDOM_WALK + count)
    scale = errors.growth(left, recent) ** (1 - pull) * span ** (pull / 2) * errors.volatility
    sizes = np.abs(left / scale[:n])[recent]
    size = np.minimum(sizes, LARGEST_ERROR * median(sizes) or np.inf).mean() / _MEAN_SIZE
    apart = np.maximum(len(np.unique(period)) / np.maximum(span[n:], 1), 1)
    freedom = 1 / (1 / _TAILS + 1 / (2 * apart))
    return size * scale[n:, None] * stdtrit(freedom[:, None], levels)

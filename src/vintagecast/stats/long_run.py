"""The variance of a sum of serially correlated scores.

Scores have the shape (..., time, moments) and mean zero. Leading axes are separate samples.
"""

import numpy as np

from vintagecast.stats.result import Array


def cosine_variance(scores: Array, terms: int, first: int = 1) -> Array:
    """The mean square of the `terms` slowest cosine transforms from `first`; never negative."""
    length = scores.shape[-2]
    spectrum = np.fft.rfft(scores, 2 * length, axis=-2)[..., first : first + terms, :]
    shift = np.exp(-0.5j * np.pi * np.arange(first, first + terms) / length)
    cosines = (spectrum * shift[:, None]).real
    return 2 / terms * cosines.mT @ cosines


def autocovariance_sum(scores: Array, lags: int, bartlett: bool) -> Array:
    """Autocovariances to `lags`, with Newey and West's weights or unweighted."""
    total = scores.mT @ scores
    for lag in range(1, min(lags, scores.shape[-2] - 1) + 1):
        product = scores[..., lag:, :].mT @ scores[..., :-lag, :]
        total = total + (1 - bartlett * lag / (lags + 1)) * (product + product.mT)
    return total


def cluster_sums(scores: Array, index: Array) -> Array:
    """Rows of a matrix summed by their cluster's number."""
    return np.column_stack([np.bincount(index, column) for column in scores.T])

"""Scores for forecasts given as quantiles: `quantiles[row, level]`, with `levels` ascending."""

from math import pi, sqrt

import numpy as np
from numpy.typing import ArrayLike

from vintagecast.errors import InputError
from vintagecast.stats.arguments import Array, paired
from vintagecast.stats.long_run_variance import Method, observe
from vintagecast.stats.significance import LEVEL, Finding, TestResult, explained, with_interval

#: Quantiles describe a distribution if there are so many, and they reach both quartiles.
_FEWEST = 3
#: Normal deviates beyond this hold no probability that a float can show.
_FAR = 40.0


def pinball(actual: ArrayLike, quantiles: ArrayLike, levels: ArrayLike) -> Array:
    """The loss of each row at each level."""
    outturn, values, at = _checked(actual, quantiles, levels)
    errors = outturn[:, None] - values
    return errors * (at - (errors < 0))


def crps(actual: ArrayLike, quantiles: ArrayLike, levels: ArrayLike) -> Array:
    """Each row's continuous ranked probability score.

    The quantiles are joined by straight lines on normal probability paper, and the outer lines go
    on into the tails. So any quantiles of one normal distribution give its exact score. It is NaN
    unless there are three, reaching both quartiles.
    """
    from scipy.special import ndtr, ndtri

    outturn, values, at = _checked(actual, quantiles, levels)
    if len(at) < _FEWEST or at[0] > 0.25 or at[-1] < 0.75:
        return np.full(len(outturn), np.nan)
    # On each line, a quantile exceeds the outturn by `offset + slope * z` at the deviate z.
    knots = ndtri(at)
    slope = np.diff(values, axis=1) / np.diff(knots)
    offset = values[:, :-1] - slope * knots[:-1] - outturn[:, None]
    ends = np.concatenate([[-_FAR], knots[1:-1], [_FAR]])
    crossing = np.divide(-offset, slope, out=-_FAR * np.sign(offset), where=slope > 0)
    crossing = crossing.clip(ends[:-1], ends[1:])

    def density(z: Array) -> Array:
        return np.exp(-(z**2) / 2) / sqrt(2 * pi)

    # Twice the pinball loss, integrated over all levels.
    above = offset * (ndtr(ends[1:]) - ndtr(crossing))
    above += slope * (density(crossing) - density(ends[1:]))
    moment = ndtr(sqrt(2) * ends) / (2 * sqrt(pi)) - ndtr(ends) * density(ends)
    return 2 * (above.sum(axis=1) - offset @ np.diff(ndtr(ends) ** 2) / 2 - slope @ np.diff(moment))


def pit(actual: ArrayLike, quantiles: ArrayLike, levels: ArrayLike) -> Array:
    """Each outturn's probability integral transform.

    It is linear between quantiles, and the middle of the tail beyond the outermost.
    """
    outturn, values, at = _checked(actual, quantiles, levels)
    widths = np.diff(values, axis=1)
    beyond = outturn[:, None] - values[:, :-1]
    passed = np.divide(beyond, widths, out=(np.sign(beyond) + 1) / 2, where=widths > 0)
    inside = at[0] + passed.clip(0, 1) @ np.diff(at)
    tails = [outturn < values[:, 0], outturn > values[:, -1]]
    return np.select(tails, [at[0] / 2, (1 + at[-1]) / 2], inside)


@explained
def coverage(
    actual: ArrayLike,
    lower: ArrayLike,
    upper: ArrayLike,
    nominal: float,
    steps: int = 1,
    *,
    method: Method = "robust",
    periods: ArrayLike | None = None,
) -> TestResult:
    """Test that a band holds the `nominal` share of outturns. The estimate is the share held."""
    from scipy.special import betainc, betaincinv, ndtri, stdtrit

    if not 0 < nominal < 1:
        raise InputError(f"nominal cannot be {nominal}. Give a share, such as 0.9.")
    sample, (outturn, floor, ceiling) = observe(
        actual, lower, upper, steps=steps, periods=periods, method=method
    )
    inside = ((floor <= outturn) & (outturn <= ceiling)).astype(float)
    share = inside.mean() if sample.n else np.nan
    sample.require(share)
    # A few misses cannot show how they cluster, so they are taken to do so at least as a random
    # walk's would. The count is cut further for the uncertainty of its own variance.
    count = sample.n * 2 / (sample.overlap + 1 / sample.overlap)
    if 0 < share < 1 and (variance := sample.variance_of_sum(inside) / sample.n**2) > 0:
        doubt = (ndtri(LEVEL / 2) / stdtrit(sample.dof, LEVEL / 2)) ** 2
        count = min(count, doubt * share * (1 - share) / variance)
    held, missed = count * share + 0.5, count * (1 - share) + 0.5
    tail = float(betainc(held, missed, nominal))
    low, high = map(float, betaincinv(held, missed, [LEVEL / 2, 1 - LEVEL / 2]))
    low, high = min(low, share), max(high, share)
    p_value = 2 * min(tail if share > nominal else 1 - tail, 0.5)
    statistic = float((share - nominal) * sqrt(count / (nominal * (1 - nominal))))
    finding = Finding.of(p_value, statistic)
    words = f"coverage not significantly different from {nominal:.0%}"
    if finding.is_significant:
        words = f"the {nominal:.0%} band is too {'wide' if share > nominal else 'narrow'}"
    how = f"binomial, {count:.1f} effective outturns"
    figures = float(share), statistic, p_value, low, high
    return TestResult(sample.n, how, with_interval(words, low, high), *figures, finding=finding)


def _checked(actual: ArrayLike, quantiles: ArrayLike, levels: ArrayLike) -> list[Array]:
    at = np.atleast_1d(np.asarray(levels, dtype=float))
    if not (np.diff(at, prepend=0, append=1) > 0).all():
        raise InputError(f"Levels must ascend between 0 and 1, but are {at.tolist()}.")
    if hasattr(quantiles, "columns"):
        columns = [quantiles[name] for name in quantiles.columns]  # type: ignore[index]
    else:
        columns = list(np.atleast_2d(np.asarray(quantiles).T))
    if len(columns) != len(at):
        raise InputError(f"Found {len(columns)} columns of quantiles for {len(at)} levels.")
    (outturn, *values), _ = paired(actual, *columns)
    return [outturn, np.column_stack(values), at]

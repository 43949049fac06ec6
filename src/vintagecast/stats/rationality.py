"""Tests of one forecast: could its errors have been foreseen?

`periods` gives each row's target period. Rows of one period (a panel) form one cluster.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from vintagecast.stats.least_squares import LeastSquares, least_squares
from vintagecast.stats.result import LEVEL, Array, NotApplicable, TestResult, explained
from vintagecast.stats.sample import ROUNDING, Method, Sample, observe, observe_forecasts


@explained
def bias(
    actual: ArrayLike,
    forecast: ArrayLike,
    steps: int = 1,
    *,
    method: Method = "robust",
    periods: ArrayLike | None = None,
) -> TestResult:
    """Test that the mean error, actual minus forecast, is zero."""
    sample, (outturn, value) = observe_forecasts(
        actual, forecast, steps=steps, periods=periods, method=method
    )
    return sample.mean(_errors(outturn, value, sample), "the error never varies").judge(
        none="no significant bias", above="biased: too low", below="biased: too high"
    )


@explained
def efficiency(
    actual: ArrayLike,
    forecast: ArrayLike,
    steps: int = 1,
    *,
    method: Method = "robust",
    periods: ArrayLike | None = None,
) -> TestResult:
    """Test jointly that actual = 0 + 1 x forecast + noise (Mincer-Zarnowitz).

    The statistic is an F, and the estimate is the least-squares slope.
    """
    sample, (outturn, value) = observe_forecasts(
        actual, forecast, steps=steps, periods=periods, method=method
    )
    errors = _errors(outturn, value, sample)
    fit = _regress(errors, value, sample, "the forecast")
    slope = 1 + fit.coefficients[1]
    sample.require(slope, restrictions=2)
    if fit.residual_variance <= ROUNDING**2 * np.mean(outturn**2):
        raise NotApplicable("not tested: the forecast explains every error", sample.n, slope)
    covariance = sample.variance(fit.influence)
    if method == "robust":
        moments = orthogonality_moments(errors, value, sample)
        statistic, p_value = joint_test(
            moments.sum(axis=0), sample.variance(moments - moments.mean(axis=0)), sample
        )
    else:
        statistic, p_value = joint_test(fit.coefficients, covariance, sample)
    if np.isnan(p_value):
        raise sample.no_variance(slope)
    low, high = sample.estimate(slope, covariance[1, 1]).interval()
    finding = "inefficient" if p_value < LEVEL else "no significant inefficiency"
    verdict = f"{finding} (slope {slope:.2f}, 95% interval {low:.2f} to {high:.2f})"
    figures = map(float, (slope, statistic, p_value, low, high))
    return TestResult(sample.n, sample.description, verdict, *figures)


@explained
def predictability(
    outcome: ArrayLike,
    predictor: ArrayLike,
    steps: int = 1,
    *,
    method: Method = "robust",
    periods: ArrayLike | None = None,
    names: tuple[str, str] = ("errors", "the predictor"),
) -> TestResult:
    """Test that the slope of `outcome` (errors or revisions) on `predictor` is zero.

    The robust variance is taken under the null, which keeps the size in short samples.
    """
    sample, (y, x) = observe(outcome, predictor, steps=steps, periods=periods, method=method)
    fit = _regress(y, x, sample, names[1])
    slope = fit.coefficients[1]
    sample.require(slope)
    if np.ptp(y) <= ROUNDING * np.abs(y).max():
        raise NotApplicable(f"not tested: {names[0]} never vary", sample.n)
    if method == "robust":
        fit = replace(fit, residuals=y - y.mean())
    scores = fit.influence[:, 1:]
    return sample.estimate(slope, sample.variance(scores - scores.mean())[0, 0]).judge(
        none=f"no significant link to {names[1]}",
        above=f"{names[0]} rise with {names[1]}",
        below=f"{names[0]} fall with {names[1]}",
    )


def orthogonality_moments(errors: Array, forecast: Array, sample: Sample) -> Array:
    """The error, and the error times the forecast's distance from its own mean so far.

    Both have mean zero exactly for an efficient forecast. The whole sample's mean would look
    ahead, and bias the second wherever forecasts are persistent.
    """
    known = np.searchsorted(sample.cluster, sample.cluster, side="right")
    mean_so_far = np.cumsum(forecast, axis=-1)[..., known - 1] / known
    return np.stack([errors, errors * (forecast - mean_so_far)], axis=-1)


def joint_test(estimates: Array, covariance: Array, sample: Sample) -> tuple[Array, Array]:
    """The F statistic and p-value that two estimates are zero; NaN without a proper covariance."""
    from scipy.special import chdtrc, fdtrc

    variances = np.diagonal(covariance, axis1=-2, axis2=-1)
    errors = np.sqrt(np.where(variances > 0, variances, np.nan))
    first, second = np.moveaxis(estimates / errors, -1, 0)
    correlation = covariance[..., 0, 1] / errors.prod(axis=-1)
    free = np.where(correlation**2 < 1 - ROUNDING, 1 - correlation**2, np.nan)
    wald = (first**2 - 2 * correlation * first * second + second**2) / free
    if sample.method != "robust":
        return wald / 2, chdtrc(2, wald)
    statistic = wald / 2 * (sample.dof - 1) / sample.dof
    return statistic, fdtrc(2, sample.dof - 1, statistic)


def _errors(actual: Array, forecast: Array, sample: Sample) -> Array:
    errors = actual - forecast
    if sample.n > 1 and np.ptp(errors) <= ROUNDING * np.abs(actual).max():
        sample.require(errors[0])
        exact = abs(errors[0]) <= ROUNDING * np.abs(actual).max()
        reason = "the forecasts are exact" if exact else f"every error is {errors[0]:.3g}"
        raise NotApplicable(f"not tested: {reason}", sample.n, errors[0])
    return errors


def _regress(y: Array, x: Array, sample: Sample, name: str) -> LeastSquares:
    """Fit on the centred regressor, so that a high level does not pass for collinearity."""
    if sample.n < 3 or np.ptp(x) <= ROUNDING * np.abs(x).max():
        sample.require()
        raise NotApplicable(f"not tested: {name} never varies", sample.n)
    return least_squares(x - x.mean(), y, intercept=True)

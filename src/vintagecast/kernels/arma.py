"""Exact maximum likelihood for a seasonal ARMA process, by the Kalman filter.

`free` holds unconstrained parameters in four blocks, of the sizes in `orders`: AR, MA, seasonal
AR, seasonal MA. Their tanh are partial autocorrelations, so every value is a stationary and
invertible model. The mean and the variance are concentrated out of the likelihood.
"""

import numpy as np

from vintagecast.kernels.compile import Array, exact_kernel

#: The mean is zero, estimated, or integrated out (restricted maximum likelihood).
NO_MEAN, ESTIMATED, RESTRICTED = 0, 1, 2

_LARGEST_FREE = 6.0
_NUDGE = 1e-6


@exact_kernel
def _polynomial(free: Array) -> Array:
    """1, -a1, -a2, ... from partial autocorrelations, by the Durbin-Levinson recursion."""
    result = np.zeros(len(free) + 1)
    result[0] = 1.0
    for order in range(1, len(result)):
        partial = np.tanh(free[order - 1])
        for low in range(order // 2 + 1):
            first, second = result[low], result[order - low]
            result[low], result[order - low] = first - partial * second, second - partial * first
    return result


@exact_kernel
def polynomials(free: Array, orders: Array, season: int) -> Array:
    """Rows phi (from lag 1) and theta (from lag 0), as long as the state and one zero more."""
    p, q, seasonal_p, seasonal_q = orders[0], orders[1], orders[2], orders[3]
    size = max(p + season * seasonal_p, q + season * seasonal_q + 1)
    result = np.zeros((2, size + 1))
    for row in range(2):
        plain_at, seasonal_at = row * p, p + q + row * seasonal_p
        plain = _polynomial(free[plain_at : plain_at + orders[row]])
        seasonal = _polynomial(free[seasonal_at : seasonal_at + orders[row + 2]])
        for i in range(len(plain)):
            for j in range(len(seasonal)):
                result[row, i + season * j] += plain[i] * seasonal[j]
    for lag in range(size):
        result[0, lag] = -result[0, lag + 1]
    result[0, size] = 0.0
    return result


@exact_kernel
def _stationary_covariance(phi: Array, theta: Array) -> Array:
    """The sum of T^k theta theta' T'^k over all k, by doubling the number of terms."""
    size = len(phi)
    power, covariance = np.zeros((size, size)), np.empty((size, size))
    for i in range(size):
        power[i, 0] = phi[i]
        if i:
            power[i - 1, i] = 1.0
        for j in range(size):
            covariance[i, j] = theta[i] * theta[j]
    for _ in range(40):
        added = np.dot(np.dot(power, covariance), power.T)
        total = 0.0
        for i in range(size):
            total += added[i, i]
            for j in range(size):
                covariance[i, j] += added[i, j]
        if total < 1e-9:
            break
        power = np.dot(power, power)
    return covariance


@exact_kernel
def kalman(values: Array, phi: Array, theta: Array) -> tuple[Array, Array, float]:
    """Filter `values` (row 0) and a constant 1 (row 1), skipping NaN.

    Gives their standardised innovations, the predictions of `values`, and the log determinant.
    """
    size = len(phi) - 1
    covariance = _stationary_covariance(phi, theta)
    column, state = np.zeros(size + 1), np.zeros((2, size + 1))
    innovations, predictions = np.zeros((2, len(values))), np.empty(len(values))
    log_determinant, product, settled, scale = 0.0, 1.0, False, 1.0
    for t in range(len(values)):
        seen = not np.isnan(values[t])
        if not (seen and settled):
            variance = covariance[0, 0]
            settled, scale = seen and variance < 1 + 1e-11, 1 / np.sqrt(variance)
            for i in range(size):
                column[i] = covariance[0, i] / variance
            for i in range(size):
                for j in range(i, size):
                    change = -column[i + 1] * column[j + 1]
                    if not seen:
                        change = phi[i] * (phi[j] + column[j + 1]) + phi[j] * column[i + 1]
                    kept = covariance[i + 1, j + 1] + theta[i] * theta[j]
                    covariance[i, j] = kept + variance * change
            product *= variance if seen else 1.0
            if product > 1e100:
                log_determinant, product = log_determinant + np.log(product), 1.0
        predictions[t] = state[0, 0]
        for row in range(2):
            error = (1.0 if row else values[t]) - state[row, 0] if seen else 0.0
            innovations[row, t] = error * scale
            current = state[row, 0] + error
            for i in range(size):
                state[row, i] = phi[i] * current + state[row, i + 1] + column[i + 1] * error
    return innovations, predictions, log_determinant + np.log(product)


@exact_kernel
def _residuals(
    values: Array, free: Array, orders: Array, season: int, mean: int, count: int
) -> Array:
    """Scaled so that the least sum of squares is the greatest likelihood."""
    both = polynomials(free, orders, season)
    innovations, _, log_determinant = kalman(values, both[0], both[1])
    result, ones = innovations[0], innovations[1]
    level = np.dot(result, ones) / np.dot(ones, ones) if mean != NO_MEAN else 0.0
    if mean == RESTRICTED:
        log_determinant += np.log(np.dot(ones, ones))
    scale = np.exp(log_determinant / (2 * count))
    for t in range(len(result)):
        result[t] = (result[t] - level * ones[t]) * scale
    return result


@exact_kernel
def _damped_step(slopes: Array, residuals: Array, damping: float) -> Array:
    """Solve (J J' + damping) step = -J residuals, by elimination: the matrix is definite."""
    matrix, step = np.dot(slopes, slopes.T), np.dot(slopes, residuals)
    for i in range(len(step)):
        matrix[i, i] += damping
    for i in range(len(step)):
        for j in range(len(step)):
            factor = matrix[j, i] / matrix[i, i] if j != i else 0.0
            step[j] -= factor * step[i]
            for k in range(len(step)):
                matrix[j, k] -= factor * matrix[i, k]
    for i in range(len(step)):
        step[i] /= -matrix[i, i]
    return step


@exact_kernel
def maximise(
    values: Array, free: Array, orders: Array, season: int, mean: int, tolerance: float
) -> tuple[float, Array]:
    """Move `free` to a maximum by Levenberg-Marquardt steps.

    Gives the log likelihood and the information matrix.
    """
    count = -1 if mean == RESTRICTED else 0
    for value in values:
        count += not np.isnan(value)
    residuals = _residuals(values, free, orders, season, mean, count)
    squares, damping = np.dot(residuals, residuals), 1e-2
    slopes, trial, moved = np.empty((len(free), len(values))), free.copy(), True
    for _ in range(200 if len(free) else 0):
        for i in range(len(free) if moved else 0):
            trial[i] += _NUDGE
            nudged = _residuals(values, trial, orders, season, mean, count)
            trial[i] = free[i]
            for t in range(len(values)):
                slopes[i, t] = (nudged[t] - residuals[t]) / _NUDGE
        step = _damped_step(slopes, residuals, damping * squares)
        for i in range(len(free)):
            trial[i] = min(max(free[i] + step[i], -_LARGEST_FREE), _LARGEST_FREE)
        tried = _residuals(values, trial, orders, season, mean, count)
        gain = count / 2 * np.log(squares / np.dot(tried, tried))
        moved = gain > 0
        damping = max(damping / 5, 1e-10) if moved else max(damping * 10, 1e-3)
        if moved:
            residuals, squares = tried, np.dot(tried, tried)
            for i in range(len(free)):
                free[i] = trial[i]
        if abs(gain) < tolerance or damping > 1e6:
            break
    log_likelihood = -count / 2 * (np.log(2 * np.pi * squares / count) + 1)
    return log_likelihood, np.dot(slopes, slopes.T) * (count / squares)

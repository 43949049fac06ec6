"""Seasonal ARMA processes: exact maximum likelihood, the choice of orders, and forecasts."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vintagecast.kernels.arma import kalman, maximise, polynomials

Floats = NDArray[np.float64]

HIGHEST_SEARCHED = 3
#: Gains in log likelihood at which a fit stops: while ranking orders, and at the end.
_ROUGH, _TIGHT = 2e-2, 1e-7
#: Starting values of the first AR and MA parameters. A mixed model can have several maxima.
_STARTS = ((0.0, 0.0), (1.5, 1.0), (-1.5, -1.0))


class Orders(NamedTuple):
    p: int = 0
    q: int = 0
    seasonal_p: int = 0
    seasonal_q: int = 0
    season: int = 1
    constant: bool = True

    @property
    def blocks(self) -> NDArray[np.int64]:
        return np.array(self[:4], dtype=np.int64)

    @property
    def parameters(self) -> int:
        """With the mean and the variance."""
        return sum(self[:4]) + self.constant + 1


@dataclass(frozen=True, eq=False)
class Arma:
    """(y - mean) = phi[0] lag(y - mean) + ... + shock + theta[1] lag(shock) + ..."""

    orders: Orders
    phi: Floats
    theta: Floats
    mean: float
    mean_error: float
    sigma: float
    log_likelihood: float

    def forecast(self, values: Floats, steps: int) -> tuple[Floats, Floats, Floats]:
        """Expected values, their slope in the mean, and the standardised past innovations."""
        innovations, state, _ = kalman(values - self.mean, self.phi, self.theta)
        ahead = np.empty((2, steps))
        for step in range(steps):
            ahead[:, step] = state[:, 0]
            state[:, :-1] = state[:, :1] * self.phi[:-1] + state[:, 1:]
        return (
            self.mean + ahead[0],
            1 - ahead[1],
            np.where(np.isnan(values), np.nan, innovations[0]),
        )

    def responses(self, steps: int) -> Floats:
        """The effect of one shock on its own period and the following ones."""
        effects, state = np.empty(steps), self.theta.copy()
        for step in range(steps):
            effects[step] = state[0]
            state[:-1] = state[0] * self.phi[:-1] + state[1:]
        return effects


def fit_arma(values: Floats, orders: Orders) -> Arma:
    """Fit consecutive values, in which NaN marks a gap."""
    tries = []
    for ar, ma in _STARTS if orders.p and orders.q else _STARTS[:1]:
        free = np.zeros(sum(orders[:4]))
        if ar:
            free[0], free[orders.p] = ar, ma
        tries.append((_maximise(values, free, orders, _ROUGH / 10), free))
    return _finished(values, max(tries, key=lambda one: one[0])[1], orders)


def choose_arma(values: Floats, start: Orders, constant_is_free: bool) -> Arma:
    """Step from `start` to the neighbouring orders with the least AICc, until none is better."""
    count = int(np.isfinite(values).sum())
    tried: dict[Orders, tuple[float, Floats]] = {}

    def attempt(orders: Orders, free: Floats) -> None:
        size = orders.parameters
        penalty = 2 * size * count / max(count - size - 1, 1e-9)
        tried[orders] = (penalty - 2 * _maximise(values, free, orders, _ROUGH), free)

    attempt(start, np.zeros(sum(start[:4])))
    best, previous = start, None
    while best != previous:
        for orders in _neighbours(best, constant_is_free):
            if orders not in tried:
                attempt(orders, _resized(tried[best][1], best, orders))
        previous, best = best, min(tried, key=lambda orders: tried[orders][0])
    return _finished(values, tried[best][1], best)


def _neighbours(orders: Orders, constant_is_free: bool) -> list[Orders]:
    moves = ((1, 0), (0, 1), (1, 1), (-1, 0), (0, -1), (-1, -1))
    pairs = ((orders.p + ar, orders.q + ma) for ar, ma in moves)
    found = [
        Orders(p, q, *orders[2:])
        for p, q in pairs
        if 0 <= min(p, q) <= max(p, q) <= HIGHEST_SEARCHED
    ]
    return [*found, orders._replace(constant=not orders.constant)] if constant_is_free else found


def _resized(free: Floats, old: Orders, new: Orders) -> Floats:
    """Parameters of one model as the start for another: cut short, or padded with zeros."""
    values = free.tolist()
    ar, ma, rest = values[: old.p], values[old.p : old.p + old.q], values[old.p + old.q :]
    return np.array([*[*ar, 0][: new.p], *[*ma, 0][: new.q], *rest], dtype=float)


def _maximise(values: Floats, free: Floats, orders: Orders, tolerance: float) -> float:
    return maximise(values, free, orders.blocks, orders.season, orders.constant, tolerance)


def _finished(values: Floats, free: Floats, orders: Orders) -> Arma:
    log_likelihood = _maximise(values, free, orders, _TIGHT)
    phi, theta = polynomials(free, orders.blocks, orders.season)
    (innovations, ones), _, _ = kalman(values, phi, theta)
    mean = innovations @ ones / (ones @ ones) if orders.constant else 0.0
    errors = innovations - mean * ones
    sigma = np.sqrt(errors @ errors / max(np.isfinite(values).sum() - orders.parameters + 1, 1))
    mean_error = sigma / np.sqrt(ones @ ones) if orders.constant else 0.0
    return Arma(orders, phi, theta, mean, mean_error, sigma, log_likelihood)

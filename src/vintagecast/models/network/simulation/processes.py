"""The kinds of series in a simulated economy.

Each gives paths in natural logs, or in a rate's own unit. The numbers are round figures for how
such series behave, and are drawn from wide ranges so that the network must read them off the past.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vintagecast.data.arrays import Floats
from vintagecast.models.network.simulation.draws import (
    Draws,
    autoregression,
    moving_average,
    typical_change,
)


class Climate(NamedTuple):
    """What a series lives through: recessions (0 outside them), and a changing volatility."""

    recession: Floats
    volatility: Floats
    shocks: Floats

    @classmethod
    def of(cls, draw: Draws) -> "Climate":
        luck, recession = draw.flat(), np.zeros((draw.length, draw.count), np.float32)
        begins = draw.uniform(0.06, 0.18) / draw.per_year
        lasts = np.exp(-1 / (draw.per_year * draw.uniform(0.6, 1.3)))
        for period in range(1, draw.length):
            depth = -np.log(np.minimum(luck[period] / begins, 1) + 1e-6) * (luck[period] < begins)
            recession[period] = (
                recession[period - 1] * (luck[period] < lasts * (1 + begins)) + depth
            )
        recession = np.sqrt(recession.clip(0, 9))
        calming = draw.normal(0.012, 0.014) * draw.chance(0.6) / draw.per_year**0.8
        log_volatility = draw.wandering(0.5, 12) * draw.uniform(
            0.05, 0.6
        ) - calming * draw.periods.clip(max=4)
        volatility = np.exp(log_volatility) * (1 + recession * draw.uniform(0, 0.7))
        return cls(recession, volatility, draw.heavy_tailed() * volatility)


def _measured(draw: Draws, climate: Climate, share: float, most: float) -> Floats:
    """Sampling error and other passing noise, for a share of the series."""
    size = draw.log_uniform(0.15, most) * draw.chance(share)
    noise = autoregression(draw.heavy_tailed(), draw.uniform(-0.4, 0.7).clip(0))
    return noise * size * climate.volatility ** np.float32(0.5)


def _downturns(draw: Draws, climate: Climate) -> Floats:
    """The loss of level in recessions, of which some is made good."""
    monthly = 1 - 1 / np.sqrt(draw.per_year)
    falls = autoregression(climate.recession * (1 - 0.8 * monthly), 0.8 * monthly)
    lasting = draw.uniform(0, 1.4).clip(max=1)
    passing = autoregression(falls, draw.persistence(0.7, 4))
    return lasting * np.cumsum(falls, axis=0) + (1 - lasting) * passing


def activity(draw: Draws) -> Floats:
    """Output, spending and employment: trend growth that drifts, recessions and noise."""
    climate, pace = Climate.of(draw), draw.per_year**-0.35
    trend = draw.normal(1, 0.8) * draw.log_uniform(0.3, 2.2) * draw.chance(0.9)
    slowing = np.exp(-draw.normal(0.008, 0.012) * draw.periods / draw.per_year)
    drift = trend * slowing + draw.wandering(1.5, 25) * draw.log_uniform(0.12, 1.2)
    momentum = draw.uniform(-0.15, 0.6) * draw.chance(0.8)
    slow = (
        draw.wandering(0.25, 1.5)
        * draw.log_uniform(0.15, 1.3)
        * draw.chance(0.7 * (draw.per_year > 1))
    )
    level = np.cumsum(drift * pace + slow + autoregression(climate.shocks, momentum), axis=0)
    level -= _downturns(draw, climate) * draw.log_uniform(0.5, 3) * draw.chance(0.75)
    level += _measured(draw, climate, 0.3 + 0.04 * draw.per_year, 1.5 * draw.per_year**0.4)
    return level * (draw.log_uniform(0.012, 0.09) / draw.per_year**0.5 / typical_change(level))


def prices(draw: Draws) -> Floats:
    """Prices and nominal sums: inflation has regimes, and is more variable when it is high."""
    climate, years = Climate.of(draw), draw.periods / draw.per_year
    regime = draw.wandering(3, 30) * draw.uniform(0.1, 0.9)
    regime -= draw.normal(0.022, 0.02) * years.clip(-35, 8)
    bursts = np.abs(draw.jumps(0.05)) * draw.log_uniform(0.4, 2) * draw.chance(0.6)
    bursts = autoregression(bursts, draw.persistence(0.7, 3))
    onset = draw.persistence(0.1, 0.5)
    regime = np.exp((regime + autoregression(bursts * (1 - onset), onset)).clip(-4, 4))
    usual = np.where(draw.chance(0.9), draw.log_uniform(0.015, 0.09), draw.log_uniform(0.08, 0.4))
    spread = regime ** draw.uniform(0.2, 0.9) * draw.log_uniform(0.15, 1.5)
    passing = autoregression(climate.shocks, draw.uniform(-0.15, 0.6)) * draw.per_year**0.35
    passing -= climate.recession * draw.uniform(0, 1.5)
    inflation = usual * (
        regime + spread * (passing * 0.7 + draw.wandering(0.5, 4) * draw.uniform(0, 0.6))
    )
    level = np.cumsum(inflation.clip(-0.8, 8) / draw.per_year, axis=0)
    return level + _measured(draw, climate, 0.25, 1) * typical_change(level)


def runaway(draw: Draws) -> Floats:
    """Prices, money and exchange rates in a great inflation, which builds up and is then stopped.

    The log of inflation climbs to a peak, stays there for a while, and falls back. Most climbs end
    early, and when the origin falls says nothing of how far one will go.
    """
    usual = draw.log_uniform(0.06, 0.5)
    peak = (usual * np.exp(draw.log_uniform(0.3, 6))).clip(max=20)
    climbing = np.log(peak / usual) / draw.log_uniform(0.3, 1.5) / draw.per_year**0.25
    since = draw.periods / draw.per_year + draw.uniform(0, 25 / draw.per_year**0.6)
    climbed = (since / climbing).clip(0, 1) ** draw.log_uniform(0.5, 1.5)
    stopped = (since - climbing - draw.log_uniform(0.05, 3)).clip(0)
    height = climbed * 0.5 ** (stopped / draw.log_uniform(0.15, 2.5))
    inflation = usual * (peak / usual) ** height
    inflation *= np.exp(draw.wandering(0.3, 3) * draw.log_uniform(0.03, 0.5))
    unrest = usual * (inflation / usual) ** draw.uniform(0, 1) * draw.log_uniform(0.1, 0.8)
    return np.cumsum(inflation + unrest * draw.heavy_tailed(), axis=0) / draw.per_year


def stock(draw: Draws) -> Floats:
    """Population, credit and other stocks, and smoothed trends: growth changes slowly."""
    climate = Climate.of(draw)
    pushes = climate.shocks - (climate.recession - climate.recession.mean(axis=0)) * draw.uniform(
        0, 1.5
    )
    second = draw.uniform(0.3, 0.85) * draw.chance(0.15 + 0.01 * draw.per_year)
    growth = autoregression(autoregression(pushes, draw.persistence(0.4, 10)), second)
    growth /= growth.std(axis=0)
    growth += draw.wandering(5, 40) * draw.uniform(0, 1) * (second == 0) + draw.normal(1.5, 1.3)
    growth += draw.heavy_tailed() * climate.volatility * draw.log_uniform(0.05, 1) * (second == 0)
    return np.cumsum(growth, axis=0) * draw.log_uniform(0.003, 0.05) / draw.per_year


def market(draw: Draws) -> Floats:
    """Asset prices, commodities and exchange rates: near a random walk, averaged over a period."""
    climate = Climate.of(draw)
    returns = moving_average(climate.shocks, draw.uniform(0, 0.4) * draw.chance(0.75))
    returns -= climate.recession * draw.uniform(-0.3, 1) / draw.per_year**0.25
    level = autoregression(returns, np.where(draw.chance(0.5), 1, draw.persistence(2, 20)))
    level += draw.normal(0.25, 0.25) * draw.chance(0.65) * draw.periods / draw.per_year**0.5
    return level * draw.log_uniform(0.04, 0.25) / draw.per_year**0.5


def slack(draw: Draws) -> Floats:
    """Building, utilisation and, upside down, unemployment and spreads: fast down, slowly up."""
    climate = Climate.of(draw)
    pushes: Floats = climate.recession * draw.log_uniform(0.5, 3) + climate.shocks
    pushes = autoregression(pushes, draw.uniform(0, 0.65))
    pushes += draw.wandering(0.3, 1.5) * draw.uniform(0, 0.8)
    level = autoregression(pushes - pushes.mean(axis=0), draw.persistence(1.2, 12))
    level += np.cumsum(draw.white(), axis=0) * draw.log_uniform(0.1, 1)
    level += _measured(draw, climate, 0.25 + 0.04 * draw.per_year, 1.5 * draw.per_year**0.4)
    size = draw.log_uniform(0.01, 0.2) / draw.per_year**0.5
    return -level * (size / typical_change(level))


def ratio(draw: Draws) -> Floats:
    """Balances, shares and surveys, which return towards a mean that itself wanders."""
    climate = Climate.of(draw)
    keep = np.where(draw.chance(0.3), draw.uniform(-0.15, 0.6), draw.persistence(0.4, 8))
    pushes = climate.shocks - climate.recession * draw.normal(0.4, 0.8)
    level = autoregression(moving_average(pushes, draw.normal(0.05, 0.25)), keep)
    level += draw.cycle(climate.shocks) * draw.log_uniform(0.2, 1.5) * draw.chance(0.25)
    mean = (
        draw.white() * draw.log_uniform(0.04, 0.8)
        + draw.normal(0, 0.1) * draw.chance(0.4) / draw.per_year**0.5
    )
    level += np.cumsum(mean, axis=0) * draw.chance(0.85) + _measured(draw, climate, 0.35, 2)
    return level * (draw.log_uniform(0.02, 0.3) / draw.per_year**0.4 / typical_change(level))


def interest(draw: Draws) -> Floats:
    """Interest rates, in per cent. Some move in steps, and some rest on a floor for years."""
    climate = Climate.of(draw)
    pushes: Floats = climate.shocks - climate.recession * draw.uniform(0, 1.5)
    pushes += draw.wandering(0.2, 1) * draw.uniform(0, 1.2) * draw.chance(0.6 * (draw.per_year > 1))
    pushes = moving_average(pushes - pushes.mean(axis=0), draw.uniform(0.1, 0.5))
    gap = autoregression(pushes, draw.persistence(1.5, 20))
    gap *= draw.log_uniform(0.4, 1.3) / draw.per_year**0.65 / typical_change(gap)
    neutral = (
        draw.uniform(0, 6)
        - draw.normal(0.08, 0.1) * draw.periods.clip(-30 * draw.per_year) / draw.per_year
    )
    shadow = neutral + gap
    shadow *= 1 + draw.uniform(0, 0.08) * shadow.clip(0, 20)
    floor = np.where(draw.chance(0.4), 0, draw.uniform(-0.7, 0.6))
    softness = draw.log_uniform(0.02, 1)
    rate = floor + softness * np.logaddexp(0, (shadow - floor) / softness)
    stepped = draw.chance(0.25 * (draw.per_year > 1))
    return np.where(stepped, np.round(rate * 4) / 4, rate)


def textbook(draw: Draws) -> Floats:
    """Local trends and ARIMA processes with any coefficients, for what the others leave out."""
    shocks = draw.heavy_tailed() * np.exp(draw.wandering(1, 12) * draw.uniform(0, 0.4))
    first, second = draw.uniform(-0.6, 0.95), draw.uniform(-0.6, 0.5) * draw.chance(0.5)
    changes = autoregression(shocks, first * (1 - second), second)
    changes = moving_average(changes, draw.uniform(-0.9, 0.6) * draw.chance(0.5))
    if draw.per_year > 1:
        changes = moving_average(changes, draw.normal(-0.1, 0.3) * draw.chance(0.4), draw.per_year)
    turns = draw.jumps(draw.log_uniform(0.03, 1)) * draw.log_uniform(0.1, 1.5) * draw.chance(0.6)
    slope = autoregression(turns, draw.persistence(3, 50)) + draw.normal(0.4, 0.7)
    level = np.where(draw.chance(0.7), np.cumsum(changes, axis=0), changes)
    level += np.cumsum(slope, axis=0) * draw.chance(0.8) / draw.per_year**0.5
    # A few are all but a straight line.
    level += draw.periods * draw.log_uniform(3, 3000) * draw.sign(0.8) * draw.chance(0.1)
    size = np.abs(np.diff(level, axis=0)).mean(axis=0)
    return level * (draw.log_uniform(0.008, 0.1) / draw.per_year**0.5 / size)


class Process(NamedTuple):
    """A kind of series, its share of the economy, and the shares of it published in each way.

    The rest of it is published as it is made, moved by a constant. The `countercyclical` share is
    turned upside down, with its disturbances.
    """

    paths: Callable[[Draws], Floats]
    share: float
    exponential: float
    growth: float
    seasonal: float
    countercyclical: float = 0


PROCESSES = (
    Process(activity, 0.322, 0.66, 0.26, 0.35),
    Process(prices, 0.19, 0.66, 0.30, 0.3),
    Process(runaway, 0.008, 0.75, 0.2, 0),
    Process(stock, 0.07, 0.7, 0.15, 0.2),
    Process(market, 0.07, 0.8, 0.12, 0.1),
    Process(slack, 0.11, 0.7, 0.08, 0.35, 0.65),
    Process(ratio, 0.12, 0.4, 0.03, 0.35),
    Process(interest, 0.04, 0, 0, 0),
    Process(textbook, 0.07, 0.45, 0.1, 0.4),
)

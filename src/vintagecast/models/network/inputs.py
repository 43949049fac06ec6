"""What the network sees of a history: numbers without a unit, and simple paths to build on.

A history is taken in logs if that steadies it, and loses its seasons and its drift. What is left
is measured in its own typical surprise. Every row is worked out from that row alone.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vintagecast.data.arrays import Floats

#: The values that the network reads, and the steps that it forecasts at once.
CONTEXT, STEPS = 121, 24
FREQUENCIES = (1, 2, 4, 12)
Singles = NDArray[np.float32]

_CHANGES = CONTEXT - 1
_AGES = np.arange(_CHANGES, dtype=np.float32)[::-1]
_AHEAD = np.arange(1, STEPS + 1, dtype=np.float32)
#: The first place of each block of changes that is summed up; the latest blocks are the shortest.
_BLOCKS = _CHANGES - np.array([120, 96, 72, 60, 48, 40, 32, 24, 20, 16, 12, 9, 6, 4, 2])
_TINY = np.float32(1e-12)
#: Changes are cut back to this many typical surprises before anything is estimated from them.
_FENCE = 3.5


class Inputs(NamedTuple):
    """`features[series, feature]` and `shapes[series, shape, step]`, and the way back.

    A value `z` that the network gives for a step stands for `centre + scale * z`, or for the
    exponential of that where the series is `logged`.
    """

    features: Singles
    shapes: Singles
    centre: Floats
    scale: Floats
    logged: NDArray[np.bool_]


def encode(past: Floats, per_year: int, leaning: Floats | float = 0) -> Inputs:
    """From `past[series, CONTEXT]`, whose last column has no gap. `leaning` favours logs."""
    held = ~np.isnan(past)
    filled, known = _interpolated(past, held), held[:, 1:] & held[:, :-1]
    begun = np.maximum.accumulate(held, axis=1)[:, :-1]
    # With more gaps than not, the interpolated changes are all that there is to go on.
    known = np.where((2 * known.sum(axis=1) < begun.sum(axis=1))[:, None], begun, known)
    lowest, highest = filled.min(axis=1, keepdims=True), filled.max(axis=1, keepdims=True)
    logs = np.log(np.where(lowest > 0, filled, 1))
    evidence = _evidence_for_logs(filled, logs, known, per_year)
    logged = (lowest[:, 0] > 0) & (evidence + leaning > 0)
    levels = np.where(logged[:, None], logs, filled)
    # Single precision is enough once the unit is gone.
    changes = np.diff(levels, axis=1)
    unit = np.abs(changes).max(axis=1, keepdims=True)
    changes = (changes / np.where(unit > 0, unit, 1)).astype(np.float32)

    pattern, other_patterns, strength = _seasons(changes, known, per_year)
    changes = (changes - np.tile(pattern, _CHANGES // per_year) * known) * begun
    weights = _fading(10 * per_year**0.5) * known
    middle = _median(changes, known & (24 * per_year**0.5 > _AGES))
    scale = _typical(np.abs(changes - middle), weights, known)
    lately = _median(np.abs(changes - middle)[:, -5:], known[:, -5:])
    scale = np.maximum(np.maximum(scale, lately / 8), 1e-3 * np.abs(middle) + 1e-7)
    changes, middle = changes / scale, middle / scale
    tamed = np.clip(changes - middle, -_FENCE, _FENCE)
    mean = middle + _mean(tamed, weights)
    drift = mean * mean**2 / (mean**2 + 0.1)
    surprises, tamed = (changes - drift) * begun, (tamed + middle - mean) * known

    def ahead(seasonal: Singles) -> Singles:
        return np.cumsum(np.tile(seasonal / scale, STEPS // per_year), axis=1)

    # How far each earlier value lies above the last, the latest first.
    above = -np.cumsum(changes[:, ::-1], axis=1)
    off_trend = -np.cumsum(surprises[:, ::-1], axis=1)
    reached = begun[:, ::-1]
    drifts = [mean - drift + _mean(tamed, _fading(life) * known) for life in (1.5, 5, 200)]
    gaps = [
        *(off_trend[:, :1], -surprises[:, -2:-1], _median(off_trend[:, :4], reached[:, :4])),
        _soft(_median(off_trend[:, :12], reached[:, :12]), 60),
        _soft(_median(above[:, :20], reached[:, :20]), 40),
        _soft(_median(above[:, :72], reached[:, :72]), 40),
    ]
    year_ago = np.cumsum(np.tile(surprises[:, -per_year:], STEPS // per_year), axis=1)
    seasonal = [
        _soft(ahead(pattern), 30),
        *(_soft(ahead(other - pattern), 30) for other in other_patterns),
        _soft(year_ago[:, np.minimum(np.arange(STEPS), per_year - 1)], 100),
    ]
    # Untamed, so that growth which has run far from its past can be followed.
    pace = _soft(_median(surprises[:, -3:], begun[:, -3:]), 40)
    slopes = [_soft(drift, 10), *drifts, pace]
    shapes = [
        *(np.broadcast_to(gap, (len(past), STEPS)) for gap in gaps),
        *(slope * _AHEAD**0.75 for slope in slopes),
        *seasonal,
        _trading_days(tamed, known) * (per_year == 12),
    ]

    size = unit * scale
    last = np.where(logged[:, None], 1, filled[:, -1:])
    with np.errstate(all="ignore"):
        # Where zero and the extremes lie, in typical surprises.
        extremes = np.hstack([levels.min(axis=1, keepdims=True), levels.max(axis=1, keepdims=True)])
        marks = np.nan_to_num(np.hstack([last, extremes - levels[:, -1:]]) / size).clip(-1e6, 1e6)
    count = known.sum(axis=1, keepdims=True, dtype=np.float32)
    in_block = np.add.reduceat(known, _BLOCKS, axis=1, dtype=np.float32)
    sizes = np.abs(surprises) * known
    signed = [
        surprises[:, -36:],
        changes[:, -3:],
        off_trend[:, [1, 2, 3, 5, 7, 11, 15, 23, 35, 47]] / 2,
        above[:, _CHANGES - 1 - _BLOCKS] / 3,
        2 * _by_block(tamed, in_block),
        *gaps[2:],
        mean,
        pace,
        *(2 * slope for slope in drifts),
        *(one[:, :12] for one in (seasonal[0], seasonal[1])),
        marks / 4,
    ]
    features = [
        _squashed(np.hstack(signed, dtype=np.float32)),
        np.log(sizes[:, -8:] + 0.3),
        np.log(_by_block(sizes, in_block) + 0.2) * (in_block > 0),
        np.log(np.hstack([_mean(sizes, _fading(life) * known) for life in (2, 6, 200)]) + 0.1),
        np.log1p(sizes.max(axis=1, keepdims=True)) - 1,
        in_block / np.diff(_BLOCKS, append=_CHANGES) - 1,
        ~known[:, -3:],
        3 * _autocorrelations(tamed, known, per_year),
        _smoothing_errors(tamed, weights),
        3 * _mean(tamed * np.abs(tamed), known) / 2,
        *(3 * _mean(np.diff(filled[:, -n - 1 :]) == 0, known[:, -n:]) for n in (3, 24)),
        2 * _mean(np.sign(changes), weights),
        strength,
        np.log1p(count) - 3.5,
        4 / (1 + count),
        np.tanh(evidence / 4)[:, None] * (lowest > 0),
        np.hstack([logged[:, None], lowest > 0, lowest == 0, highest <= 0]),
        np.tile(np.equal(FREQUENCIES, per_year), (len(past), 1)),
    ]
    centre = levels[:, -1:] + size * (drift * _AHEAD + ahead(pattern))
    return Inputs(
        np.hstack(features, dtype=np.float32), np.stack(shapes, axis=1), centre, size, logged
    )


def _interpolated(past: Floats, held: NDArray[np.bool_]) -> Floats:
    """Gaps bridged by straight lines, and the first value repeated before the start."""
    filled = np.where(held, past, past[np.arange(len(past)), held.argmax(axis=1), None])
    for row in np.flatnonzero((held[:, :-1] & ~held[:, 1:]).any(axis=1)):
        filled[row] = np.interp(np.arange(CONTEXT), np.flatnonzero(held[row]), past[row, held[row]])
    return filled


def _evidence_for_logs(levels: Floats, logs: Floats, known: Any, per_year: int) -> Floats:
    """The log likelihood ratio of logs to levels, if changes in the change are Laplace.

    Logs start ahead for a series that moves by a small share of itself, and behind for one that
    leaps about, as a rate near zero does, unless it grows or dwindles steadily.
    """
    both = known[:, per_year:] & known[:, :-per_year]
    relative = np.diff(levels / np.abs(levels).max(axis=1, keepdims=True).clip(1e-300))
    growth = np.diff(logs)
    plain, logged = (
        np.abs(one[:, per_year:] - one[:, :-per_year]).astype(np.float32)
        for one in (relative, growth)
    )
    jacobian = _mean((logs - logs.max(axis=1, keepdims=True))[:, per_year + 1 :], both)
    # Typical sizes see past a change of unit, and mean sizes see a late surge.
    typical = (_typical(plain, both, both) + 1e-9) / (_typical(logged, both, both) + 1e-9)
    mean = (_mean(plain, both) + 1e-9) / (_mean(logged, both) + 1e-9)
    gain = np.log(np.maximum(typical, mean)) - jacobian
    overall = np.clip(gain * both.sum(axis=1, keepdims=True), -8, 8)
    leaps = np.maximum(_median(logged, both), _median(logged[:, -8:], both[:, -8:]))
    steady = np.abs(_median(growth[:, -12:], known[:, -12:])) > leaps / 2
    return (overall + 3 - np.minimum(90 * leaps, 16) + 10 * np.clip(gain - 0.2, 0, 2) * steady)[
        :, 0
    ]


def _seasons(changes: Singles, known: Any, per_year: int) -> tuple[Singles, list[Singles], Singles]:
    """Each season's usual change, shrunk to nothing unless it stands out from the noise.

    Also the same unshrunk, over the last few years and over all, and how far it stands out.
    """
    rows = len(changes)
    if per_year == 1:
        none = np.zeros((rows, 1), np.float32)
        return none, [none, none], none
    # Measured from the mean change over the surrounding year, so that the trend does not count.
    table, held = (
        one.reshape(rows, -1, per_year).swapaxes(1, 2).copy() for one in (changes, known)
    )
    usual = _median(table, held)
    misses = table - usual
    by_period = np.abs(misses).reshape(rows, -1)
    noise = _typical(by_period, held.reshape(rows, -1), held.reshape(rows, -1))[..., None]
    years = held.sum(axis=2, keepdims=True, dtype=np.float32)
    noise *= np.sqrt(
        years.max(axis=1, keepdims=True) / (years.max(axis=1, keepdims=True) - 1).clip(0.1)
    )
    misses = np.clip(misses, -_FENCE * noise, _FENCE * noise)
    patterns = []
    for half_life in (4, 1.2, 100):
        pattern = (usual + _mean(misses, _fading(half_life)[-table.shape[2] :] * held))[..., 0]
        seen = years[..., 0] > 0
        patterns.append((pattern - _mean(pattern, seen)) * seen)
    typical_years = years.mean(axis=1)
    signal = (patterns[0] ** 2).sum(axis=1, keepdims=True) / (per_year - 1)
    ratio = (
        signal
        * typical_years.clip(max=10)
        / (2 * noise[..., 0] ** 2 + _TINY)
        * (typical_years >= 1.5)
    )
    kept = (1 - (1 + 3 / per_year**0.5) / (ratio + _TINY)).clip(0)
    kept *= _still_holds(patterns[0], changes, known)
    return patterns[0] * kept * (2 - kept), patterns[1:], np.log1p(ratio.clip(max=1e4)) / 2


def _still_holds(pattern: Singles, changes: Singles, known: Any) -> Singles:
    """1 if removing the pattern smooths the latest changes, and 0 if it roughens them by half."""
    span = max(pattern.shape[1], 8)
    latest, seen = changes[:, -span:], known[:, -span:]
    plain, adjusted = (
        _mean(np.abs(one - _median(one, seen)), seen)
        for one in (latest, latest - np.tile(pattern, span // pattern.shape[1]))
    )
    return np.clip(3 - 2 * adjusted / (plain + _TINY), 0, 1)


def _trading_days(tamed: Singles, known: Any) -> Singles:
    """The main cycle in the count of each weekday, carried forward. It needs no dates."""
    angle = np.float32(2 * np.pi * 0.348)
    weights, changes = known * _fading(60), np.zeros((len(tamed), STEPS), np.float32)
    for wave in (np.cos, np.sin):
        changes += 2 * _mean(tamed * wave(-angle * _AGES), weights) * wave(angle * _AHEAD)
    return np.cumsum(changes, axis=1)


def _autocorrelations(tamed: Singles, known: Any, per_year: int) -> Singles:
    """Of changes, at short and seasonal lags; then variance ratios, and the trading-day cycle."""
    weighted = tamed * np.sqrt(_fading(48))
    total = _dot(weighted, weighted) + 2
    year = max(per_year, 4)
    lags = (1, 2, 3, 4, 5, 6, year - 1, year, year + 1, 2 * year)
    found = [_dot(weighted[:, lag:], weighted[:, :-lag]) / total for lag in lags]
    recent = tamed[:, -24:]
    found.append(_dot(recent[:, 1:], recent[:, :-1]) / (_dot(recent, recent) + 2))
    level = np.cumsum(weighted, axis=1)
    for span in (3, 6, 12, 24):
        moves = level[:, span:] - level[:, :-span]
        found.append(np.log((_dot(moves, moves) / span + 2) / total) / 4)
    cycle = _trading_days(tamed, known)
    return np.hstack([*found, cycle.std(axis=1, keepdims=True) * (per_year == 12)])


def _smoothing_errors(tamed: Singles, weights: Singles) -> Singles:
    """How well the mean of the last few changes has foretold the next, against the drift alone."""
    level, found = np.cumsum(tamed, axis=1), []
    plain = _mean(np.abs(tamed), weights) + 0.05
    for span in (1, 2, 4, 12):
        errors = tamed[:, span + 1 :] - (level[:, span:-1] - level[:, : -span - 1]) / span
        found.append(2 * np.log((_mean(np.abs(errors), weights[:, span + 1 :]) + 0.05) / plain))
    return np.hstack(found)


def _typical(sizes: Singles, weights: Any, known: Any) -> Singles:
    """The weighted mean of sizes, each cut back to five times the median unless that is 0."""
    median = _median(sizes, known)
    most = np.where(median > 0, np.maximum(5 * median, 1e-4 * _mean(sizes, known)), np.inf)
    return _mean(np.minimum(sizes, most), weights)


def _fading(half_life: float) -> Singles:
    return np.float32(0.5) ** (_AGES / np.float32(half_life))


def _dot(first: Singles, second: Singles) -> Singles:
    return (first * second).sum(axis=-1, keepdims=True)


def _mean(values: Any, weights: Any) -> Any:
    return _dot(values, weights) / (weights.sum(axis=-1, keepdims=True, dtype=np.float32) + _TINY)


def _median(values: Singles, known: Any) -> Singles:
    """Along the last axis, and 0 where nothing is known."""
    ordered = np.sort(np.where(known, values, np.inf), axis=-1)
    count = known.sum(axis=-1, keepdims=True)
    pair = np.take_along_axis(ordered, np.concatenate([(count - 1) // 2, count // 2], -1), -1)
    return np.where(count > 0, pair.mean(axis=-1, keepdims=True), 0)


def _by_block(values: Singles, counts: Singles) -> Singles:
    return np.add.reduceat(values, _BLOCKS, axis=1) / counts.clip(1)


def _soft(values: Singles, limit: float) -> Singles:
    return limit * np.tanh(values / limit)


def _squashed(values: Singles) -> Singles:
    """Much as it is near zero, and its log far from it."""
    return np.copysign(1.5 * np.log1p(np.abs(values) / 1.5), values)

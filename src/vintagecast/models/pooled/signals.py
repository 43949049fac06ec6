"""What might foretell a forecast's error and its size, as known at its origin."""

import numpy as np

from vintagecast.data.arrays import Floats, Ints
from vintagecast.data.snapshot import Rounds
from vintagecast.models.pooled.predictors import latest_outturn, predictors_of
from vintagecast.models.pooled.record import Record
from vintagecast.stats.cleaning import Cleaner
from vintagecast.stats.correction import FEWEST_PEERS, LARGEST_ERROR
from vintagecast.stats.outliers import column_quantiles, median

#: More predictors than this act only through the LASSO, which can choose among them.
_MOST_PREDICTORS = 20
#: An entity's mean error is pulled to zero as if by this many errors of zero.
_DOUBT = 3
#: Volatility: the share of a revision that adds to it, and the part that is the entity's own.
_REVISION, _OWN = 0.3, 0.75
#: Differences between entities last, but one series' turbulence passes, so it counts to this power.
_ALONE, _ALONE_YEARLY = 0.5, 0.25


def signals(
    record: Record, lasso: Rounds | None, outturns: Floats, used: Ints
) -> tuple[list[str], Floats, Floats]:
    """The names, `[used row, signal]` with the forecast first, and each used row's volatility."""
    rows, forecast, occasion = record.rows, record.forecast, record.occasion
    revisions, drifts, errors = _revisions_and_errors(record)
    bias = np.nansum(errors, axis=1) / (np.isfinite(errors).sum(axis=1) + _DOUBT)
    path = np.bincount(occasion, forecast) / np.bincount(occasion)
    own = {
        "The forecast itself": forecast,
        "Gap to the latest outturn": latest_outturn(record)[occasion] - forecast,
        "Gap to the mean of the forecast path": path[occasion] - forecast,
        "Gap to the LASSO's forecast": _beside(rows, lasso) - forecast,
        "Latest revision": revisions,
        "Own past errors": bias[occasion],
    }
    if _has_peers(rows.entity):  # It would bet on a rebound in the few entities that fell furthest.
        del own["Gap to the latest outturn"]
    x = _relative_to_peers([*own.values()], rows.entity, rows.origin + (rows.horizon << 32))[used]
    x = Cleaner.learn(x[: len(outturns)]).widened(outturns)(x)
    if given := predictors_of(record, most=_MOST_PREDICTORS)[1]:
        entity, origin, _ = record.occasions
        known = [np.where(one.known_on <= origin, one.values, np.nan) for one in given]
        others = _relative_to_peers(known, entity, origin)
        x = np.hstack([x, Cleaner.learn(others)(others)[occasion[used]]])
    nearest = (np.abs(revisions) + np.abs(drifts))[np.diff(occasion, prepend=-1) > 0]
    volatility = _volatility(errors, nearest)[occasion[used]]
    if rows.entity[0] == rows.entity[-1]:
        volatility **= _ALONE_YEARLY if record.frequency.per_year == 1 else _ALONE
    return [*own, *(one.name for one in given)], x, volatility


def _revisions_and_errors(record: Record) -> tuple[Floats, Floats, Floats]:
    """Each row's change on the forecast before it, from any round, and on the mean of all before
    it; and `[occasion, age]`, the error of the mean of all forecasts for each recent period."""
    rows, order, (entity, _, period) = record.rows, record.by_target, record.occasions
    targets, forecast = ((rows.entity << 32) + rows.period)[order], record.forecast[order]
    first = np.append(True, np.diff(targets) != 0)
    (revisions, drifts), number = np.empty((2, len(order))), np.cumsum(first) - 1
    revisions[order] = np.where(first, np.nan, forecast - np.roll(forecast, 1))
    place = np.arange(len(order)) - np.flatnonzero(first)[number]
    totals = np.zeros(len(order))
    for later in range(1, place.max() + 1):
        at = np.flatnonzero(place == later)
        totals[at] = totals[at - 1] + forecast[at - 1]
    drifts[order] = forecast - totals / np.where(first, np.nan, place)
    wanted = ((entity << 32) + period)[:, None] - np.arange(1, record.recent_length + 1)
    means = np.bincount(number, forecast) / np.bincount(number)
    return revisions, drifts, record.recent - _looked_up(wanted, targets[first], means)


def _volatility(errors: Floats, revisions: Floats) -> Floats:
    """The size of each occasion's recent errors, mostly the newest, over that of a typical one.

    The size of its `revisions` shows a shock before any outturn does.
    """
    sizes, ages = np.abs(errors), np.arange(errors.shape[1]) / errors.shape[1]
    sizes = np.minimum(sizes, LARGEST_ERROR * column_quantiles(sizes.T, (0.5,)).T)
    weights = np.isfinite(sizes) * 0.1**ages
    own = np.nansum(sizes * weights, axis=1) / weights.sum(axis=1)
    own = np.where(np.isfinite(sizes).sum(axis=1) > 1, own, np.nan)
    own += _REVISION * np.nan_to_num(revisions)
    typical = median(own[own > 0]) if (own > 0).any() else np.nan
    return 1 + _OWN * np.nan_to_num(own / typical - 1)


def _looked_up(wanted: Ints, keys: Ints, values: Floats) -> Floats:
    place = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[place] == wanted, values[place], np.nan)


def _beside(rows: Rounds, other: Rounds | None) -> Floats:
    """Another source's forecast of each row's period, made on the same day."""
    if other is None or not len(other.value):
        return np.full(len(rows.value), np.nan)
    wanted, keys = ((one.entity << 40) + (one.origin << 20) + one.horizon for one in (rows, other))
    return _looked_up(wanted, keys, other.value)


def _has_peers(entity: Ints) -> bool:
    return int(np.count_nonzero(np.diff(entity))) + 1 >= FEWEST_PEERS


def _relative_to_peers(columns: list[Floats], entity: Ints, cells: Ints) -> Floats:
    """Less their cell's median, if it has several entities.

    A record holds many countries but few years. This way the weights are learned from
    differences between countries, not from a handful of world cycles.
    """
    values = np.array(columns)
    if not _has_peers(entity):
        return values.T
    cell = np.searchsorted(np.unique(cells), cells)
    table = np.full((len(columns), cell.max() + 1, entity.max() + 1), np.nan)
    table[:, cell, entity] = values
    enough = np.isfinite(table).sum(axis=2) >= FEWEST_PEERS
    medians = column_quantiles(table.T, (0.5,))[0].T
    overall = column_quantiles(medians.T, (0.5,)).T
    return (values - np.where(enough, medians, overall)[:, cell]).T

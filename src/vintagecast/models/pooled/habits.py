"""A forecaster's habits: the changes it keeps expecting, and how it revises all its series."""

import numpy as np

from vintagecast.data.arrays import Floats, Ints
from vintagecast.data.calendar import Calendar
from vintagecast.models.pooled.predictors import row_means
from vintagecast.models.pooled.record import Record
from vintagecast.stats.correction import Habits


def habits_of(record: Record, source: str, used: Ints) -> Habits:
    forecast, occasion = record.forecast[used], record.occasion[used]
    start = record.forecast[np.searchsorted(record.occasion, occasion)]
    mean = row_means(record.recent)[occasion]
    return Habits(start - forecast, mean - forecast, _yearly_revisions(record, source))


def _yearly_revisions(record: Record, source: str) -> Floats:
    """`[series, year]`: the sum of the revisions made in each year. It needs no outturn or unit."""
    every = [one for (name, _), one in record.panel.forecasts.items() if name == source]
    if len(every) < 2:
        return np.empty((0, 0))
    columns = zip(*((one.entity, one.period, one.origin, one.value) for one in every), strict=True)
    entity, period, origin, value = map(np.concatenate, columns)
    series = np.repeat(np.arange(len(every)), [len(one.value) for one in every])
    targets = (series << 44) + (entity << 22) + period
    order = np.argsort(targets, kind="stable")
    revised = np.diff(targets[order]) == 0
    later, year = order[1:][revised], Calendar.ANNUAL.period_of(origin)
    years = np.ptp(year) + 1
    cells = series[later] * years + year[later] - year.min()
    sums = np.bincount(cells, np.diff(value[order])[revised], len(every) * years)
    return sums.reshape(len(every), years).astype(float)

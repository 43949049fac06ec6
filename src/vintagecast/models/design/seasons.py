"""The seasons of a target and of its predictors, learned inside the origin."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from vintagecast.data.arrays import Bools, Floats, stacked
from vintagecast.data.calendar import Calendar
from vintagecast.data.snapshot import Series, Snapshot
from vintagecast.data.stationarity import is_dummy, seasonal_patterns
from vintagecast.models.base import Request
from vintagecast.models.design.alignment import to_monthly
from vintagecast.stats.outliers import column_quantiles

SEASONAL_YEARS = 10
_WINDOWS, _TRIAL_YEARS = np.array([[SEASONAL_YEARS], [5], [3], [2]]), 4
_AGES = np.arange(-_TRIAL_YEARS, 1) - np.arange(-SEASONAL_YEARS, 0)[:, None, None]
#: `[year, window, trial]`: NaN for a year outside the window. The last trial is the coming year.
_OUTSIDE = np.where((_AGES > 0) & (_AGES <= _WINDOWS), 0, np.nan)


def latest_seasons(series: Sequence[Series], are_changes: Bools) -> Floats:
    """`[series, season]`, for series of one frequency; zeros for one whose seasons matter little.

    It is each season's median over the number of years that would lately have foretold it best.
    """
    season = series[0].frequency.per_year
    patterns = np.zeros((len(series), season))
    if season == 1:
        return patterns
    values = stacked([one.values for one in series], (SEASONAL_YEARS + 1) * season)
    values[:, : season - 1] = np.nan
    if not len(some := np.flatnonzero(seasonal_patterns(values, season).any(axis=1))):
        return patterns
    values, is_change = values[some, season - 1 :], are_changes[some, None]
    years = np.where(is_change, values[:, 1:], np.diff(values)).reshape(len(some), 1, -1, season)

    # `[series, window, trial, season]`
    by_year = np.moveaxis(years, 2, 0)[..., None, :]
    usual = column_quantiles(by_year + _OUTSIDE[:, None, ..., None], (0.5,))[0]
    missed = np.nansum(np.abs(years[:, :, -_TRIAL_YEARS:] - usual[:, :, :-1]), axis=(2, 3))
    best = usual[np.arange(len(some)), missed.argmin(axis=1), -1]
    best = np.where(np.isnan(best), usual[:, 0, -1], best)
    following = np.array([one.end + 1 for one in series])[some, None]
    places = (np.arange(season) - following) % season
    best = np.take_along_axis(best - best.mean(axis=1, keepdims=True), places, axis=1)
    levels = np.cumsum(best, axis=1)
    patterns[some] = np.where(is_change, best, levels - levels.mean(axis=1, keepdims=True))
    return patterns


class _Pattern(NamedTuple):
    """The usual level in each season, in logs if it is `relative`."""

    frequency: Calendar
    usual: Floats
    relative: bool

    def removed(self, series: Series) -> Series:
        series = to_monthly(series)
        if series.frequency != self.frequency:  # A scenario in averages over several seasons.
            return series
        usual = self.usual[series.periods % len(self.usual)]
        values = series.values / np.exp(usual) if self.relative else series.values - usual
        return replace(series, values=values)


@dataclass(frozen=True, eq=False)
class PredictorSeasons:
    """The patterns of those predictors that have one. A 0/1 series is left as it is."""

    by_name: Mapping[str, _Pattern]

    @classmethod
    def of(cls, snapshot: Snapshot, request: Request) -> "PredictorSeasons":
        groups, by_name = defaultdict(list), {}
        for series in map(to_monthly, request.predictors(snapshot)):
            groups[series.frequency].append(series)
        for frequency, group in groups.items():
            season = frequency.per_year
            ends = [(one.end // season + 1) * season for one in group]
            levels = np.array(
                [
                    one.between(end - (SEASONAL_YEARS + 1) * season, end - 1)
                    for one, end in zip(group, ends, strict=True)
                ]
            )
            relative = np.fmin.reduce(levels, axis=1) > 0
            levels[relative] = np.log(levels[relative])
            patterns = seasonal_patterns(levels, season)
            for n in np.flatnonzero(patterns.any(axis=1)):
                if not is_dummy(group[n].values):
                    usual = patterns[n] - patterns[n].mean()
                    by_name[group[n].name] = _Pattern(frequency, usual, relative[n])
        return cls(by_name)

    def removed(self, snapshot: Snapshot) -> Snapshot:
        return replace(snapshot, series=self.removed_from(snapshot)) if self.by_name else snapshot

    def removed_from(self, series: Mapping[str, Series]) -> dict[str, Series]:
        return {
            name: self.by_name[name].removed(one) if name in self.by_name else one
            for name, one in series.items()
        }

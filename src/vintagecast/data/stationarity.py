"""What stands between a series and stationarity: a trend, a unit root or seasons."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vintagecast.data.arrays import Bools, Floats, lagged
from vintagecast.data.snapshot import Series
from vintagecast.data.transforms import CODES
from vintagecast.stats.outliers import column_quantiles

_DICKEY_FULLER_5_PERCENT = -2.86
_FEWEST = 6
_TREND_CORRELATION = 0.85
_TREND_T_RATIO = 5
_BAD_CELL_FACTOR = 4
#: Changes this much less spread than levels mean a first autocorrelation above about 0.85.
_PERSISTENT_SPREAD = 0.55
#: The same by standard deviations, which see a run that the quartiles miss: above about 0.92.
_PERSISTENT_DEVIATION = 0.4
_AMPLE_YEARS, _FEWEST_FOR_SEASONS = 4, 12
#: A series is seasonal if taking out its seasons narrows the range of its changes this much:
#: with ample years, and with fewer.
_SEASONAL_NARROWING, _SHORT_NARROWING = 0.7, 0.3


def is_trending(values: Floats) -> bool:
    """Positive, with a log that correlates at least 0.85 with time, or whose mean change is five
    standard errors above zero (prices that rose, then levelled off). One bad cell is ignored."""
    time = np.flatnonzero(~np.isnan(values))
    if len(time) < _FEWEST:
        return False
    if (bad := _bad_cell(values[time])) is not None:
        time = np.delete(time, bad)
    known = values[time]
    if known.min() <= 0:
        return False
    logs = np.log(known)
    if _correlation(time.astype(float), logs) >= _TREND_CORRELATION:
        return True
    changes = np.diff(logs)
    return bool(changes.mean() * np.sqrt(len(changes)) > _TREND_T_RATIO * changes.std())


def is_persistent(values: Floats) -> bool:
    return bool(are_persistent(values[None])[0])


def are_persistent(rows: Floats) -> Bools:
    both = np.array([rows, rows - lagged(rows, 1)])
    lower, upper = column_quantiles(both.T, (0.25, 0.75))
    levels, changes = (upper - lower).T
    known = ~np.isnan(both)
    count = known.sum(axis=2, keepdims=True).clip(1)
    means = both.sum(axis=2, where=known, keepdims=True) / count
    of_levels, of_changes = np.sqrt(((both - means) ** 2 / count).sum(axis=2, where=known))
    far = (of_changes < _PERSISTENT_DEVIATION * of_levels) & (count[1, :, 0] >= _FEWEST)
    return far | (changes < _PERSISTENT_SPREAD * levels)


def is_dummy(values: Floats) -> bool:
    """Whether it holds only zeros and ones, in any unit."""
    others = values[np.abs(values) > 0]
    return not len(others) or bool(others.min() == others.max())


def code_of(series: Series) -> int:
    """The series' own code; else log difference if it trends, level if a Dickey-Fuller test
    rejects a unit root at 5%, and otherwise the difference."""
    if series.code is not None:
        return series.code
    if is_trending(series.values):
        return CODES["logdiff"]
    known = series.values[~np.isnan(series.values)]
    if len(known) < _FEWEST or is_dummy(known):
        return CODES["level"]
    correlation = _correlation(known[:-1], np.diff(known))
    statistic = correlation * np.sqrt((len(known) - 3) / max(1 - correlation**2, 1e-12))
    return CODES["level" if statistic < _DICKEY_FULLER_5_PERCENT else "diff"]


def _bad_cell(known: Floats) -> int | None:
    """The place of a 0, a -999 or a misplaced decimal point among positive values.

    It is several times the median of its neighbours, or a fraction of it, and much further from
    them than they are from each other. A series that merely passes through zero has none.
    """
    if known.min() <= 0:
        if (known <= 0).sum() > 1:
            return None
        place = int(known.argmin())
    else:
        jumps = np.abs(np.diff(np.log(known)))
        if jumps.max() < np.log(_BAD_CELL_FACTOR):
            return None
        around = sliding_window_view(np.pad(known, 2, "reflect"), 5)
        place = int(np.abs(np.log(known / np.median(around, axis=1))).argmax())
    start = min(max(place - 2, 0), len(known) - 5)
    neighbours = np.delete(known[start : start + 5], place - start)
    distance = np.abs(known[place] - neighbours).min()
    return place if distance > 2 * np.median(np.abs(np.diff(neighbours))) else None


def _correlation(first: Floats, second: Floats) -> float:
    first, second = first - first.sum() / len(first), second - second.sum() / len(second)
    scale = np.sqrt(first @ first) * np.sqrt(second @ second)
    return float(first @ second / scale) if scale > 0 else 0.0


def seasonal_pattern(series: Series) -> Floats:
    """The usual level in each season, from median changes; zeros if seasons matter little."""
    season = series.frequency.per_year
    if season == 1:
        return np.zeros(season)
    levels = series.between(
        series.start // season * season, (series.end // season + 1) * season - 1
    )
    return seasonal_patterns(levels[None], season)[0]


def seasonal_patterns(levels: Floats, season: int) -> Floats:
    """`[series, season]`, from `levels[series, period]` in whole years."""
    changes = (levels - lagged(levels, 1)).T.reshape(-1, season, len(levels))
    usual = column_quantiles(changes, (0.5,))[0]
    both = np.stack([changes, changes - usual], axis=2).reshape(-1, 2, len(levels))
    low, high = column_quantiles(both, (0.05, 0.95))
    before, after = high - low
    count = (~np.isnan(levels)).sum(axis=1)
    narrowing = np.where(count > _AMPLE_YEARS * season, _SEASONAL_NARROWING, _SHORT_NARROWING)
    enough = (count >= max(2 * season + 1, _FEWEST_FOR_SEASONS)) & ~np.isnan(usual).any(axis=0)
    matters = enough & (after < narrowing * before)
    return np.where(matters, np.cumsum(usual - usual.mean(axis=0), axis=0), 0).T

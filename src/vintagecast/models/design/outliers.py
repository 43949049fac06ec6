"""Outliers, found from the data inside the origin and never from dates.

One series beyond its fences may be a slip or a strike, and is clipped. Many together are a common
shock, which the target will share. It counts in full for that period, and not at all for later
ones, because such an event follows none of the usual dynamics.
"""

from dataclasses import dataclass

import numpy as np

from vintagecast.data.arrays import Bools, Floats, lagged
from vintagecast.data.stationarity import are_persistent
from vintagecast.stats.outliers import Fences, beyond, fences, median

REPLACED_FROM = 5
_LEAST_SHARE = 0.2


@dataclass(frozen=True)
class OutlierRule:
    """Judges a target's values, or its changes if it is `persistent`."""

    persistent: bool = False
    low: float = -np.inf
    high: float = np.inf

    @classmethod
    def learn(cls, values: Floats) -> "OutlierRule":
        return cls.learn_each(values[None])[0][0]

    @classmethod
    def learn_each(cls, rows: Floats) -> tuple[list["OutlierRule"], Bools]:
        """A rule for each row, and the values that it flags there."""
        persistent = are_persistent(rows)
        judged = np.where(persistent[:, None], rows - lagged(rows, 1), rows).T
        low, _, high = limits = fences(judged)
        rules = map(cls, persistent.tolist(), low.tolist(), high.tolist())
        return list(rules), beyond(judged, limits).T

    def flags(self, values: Floats) -> Bools:
        judged = values - lagged(values, 1) if self.persistent else values
        return (judged < self.low) | (judged > self.high)

    def cleaned(self, values: Floats) -> Floats:
        """Each outlier replaced by the median of the five values before it.

        A lasting shift therefore shows through after three periods. A persistent series is
        left alone: a jump moves its level, and forecasts must start from there.
        """
        cleaned = values.copy()
        for place in [] if self.persistent else np.flatnonzero(self.flags(values)):
            before = values[max(place - REPLACED_FROM, 0) : place]
            before = before[~np.isnan(before)]
            cleaned[place] = median(before) if len(before) else np.nan
        return cleaned


def widespread(outliers: Bools, values: Floats) -> Bools:
    """Whether at least two of `values[..., series]`, and a fifth, are outliers."""
    count, held = (mask.sum(axis=-1, keepdims=True) for mask in (outliers, ~np.isnan(values)))
    return count >= np.maximum(_LEAST_SHARE * held, 2)


def in_common_shock(values: Floats, fences: Fences) -> Bools:
    outside = beyond(values, fences)
    return outside & widespread(outside, values)


def in_full(values: Floats, fences: Fences) -> Floats:
    """One period of a common shock, clipped only at twice the typical outlier."""
    low, middle, high = fences
    reach = np.where(values < middle, middle - low, high - middle)
    limit = (
        2 * reach * np.median((np.abs(values - middle) / reach)[in_common_shock(values, fences)])
    )
    return middle + np.clip(values - middle, -limit, limit)

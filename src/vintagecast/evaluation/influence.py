"""Finding the few periods that decide a ranking."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from vintagecast.core.arrays import Ints
from vintagecast.core.periods import Frequency
from vintagecast.evaluation.wording import joined

#: A period is extreme at this many times the usual loss: 3.5 standard deviations, if normal.
_EXTREME = 20
_FEW = 0.1
#: The mildest extreme periods stay in, up to this share of the extreme ones' loss.
_NEGLIGIBLE = 0.2
_DECISIVE = 0.4


class Dominant(NamedTuple):
    """Target periods, and their share of the squared error."""

    periods: Ints
    share: float
    names: str

    @property
    def sample(self) -> str:
        return f"without {self.names}"


def dominant_periods(scored: pd.DataFrame, frequency: Frequency) -> Dominant | None:
    """The extreme periods, at most a tenth of all, if they hold much of the squared error."""
    squared = (scored["actual"] - scored["value"]) ** 2
    shares = squared / squared.groupby(scored["source"]).transform("sum")
    by_period = shares.groupby(scored["period"]).agg(["mean", "sum"]).dropna().sort_values("mean")
    few = int(_FEW * len(by_period))
    if not few:
        return None
    usual, largest = by_period["mean"].iloc[:-few].mean(), by_period.iloc[-few:]
    extreme = largest.loc[largest["mean"] > _EXTREME * usual, "sum"]
    periods = np.sort(extreme.index[extreme.cumsum() > _NEGLIGIBLE * extreme.sum()].to_numpy())
    if by_period.loc[periods, "sum"].sum() < _DECISIVE * by_period["sum"].sum():
        return None
    share = squared[scored["period"].isin(periods)].sum() / squared.sum()
    return Dominant(periods, share, joined(frequency.labels(periods)))

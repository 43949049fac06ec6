"""Finding the few periods that decide a ranking."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from vintagecast.core.arrays import Ints
from vintagecast.core.periods import Frequency
from vintagecast.evaluation.roles import FEW_SOURCES, Roles
from vintagecast.evaluation.wording import joined

#: A period is extreme at this many times the mean loss of the calmer three quarters of periods:
#: 3.3 standard deviations, if errors are normal.
_EXTREME = 30
_FEW = 0.15
#: The mildest extreme periods stay in, up to this share of the extreme ones' loss.
_NEGLIGIBLE = 0.2
_DECISIVE = 0.4


class Dominant(NamedTuple):
    """Target periods, and their share of the squared error of the source they weigh on most."""

    periods: Ints
    names: str
    source: str
    share: float

    @property
    def sample(self) -> str:
        return f"without {self.names}"


def dominant_periods(scored: pd.DataFrame, roles: Roles, frequency: Frequency) -> Dominant | None:
    """The few extreme periods that hold much of a supplied source's or the benchmark's loss."""
    rows = scored.loc[
        scored["source"].isin([*roles.supplied, roles.benchmark]),
        ["source", "period", "actual", "value"],
    ]
    if len(roles.supplied) > FEW_SOURCES:
        rows = rows.assign(source="all sources")
    squared = (rows["actual"] - rows["value"]) ** 2
    losses = squared.groupby([rows["source"], rows["period"]]).agg(["mean", "sum"])
    by_source = {str(name): one.droplevel("source") for name, one in losses.groupby("source")}
    found = {name: _extreme(one) for name, one in by_source.items()}
    found = {name: periods for name, periods in found.items() if len(periods)}
    if not found:
        return None
    periods = np.unique(np.concatenate(list(found.values())))
    sums = {name: by_source[name]["sum"] for name in found}
    share, source = max(
        (one.reindex(periods).sum() / one.sum(), name) for name, one in sums.items()
    )
    return Dominant(periods, joined(frequency.labels(periods), 16), source, share)


def _extreme(losses: pd.DataFrame) -> Ints:
    ordered, length = losses.sort_values("mean"), len(losses)
    usual, largest = ordered.head(length - length // 4), ordered.tail(round(_FEW * length))
    extreme = largest.loc[largest["mean"] > _EXTREME * usual["mean"].mean(), "sum"]
    extreme = extreme[extreme.cumsum() > _NEGLIGIBLE * extreme.sum()]
    decisive = extreme.sum() >= _DECISIVE * losses["sum"].sum()
    return extreme.index.to_numpy()[: None if decisive else 0]

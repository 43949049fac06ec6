"""Small invented forecasts and outturns."""

import numpy as np
import pandas as pd

QUARTERS = pd.period_range("1995Q1", periods=80, freq="Q")
TRUTH = pd.Series(2 + np.random.default_rng(0).normal(size=80), QUARTERS)
ACTUALS = pd.DataFrame({"period": QUARTERS.astype(str), "gdp": TRUTH.to_numpy()})


def forecasts(source, noise=0.5, horizons=(0,), day=45, origins=QUARTERS[20:76], truth=TRUTH):
    """Forecasts made `day` days into each quarter."""
    rng = np.random.default_rng([*source.encode(), day])
    return pd.DataFrame(
        {
            "source": source,
            "origin": origin.start_time + pd.Timedelta(days=day),
            "period": str(origin + horizon),
            "value": truth[origin + horizon] + noise * rng.normal(),
        }
        for origin in origins
        for horizon in horizons
    )


def rows(table, **wanted):
    """The rows that hold the wanted values; of the full sample unless another is named."""
    if "sample" in table:
        wanted.setdefault("sample", "full")
    return table[(table[list(wanted)] == pd.Series(wanted)).all(axis=1)]


def row(table, **wanted):
    (found,) = rows(table, **wanted).itertuples()
    return found

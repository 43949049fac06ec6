"""An invented economy with true vintages, shared by the tests."""

import numpy as np
import pandas as pd


def vintage_table(quarters=56, seed=0):
    """Quarterly `gdp`, revised once, and three monthly indicators of its common factor."""
    rng = np.random.default_rng(seed)
    months = pd.period_range("2000-01", periods=3 * quarters, freq="M")
    factor = np.zeros(len(months))
    for month in range(1, len(months)):
        factor[month] = 0.7 * factor[month - 1] + rng.normal()
    activity = np.cumsum(0.2 + 0.15 * factor)

    def rows(name, periods, values, days):
        vintage = periods.end_time.normalize() + pd.Timedelta(days=days)
        table = {"series": name, "period": periods.astype(str), "vintage": vintage, "value": values}
        return pd.DataFrame(table)

    def noisy(values, spread):
        return values + rng.normal(0, spread, len(values))

    gdp = 100 * np.exp(noisy(activity.reshape(-1, 3).mean(axis=1), 0.1) / 100)
    periods = months[::3].asfreq("Q")
    return pd.concat(
        [
            rows("gdp", periods, noisy(gdp, 0.05), 45),
            rows("gdp", periods, gdp, 75),
            rows("production", months, 50 * np.exp(noisy(2 * activity, 0.3) / 100), 40),
            rows("jobs", months, 900 * np.exp(noisy(activity / 2, 0.1) / 100), 8),
            rows("survey", months, noisy(3 * factor, 2), 2),
        ],
        ignore_index=True,
    )


def scrambled_after(table, day, seed=1):
    """The same table with every value published after `day` replaced by noise."""
    later = table["vintage"] > pd.Timestamp(day)
    noise = np.random.default_rng(seed).uniform(0.5, 2, len(table))
    return table.assign(value=table["value"].where(~later, table["value"] * noise))


def wide_table(periods=60, seed=0):
    """A stationary `y` that follows last quarter's `x`, without vintages."""
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=periods), np.zeros(periods)
    for t in range(1, periods):
        y[t] = 0.5 + 0.4 * y[t - 1] + 0.8 * x[t - 1] + 0.5 * rng.normal()
    labels = pd.period_range("2000Q1", periods=periods, freq="Q").astype(str)
    return pd.DataFrame({"period": labels, "y": y, "x": x})

"""An invented panel of countries and a forecaster with known faults.

Growth depends on a country's own level and on last year's `signal`. The forecaster sees the level,
gives the signal a third of its true weight, and also reacts to `noise`, which means nothing.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

FIRST, LAST = 1990, 2019


@dataclass(frozen=True)
class World:
    forecasts: pd.DataFrame
    actuals: pd.DataFrame
    predictors: pd.DataFrame
    groups: pd.DataFrame

    def scrambled_after(self, day):
        """Other numbers for everything published after `day`."""
        random = np.random.default_rng(1)

        def scrambled(table, column):
            later = table[column] > day
            return table.assign(value=table["value"] + later * random.normal(5, 9, len(table)))

        return replace(
            self,
            forecasts=scrambled(self.forecasts, "origin"),
            actuals=scrambled(self.actuals, "vintage"),
            predictors=scrambled(self.predictors, "vintage"),
        )


def world(countries=24, horizons=2, efficient=False, seed=0):
    random = np.random.default_rng(seed)
    years = np.arange(FIRST - 2, LAST + horizons)
    names = np.array([f"C{number:02}" for number in range(countries)])
    level = random.normal(3, 1.5, (countries, 1))
    signal, noise, shock = random.normal(size=(3, countries, len(years)))
    growth = level + 1.5 * np.roll(signal, 1, axis=1) + shock

    def rows(series, values, **columns):
        return pd.DataFrame({"series": series, "entity": names, "value": values, **columns})

    forecasts, actuals, predictors = [], [], []
    for t, year in enumerate(years[: len(years) - horizons + 1].tolist()):
        april = f"{year}-04-30"
        for back in range(1, min(t, 2) + 1):
            first_error = random.normal(0, 0.2, countries) * (back == 1)
            value = growth[:, t - back] + first_error
            actuals.append(rows("growth", value, period=year - back, vintage=april))
        for name, values in ({"signal": signal, "noise": noise} if t else {}).items():
            predictors.append(rows(name, values[:, t - 1], period=year - 1, vintage=april))
        for horizon in range(horizons if year >= FIRST else 0):
            value = level[:, 0] + (1.5 if efficient else 0.5) * signal[:, t - 1] * (horizon == 0)
            value = value + (0 if efficient else 1.5 * noise[:, t - 1] + 0.5)
            forecasts.append(rows("growth", value, period=year + horizon, origin=april))
    return World(
        pd.concat(forecasts, ignore_index=True).assign(source="desk"),
        pd.concat(actuals, ignore_index=True),
        pd.concat(predictors, ignore_index=True),
        pd.DataFrame({"entity": names, "group": np.resize(["north", "south"], countries)}),
    )

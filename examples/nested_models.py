"""Does an indicator improve an AR(1) for GDP growth? Here it is pure noise, so it should not.

    python examples/nested_models.py [DIR]

With DIR, the simulated series is also saved there for examples/nested-models.toml.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from sklearn.linear_model import Ridge

from vintagecast import WalkForwardCV, stats

MODELS = {"AR(1)": ["growth"], "AR(1) + indicator": ["growth", "indicator"]}


def simulate() -> pd.DataFrame:
    """100 quarters of AR(1) growth around 0.5%, and an unrelated indicator."""
    indicator, shocks = np.random.default_rng(42).normal(size=(2, 100))
    growth = 0.005 + lfilter([0.01], [1, -0.7], shocks)
    quarters = pd.period_range("1990Q1", periods=100, freq="Q", name="period")
    return pd.DataFrame({"growth": growth, "indicator": indicator}, quarters)


def one_step_forecasts(known: pd.DataFrame, growth: pd.Series) -> pd.Series:
    """The last 40 quarters, each from a fit on all the quarters before it."""
    return pd.Series(
        {
            growth.index[test[0]]: Ridge(alpha=0.01)
            .fit(known.iloc[train], growth.iloc[train])
            .predict(known.iloc[test])[0]
            for train, test in WalkForwardCV(n_splits=40, test_size=1).split(known)
        }
    )


def main(folder: str | None = None) -> None:
    data = simulate()
    known, growth = data.shift().iloc[1:], data["growth"].iloc[1:]
    small, big = (one_step_forecasts(known[columns], growth) for columns in MODELS.values())

    print("Diebold-Mariano:", stats.diebold_mariano(growth, small, big, method="textbook"))
    print("Clark-West:", stats.clark_west(growth, small, big, method="textbook"))
    folds = WalkForwardCV(n_splits=3, test_size=10, gap=1)
    for name, columns in MODELS.items():
        scores = folds.scores(Ridge(alpha=0.01), known[columns], growth)
        print(f"\n{name}\n{scores.round(4).to_string(index=False)}")

    if folder:
        path = Path(folder, "textbook", "nested_gdp.csv")
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            data.to_csv(path)


if __name__ == "__main__":
    main(*sys.argv[1:2])

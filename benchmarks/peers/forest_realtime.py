"""A forest backtest in forecast-realtime: `forest_realtime.py VINTAGES.csv TREES LAGS ORIGINS`.

Its forest uses every core. Prints the seconds taken, imports and reading aside.
"""

import sys
import time

import forecast_evaluation as fe
import forecast_realtime as rt
import pandas as pd

path, (trees, lags, origins) = sys.argv[1], map(int, sys.argv[2:])
table = pd.read_csv(path, parse_dates=["period", "vintage"])
table = table.rename(columns={"period": "date", "vintage": "vintage_date", "series": "variable"})
data = fe.NowcastData(outturns_data=table.assign(frequency="M", metric="levels"))
names = list(table["variable"].unique())
forest = rt.models.RandomForest(n_estimators=trees, min_samples_leaf=5, max_features=1 / 3)

began = time.perf_counter()
run = rt.RealTimeModel(data=data, models=[forest])
run.forecast(
    y_variables=["y"],
    X_variables=[name for name in names if name != "y"],
    data_transformation=dict.fromkeys(names, "levels"),
    y_lags=lags,
    X_lags=lags - 1,
    X_imputation="last",
    reconstruct_levels=False,
)
seconds = time.perf_counter() - began
assert run.data.forecasts["vintage_date"].nunique() == origins
print(seconds)

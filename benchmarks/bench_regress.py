"""Regression and ARIMA forecasts, beside statsmodels loops and R."""

import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from timing import DATA, Case, call, command_line, process, self_timed

import vintagecast

ORIGINS = 200
CONSUMPTION = DATA / "textbook" / "TableF5-2.csv"

#: The same study in statsmodels: estimates, diagnostics, unit roots and an ARIMA for the regressor.
STATSMODELS_STUDY = """
import sys, numpy as np, pandas as pd, statsmodels.api as sm, statsmodels.formula.api as smf
data = pd.read_csv(sys.argv[1], sep=";", decimal=",").assign(last=lambda d: d.realcons.shift())
sample = data[:136]
fit = smf.ols("realcons ~ realdpi + last", sample).fit()
fit.summary(), fit.get_robustcov_results("HAC", maxlags=4).bse
fit.get_prediction(data[136:144]).summary_frame()
sm.stats.acorr_breusch_godfrey(fit, 4), sm.stats.het_breuschpagan(fit.resid, fit.model.exog)
sm.tsa.adfuller(sample.realcons), sm.tsa.adfuller(sample.realdpi)
sm.tsa.coint(sample.realcons, sample.realdpi)
sm.tsa.ARIMA(np.log(sample.realdpi), order=(0, 1, 1), trend="t").fit().forecast(8)
"""
R_AUTO_ARIMA = """
suppressMessages(library(forecast)); x <- read.csv(commandArgs(TRUE)[1])$x; n <- length(x)
cat(system.time(for (t in (n - 200):(n - 1)) forecast(auto.arima(x[1:t]), h = 4))[["elapsed"]])
"""


def economy(periods: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    x, y = np.zeros(periods), np.zeros(periods)
    for t in range(1, periods):
        x[t] = 0.7 * x[t - 1] + rng.normal()
        y[t] = 1 + 0.8 * x[t] + 0.5 * y[t - 1] + rng.normal()
    labels = pd.period_range(end="2019-12", periods=periods, freq="M").astype(str)
    return pd.DataFrame({"period": labels, "y": y, "x": x})


def backtest(data: pd.DataFrame, target: str, model: str, steps: int) -> object:
    """The whole job: read, refit at each origin, forecast with bands, score and test."""
    first = data["period"].iloc[-ORIGINS - 1 + steps]
    options = {"transform": "level", "steps": steps, "start": first, "record": 0, "jobs": 1}
    return vintagecast.backtest(data, target=target, models=[model], **options)


def formula_loop(data: pd.DataFrame) -> None:
    from statsmodels.formula.api import ols

    lagged = data.assign(y1=data["y"].shift(), x1=data["x"].shift())
    for t in range(len(data) - ORIGINS, len(data)):
        ols("y ~ x1 + y1", lagged[:t]).fit().get_prediction(lagged[t : t + 1]).conf_int(obs=True)


def array_loop(data: pd.DataFrame) -> None:
    from statsmodels.regression.linear_model import OLS

    y = data["y"].to_numpy()[1:]
    design = np.column_stack([np.ones(len(y)), data[["x", "y"]][:-1]])
    for t in range(len(y) - ORIGINS, len(y)):
        OLS(y[:t], design[:t]).fit().get_prediction(design[t : t + 1]).conf_int(obs=True)


def arima_loop(data: pd.DataFrame, then_regress: bool) -> None:
    """With the orders given, which is less than bare `arima` does."""
    from statsmodels.tsa.ar_model import AutoReg
    from statsmodels.tsa.arima.model import ARIMA

    x, y = data["x"].to_numpy(), data["y"].to_numpy()
    for t in range(len(data) - ORIGINS, len(data)):
        future = ARIMA(x[:t], order=(1, 0, 1)).fit().forecast(4)
        if then_regress:
            AutoReg(y[:t], 1, exog=x[:t]).fit().forecast(4, exog=future[:, None])


def cases() -> Iterator[Case]:
    warnings.simplefilter("ignore")
    small, large = economy(300), economy(1200)
    one_step, ex_ante = 'regression("y ~ lag(x) + lag(y)")', 'regression("y ~ x + lag(y)")'
    for data in (small, large):
        job = f"Regression at {ORIGINS} origins, {len(data):,} periods"
        ours = call(lambda data=data: backtest(data, "y", one_step, 1))
        peer = call(lambda data=data: formula_loop(data), 1)
        yield Case(job, ours, "statsmodels formula loop", peer, 5)
        peer = call(lambda data=data: array_loop(data))
        yield Case(job, ours, "statsmodels loop on prepared arrays", peer, 5)

    yield Case(
        f"Regression with its regressor forecast, {ORIGINS} origins, 4 steps",
        call(lambda: backtest(small, "y", ex_ante, 4)),
        "statsmodels ARIMA and AutoReg loop",
        call(lambda: arima_loop(small, then_regress=True), 1, warm_up=False),
        5,
    )
    yield Case(
        f"ARIMA(1,0,1) at {ORIGINS} origins",
        call(lambda: backtest(small, "x", "arima(1, 0, 1)", 4)),
        "statsmodels loop",
        call(lambda: arima_loop(small, then_regress=False), 1, warm_up=False),
    )
    with tempfile.TemporaryDirectory() as folder:
        small.to_csv(path := Path(folder, "economy.csv"), index=False)
        yield Case(
            f"Automatic ARIMA at {ORIGINS} origins",
            call(lambda: backtest(small, "x", "arima", 4)),
            "R auto.arima loop",
            self_timed(["Rscript", "-e", R_AUTO_ARIMA, path]),
        )
        formula, options = "realcons ~ realdpi + lag(realcons)", ("--until", "1983Q4", "--steps", 8)
        yield Case(
            "The consumption study from the command line, with its report",
            command_line(
                "regress", CONSUMPTION, formula, *options, "--out", Path(folder, "out"), repeats=2
            ),
            "statsmodels script, no report",
            process([sys.executable, "-W", "ignore", "-c", STATSMODELS_STUDY, CONSUMPTION], 2),
        )

"""The regression report."""

import pandas as pd

from vintagecast.core.findings import Findings
from vintagecast.report.document import Chart, Layer, Report, Section, Table

_METHOD = (
    "A static forecast uses the actual value of every regressor, the target's own lags included. "
    "A dynamic forecast uses its own earlier values for those lags. The two agree in the first "
    "period. An ex ante forecast also has to forecast the regressors, here by ARIMA.",
    "Intervals are exact t intervals where every input is known, and otherwise come from simulated "
    "shocks, coefficients and regressors. They assume that the equation is right and stable, and "
    "that its shocks are independent and normal.",
    "An error is the outturn minus the forecast. Theil's U is the RMSE over that of a forecast of "
    "no change, so below 1 is better than none. Theil's inequality coefficient runs from 0 (perfect) "
    "to 1, and its three proportions split the mean squared error. Verdicts are at the 5% level.",
)
_COEFFICIENTS = {
    "term": "Term",
    "coefficient": "Coefficient",
    "std_error": "Std. error",
    "t": "t",
    "p_value": "p-value",
    "hac_std_error": "HAC error",
    "hac_t": "HAC t",
    "hac_p_value": "HAC p-value",
}
_COEFFICIENT_DECIMALS = {
    "coefficient": 6,
    "std_error": 6,
    "hac_std_error": 6,
    "t": 2,
    "hac_t": 2,
    "hac_p_value": 3,
}
_FIT = {
    "n": "n",
    "r_squared": "R-squared",
    "adjusted_r_squared": "Adjusted",
    "std_error": "Std. error",
    "f_statistic": "F",
    "log_likelihood": "Log likelihood",
    "aic": "AIC",
    "bic": "BIC",
    "durbin_watson": "Durbin-Watson",
}
_SCORES = {
    "n": "n",
    "bias": "Mean error",
    "rmse": "RMSE",
    "mae": "MAE",
    "mape": "MAPE, %",
    "theil_u": "Theil's U",
    "theil_u1": "Inequality",
    "bias_proportion": "Bias share",
    "variance_proportion": "Variance share",
    "covariance_proportion": "Covariance share",
}
_SCORE_DECIMALS = dict.fromkeys(
    ["bias_proportion", "variance_proportion", "covariance_proportion"], 2
)
_TESTS = {"method": "Test", "statistic": "Statistic", "p_value": "p-value", "verdict": "Verdict"}
_SHARES = {"shocks": "Shocks", "parameters": "Coefficients", "regressors": "Regressors"}
_VERSIONS = ["level", "lagged", "ecm"]


def page(findings: Findings) -> Report:
    sections = (_forecasts, _scenarios, _estimates, _accuracy, _uncertainty, _residuals, _long_run)
    return Report(
        f"Regression forecast: {findings.facts['Target']}",
        findings.facts["Equation"],
        [section(findings) for section in sections],
        _METHOD,
    )


def _table(findings: Findings, name: str) -> pd.DataFrame:
    return findings.tables.get(name, pd.DataFrame())


def _sources(findings: Findings, sources: list[str]) -> pd.DataFrame:
    forecasts = findings.tables["forecasts"]
    return forecasts[forecasts["source"].isin(sources)]


def _tests(findings: Findings, *topics: str) -> pd.DataFrame:
    tests = findings.tables["tests"]
    return tests[tests["topic"].isin(topics)]


def _against_outturns(
    findings: Findings, name: str, title: str, rows: pd.DataFrame, *under: Layer
) -> Chart:
    outturn = Layer(
        "line", findings.views["recent"], "period", "actual", name="Outturn", tone="ink"
    )
    layers = [*under, outturn, Layer("line+points", rows, "period", "value", by="source")]
    return Chart(name, title, layers if len(rows) else [], y_title=findings.facts["Target"])


def _forecasts(findings: Findings) -> Section:
    interval, wide = findings.facts["Interval"], findings.views["side_by_side"]
    main = _sources(findings, ["dynamic", "static", "ex_ante", "adjusted"])
    band = Layer(
        "band",
        _sources(findings, ["dynamic"]),
        "period",
        "lower",
        upper="upper",
        name=f"dynamic, {interval} interval",
    )
    headings = {"period": "Period", "actual": "Outturn"}
    by_source = {column: column.removeprefix("source ") for column in wide.columns[2:]}
    detail = {
        "value": "Forecast",
        "lower": f"Lower {interval}",
        "upper": f"Upper {interval}",
        "error": "Error",
        "percent_error": "Error, %",
        "left_side": "Left side",
    }
    ahead = _sources(findings, [*by_source.values(), *_VERSIONS])
    return Section(
        "Forecasts",
        [
            _against_outturns(findings, "forecasts", "Forecasts and outturns", main, band),
            Table("Forecasts side by side", wide, headings | by_source, headline=True),
            Table("One forecast in detail", ahead, headings | detail, select=["source"]),
        ],
    )


def _scenarios(findings: Findings) -> Section:
    names, paths = list(findings.views["scenarios"]["source"]), _table(findings, "regressors")
    layers = [Layer("line+points", paths, "period", "value", by="source", text="basis")]
    note = findings.facts.get("Regressors", "")
    return Section(
        "Scenarios and regressors" if names else "Regressors",
        [
            _against_outturns(
                findings, "scenarios", "The forecast under each scenario", _sources(findings, names)
            ),
            Chart(
                "regressors",
                "What each forecast takes for the regressors",
                layers,
                select=["series"],
                note=note,
            ),
        ],
    )


def _estimates(findings: Findings) -> Section:
    coefficients, sample = findings.tables["coefficients"], findings.views["residuals"]
    layers = [
        Layer("line", sample, "period", "actual", name="Outturn", tone="ink"),
        Layer("line", sample, "period", "fitted", name="Fitted"),
    ]
    left_side = findings.facts["Equation"].partition(" ~ ")[0]
    fit_decimals = {"r_squared": 4, "adjusted_r_squared": 4}
    return Section(
        "Estimates",
        [
            Table(
                "Coefficients",
                coefficients,
                _COEFFICIENTS,
                decimals=_COEFFICIENT_DECIMALS,
                headline=True,
            ),
            Table(
                "Fit",
                findings.tables["fit"],
                _FIT,
                decimals=fit_decimals,
                note=findings.facts["Estimation"],
            ),
            Chart("fitted", "Fitted values", layers, y_title=left_side),
        ],
    )


def _accuracy(findings: Findings) -> Section:
    accuracy, in_sample = findings.tables["accuracy"], findings.tables["in_sample"]
    note = "Dynamic forecasts from every period of the sample, with its coefficients and actual regressors."
    return Section(
        "Accuracy",
        [
            Table(
                "Accuracy",
                accuracy[~accuracy["source"].isin(_VERSIONS)],
                {"source": "Source"} | _SCORES,
                decimals=_SCORE_DECIMALS,
                note="'fitted' is scored on the estimation sample, the others on the held-back data.",
                headline=True,
            ),
            Table(
                "In the sample, by steps ahead",
                in_sample,
                {"steps": "Steps"} | _SCORES,
                select=["source"],
                decimals=_SCORE_DECIMALS,
                note=note,
            ),
        ],
    )


def _uncertainty(findings: Findings) -> Section:
    shares, split = findings.tables["uncertainty"], _table(findings, "error_split")
    shares = shares.sort_values("source", ascending=False, kind="stable")
    lines = [
        Layer("line+points", shares, "period", column, name=name)
        for column, name in _SHARES.items()
    ]
    parts = [
        Layer("bar", split, "period", "from_equation", name="From the equation"),
        Layer("bar", split, "period", "from_regressors", name="From forecasting the regressors"),
        Layer("line+points", split, "period", "ex_ante_error", name="Ex ante error", tone="ink"),
    ]
    return Section(
        "Where the uncertainty comes from",
        [
            Chart(
                "uncertainty",
                "Shares of the forecast's variance",
                lines,
                y_title="Share",
                select=["source"],
                rules=[0],
            ),
            Chart(
                "error_split",
                "The ex ante error, split",
                parts,
                y_title="Outturn minus forecast",
                rules=[0],
            ),
        ],
    )


def _residuals(findings: Findings) -> Section:
    topics = "autocorrelation", "heteroskedasticity", "normality", "functional form", "stability"
    residuals = [Layer("bar", findings.views["residuals"], "period", "residual", name="Residual")]
    return Section(
        "Residuals",
        [
            Table("Diagnostics", _tests(findings, *topics), {"topic": "Question"} | _TESTS),
            Chart("residuals", "Residuals", residuals, y_title="Outturn minus fitted", rules=[0]),
        ],
    )


def _long_run(findings: Findings) -> Section:
    versions = {
        "source": "Version",
        "formula": "Equation",
        "fitted_rmse": "RMSE, fitted",
        "static_rmse": "Static",
        "dynamic_rmse": "Dynamic",
        "last_forecast": "Last forecast",
    }
    compared = _sources(findings, _VERSIONS)
    return Section(
        "Trends and the long run",
        [
            Table(
                "Unit roots and cointegration",
                _tests(findings, "unit root", "cointegration"),
                {"series": "Series"} | _TESTS,
            ),
            Table("Granger causality", _tests(findings, "causality"), _TESTS),
            Table(
                "Level, lagged and error-correction versions",
                _table(findings, "versions"),
                versions,
                note="The level and error-correction versions make sense only if the series are cointegrated.",
            ),
            _against_outturns(
                findings, "versions", "Dynamic forecasts of the three versions", compared
            ),
            Table(
                "The error-correction model",
                _table(findings, "ecm"),
                _COEFFICIENTS,
                decimals=_COEFFICIENT_DECIMALS,
            ),
            Table(
                "Tests of the static forecasts",
                _tests(findings, "forecasts"),
                {"test": "Test", "source": "Source", "benchmark": "Against"}
                | {k: v for k, v in _TESTS.items() if k != "method"},
            ),
        ],
    )

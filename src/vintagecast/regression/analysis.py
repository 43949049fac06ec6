"""The whole study of one regression, as tables and sentences."""

from collections.abc import Mapping
from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from vintagecast import stats
from vintagecast.core.archive import Archive
from vintagecast.core.findings import Findings
from vintagecast.errors import FitError, InputError
from vintagecast.models.formula.equation import Equation
from vintagecast.regression import conclusions, estimation, remarks, scores, tracks
from vintagecast.regression.estimation import Check
from vintagecast.regression.long_run import LongRun
from vintagecast.regression.problem import Problem
from vintagecast.regression.settings import Settings
from vintagecast.regression.tracks import Track
from vintagecast.regression.versions import versions

_YEARS_CHARTED = 3


def analyse(archive: Archive, settings: Settings) -> Findings:
    try:
        with np.errstate(all="ignore"):
            return _findings(Problem.of(archive, settings))
    except FitError as error:
        raise InputError(f"Formula '{settings.formula[:200]}': {error}.") from None


def _findings(problem: Problem) -> Findings:
    equation = problem.estimate(problem.formula)
    own = tracks.own_tracks(problem, equation)
    long_run = LongRun.of(problem, equation)
    rivals, rival_tracks = _rivals(problem, long_run)
    every = [*own.values(), *rival_tracks]
    statics = {
        name: tracks.static(problem, one) for name, one in rivals.items() if problem.held_back
    }
    checks = [
        *estimation.residual_checks(problem, equation),
        *long_run.checks,
        *_forecast_checks(problem, own, statics),
    ]
    lags = estimation.hac_lags(problem, equation)
    outlooks = [one for one in own.values() if one.outlook and one.source != "adjusted"]
    in_sample = scores.in_sample_table(problem, {"dynamic": equation, **rivals})
    tables = {
        "forecasts": tracks.forecast_table(problem, every),
        "accuracy": scores.accuracy_table(problem, every),
        "tests": _test_table(problem, checks),
        "coefficients": estimation.coefficient_table(equation, lags),
        "fit": pd.DataFrame([estimation.fit_statistics(equation)]),
        "in_sample": in_sample,
        "uncertainty": scores.uncertainty_table(
            problem, [own[s] for s in ("dynamic", "ex_ante") if s in own]
        ),
        "regressors": scores.regressor_table(problem, outlooks),
        "error_split": scores.error_split(problem, own),
        "versions": _version_table(problem, rivals, rival_tracks, statics, in_sample),
        "ecm": estimation.coefficient_table(rivals["ecm"], lags) if rivals else pd.DataFrame(),
    }
    tables = {name: table for name, table in tables.items() if len(table)}
    return Findings(
        tables,
        _views(problem, equation, own),
        conclusions.conclude(problem, equation, long_run, checks, tables),
        remarks.notes(problem, equation, own),
        remarks.facts(problem, equation, lags),
    )


def _rivals(problem: Problem, long_run: LongRun) -> tuple[dict[str, Equation], list[Track]]:
    data = tracks.main_data(problem)
    try:
        rivals = versions(problem, long_run)
        made = [tracks.dynamic(name, problem, one, data) for name, one in rivals.items()]
    except FitError as error:
        problem.notes.append(f"No error-correction model was compared: {error}.")
        return {}, []
    return rivals, [replace(track, left_side=None) for track in made]


def _forecast_checks(
    problem: Problem, own: Mapping[str, Track], statics: Mapping[str, Track]
) -> list[Check]:
    """On one-step errors only: a dynamic path is one draw, however long."""
    if "static" not in own:
        return []
    actual = tracks.outturns(problem, own["static"].periods)
    checks = [Check("forecasts", "bias", stats.bias(actual, own["static"].values), source="static")]
    for other in ("level", "lagged") if statics else ():
        pair = statics["ecm"].values, statics[other].values
        result = stats.diebold_mariano(actual, *pair, names=("ecm", other))
        checks.append(Check("forecasts", "diebold_mariano", result, source="ecm", benchmark=other))
    return checks


def _test_table(problem: Problem, checks: list[Check]) -> pd.DataFrame:
    rows = [
        {
            **check._asdict(),
            **asdict(check.result),
            "series": check.series or problem.target.name,
            "group": "all",
            "sample": "full",
            "horizon": "all",
        }
        for check in checks
    ]
    place = ["test", "source", "benchmark", "series", "group", "sample", "horizon"]
    return pd.DataFrame(rows)[
        [*place, "n", "estimate", "statistic", "p_value", "method", "verdict", "topic"]
    ]


def _version_table(
    problem: Problem,
    rivals: Mapping[str, Equation],
    dynamics: list[Track],
    statics: Mapping[str, Track],
    in_sample: pd.DataFrame,
) -> pd.DataFrame:
    first_step = in_sample[in_sample["steps"] == 1].set_index("source")["rmse"]
    return pd.DataFrame(
        {
            "source": (name := track.source),
            "formula": str(rivals[name].formula),
            "fitted_rmse": first_step[name],
            "static_rmse": scores.score(problem, statics[name])["rmse"] if statics else np.nan,
            "dynamic_rmse": scores.score(problem, track)["rmse"],
            "last_forecast": track.values[-1],
        }
        for track in dynamics
    )


def _views(
    problem: Problem, equation: Equation, own: Mapping[str, Track]
) -> dict[str, pd.DataFrame]:
    labels, target = problem.frequency.labels, problem.target
    shown = max(_YEARS_CHARTED * max(problem.frequency.per_year, 4), problem.steps)
    recent = np.arange(max(problem.origin - shown, target.start), min(problem.last, target.end) + 1)
    sample, ahead = equation.sample, [one for one in own.values() if one.source != "fitted"]
    periods = own["dynamic"].periods
    side_by_side = {"actual": tracks.outturns(problem, periods)} | {
        f"source {one.source}": np.append(
            one.values, np.full(len(periods) - len(one.values), np.nan)
        )
        for one in ahead
    }
    return {
        "recent": pd.DataFrame(
            {"period": labels(recent), "actual": tracks.outturns(problem, recent)}
        ),
        "residuals": pd.DataFrame(
            {
                "period": labels(sample.periods),
                "actual": sample.left,
                "fitted": sample.left - equation.fit.residuals,
                "residual": equation.fit.residuals,
            }
        ),
        "side_by_side": pd.DataFrame({"period": labels(periods), **side_by_side}),
        "scenarios": pd.DataFrame({"source": list(problem.scenarios)}),
    }

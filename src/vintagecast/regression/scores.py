"""How accurate the forecasts were, and where their errors and uncertainty come from."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from vintagecast import stats
from vintagecast.models.design.outliers import column_quantiles
from vintagecast.models.formula.equation import Equation
from vintagecast.models.formula.grid import Grid
from vintagecast.models.formula.outlook import Uncertainty
from vintagecast.regression.problem import Problem
from vintagecast.regression.tracks import Track, outturns

_SOURCES = (Uncertainty.SHOCKS, Uncertainty.PARAMETERS, Uncertainty.REGRESSORS)
SHARES = ["shocks", "parameters", "regressors"]


def score(problem: Problem, track: Track) -> dict[str, float]:
    previous = outturns(problem, track.last_known)
    return stats.accuracy(outturns(problem, track.periods), track.values, previous)._asdict()


def accuracy_table(problem: Problem, tracks: Iterable[Track]) -> pd.DataFrame:
    """One row a source, over all its periods: there is only one origin."""
    place = {"series": problem.target.name, "group": "all", "sample": "full", "horizon": "all"}
    table = pd.DataFrame({"source": one.source, **place, **score(problem, one)} for one in tracks)
    return table[table["n"] > 0].drop(columns="hit_rate").reset_index(drop=True)


def in_sample_table(problem: Problem, equations: Mapping[str, Equation]) -> pd.DataFrame:
    """Dynamic forecasts from every origin inside the sample, scored by steps ahead."""
    rows = []
    for source, equation in equations.items():
        grid, reach = equation.sample.grid, equation.formula.reach
        steps = min(problem.steps, max((grid.width - reach) // 2, 1))
        first, last = int(grid.periods[0]), int(grid.periods[-1])
        wide = Grid.of(problem.data, problem.frequency, first - 1, last + steps - 1)
        start = reach + 1
        windows = Grid(
            grid.frequency,
            sliding_window_view(wide.periods, start + steps),
            {name: sliding_window_view(one, start + steps) for name, one in wide.values.items()},
        )
        target = np.where(windows.periods <= last, windows.values[problem.target.name], np.nan)
        paths = equation.dynamic(windows, start, np.zeros((len(target), steps)))
        paths[~np.isfinite(paths)] = np.nan
        for step in range(steps):
            scored = stats.accuracy(target[:, start + step], paths[:, step], target[:, reach])
            rows.append({"source": source, "steps": step + 1, **scored._asdict()})
    return pd.DataFrame(rows).drop(columns="hit_rate")


def uncertainty_table(problem: Problem, tracks: Iterable[Track]) -> pd.DataFrame:
    """Each source of uncertainty alone gives a 90% band. Shares are of their squared widths."""
    settings, parts = problem.settings, []
    for track in tracks:
        assert track.outlook is not None
        alone = (track.outlook.paths(settings.draws, settings.seed, one) for one in _SOURCES)
        squares = np.vstack(
            [np.diff(column_quantiles(one, (0.05, 0.95)), axis=0) ** 2 for one in alone]
        )
        place = {
            "source": track.source,
            "period": problem.frequency.labels(track.periods),
            "steps": track.periods - problem.origin,
        }
        parts.append(
            pd.DataFrame(place | dict(zip(SHARES, squares / squares.sum(axis=0), strict=True)))
        )
    return pd.concat(parts, ignore_index=True)


def error_split(problem: Problem, tracks: Mapping[str, Track]) -> pd.DataFrame:
    """The ex ante error is the error with the regressors known, plus that of forecasting them."""
    if "ex_ante" not in tracks or not problem.held_back:
        return pd.DataFrame()
    known, forecast = tracks["dynamic"], tracks["ex_ante"]
    actual = outturns(problem, known.periods)
    columns = {
        "period": problem.frequency.labels(known.periods),
        "ex_ante_error": actual - forecast.values,
        "from_equation": actual - known.values,
        "from_regressors": known.values - forecast.values,
    }
    return pd.DataFrame(columns).dropna()


def regressor_table(problem: Problem, tracks: Iterable[Track]) -> pd.DataFrame:
    """The value that each forecast took for each regressor, and where it came from."""
    rows = []
    for track in tracks:
        assert track.outlook is not None
        grid, projections = track.outlook.central(), track.outlook.projections
        for name, lags in problem.formula.regressors.items():
            data, projection = problem.data[name], projections.get(name)
            assumed = problem.scenarios.get(track.source, {}).get(name)
            first = min(problem.origin, data.end) + 1
            actual = data.between(int(grid.periods[0]), problem.last)
            for period, value, outturn in zip(
                grid.periods.tolist(), grid.values[name], actual, strict=True
            ):
                if not first <= period <= problem.last - min(lags):
                    continue
                is_assumed = period > data.end or (assumed is not None and period >= assumed.start)
                basis = "scenario" if is_assumed else "data"
                if projection and period > projection.end:
                    basis = projection.model
                rows.append(
                    (track.source, name, problem.frequency.label(period), value, outturn, basis)
                )
    return pd.DataFrame(rows, columns=["source", "series", "period", "value", "actual", "basis"])

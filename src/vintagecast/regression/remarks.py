"""What a regression study used, assumed and left out."""

from collections.abc import Mapping

import numpy as np

from vintagecast.core.names import readable
from vintagecast.errors import listing
from vintagecast.models.formula.equation import Equation
from vintagecast.models.formula.faults import fault_at
from vintagecast.regression.problem import Problem
from vintagecast.regression.tracks import Track, held_back_grid


def facts(problem: Problem, equation: Equation, hac_lags: int) -> dict[str, str]:
    info, settings, formula = problem.history.info, problem.settings, equation.formula
    found = {
        "Target": " ".join(filter(None, [readable(info.name, info.label), info.entity])),
        "Equation": str(formula),
        "Estimation": f"Least squares on {equation.sample.span} ({len(equation.sample.left)} "
        f"{problem.frequency.noun}s); Newey-West errors with {hac_lags} lags",
        "Forecast": problem.span(problem.origin + 1, problem.last),
        "Interval": f"{100 * settings.coverage:g}%",
        "Information": problem.information(),
    }
    if formula.is_transformed:
        how = (
            "averaged over normal shocks, which gives the mean (for a log, the lognormal correction)"
            if settings.as_mean
            else "with no correction for the variance, which gives the median"
        )
        found["Retransformation"] = (
            f"{formula.left.label} is solved for {info.name} in levels, {how}"
        )
    return found


def notes(problem: Problem, equation: Equation, tracks: Mapping[str, Track]) -> list[str]:
    found, target, label = list(problem.notes), problem.target, problem.frequency.label
    if gaps := equation.sample.gaps:
        found.append(f"Periods were left out of the sample, because {listing(gaps, 5)}.")
    if (until := problem.settings.sample.end) and not problem.held_back:
        found.append(
            f"--until {until} holds nothing back: {target.name} ends in {label(target.end)}."
        )
    if problem.held_back < problem.steps:
        found.append(
            f"Forecasts after {label(target.end)} are dynamic by necessity: a static forecast needs "
            "actual values of the target's lags and of the regressors, and there are none yet."
        )
    if "static" in tracks and (missing := np.flatnonzero(np.isnan(tracks["static"].values))).size:
        grid, column = held_back_grid(problem, equation), equation.formula.reach + int(missing[0])
        reason = fault_at(equation.formula, grid, column).text
        found.append(f"There is no static forecast for {grid.label(column)}: {reason}.")
    conditional = [name for name, one in tracks.items() if one.conditional and name != "fitted"]
    if conditional:
        found.append(
            f"Conditional forecasts: {listing(conditional)}. They use realised or assumed values "
            "from after the origin, so they are not what could have been forecast at the time."
        )
    for name, scenario in problem.scenarios.items():
        outlook = tracks[name].outlook
        if outlook and (lacking := [one for one in outlook.projections if one not in scenario]):
            found.append(f"The scenario '{name}' lacks {listing(lacking)}, which ARIMA forecasts.")
    return found

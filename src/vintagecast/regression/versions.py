"""One long-run relation written three ways: in levels, with a lag, and correcting its error."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np
import pandas as pd

from vintagecast import stats
from vintagecast.errors import FitError
from vintagecast.models.formula.equation import Equation
from vintagecast.models.formula.expressions import Lag, Node, Trend, difference, operation
from vintagecast.models.formula.formula import INTERCEPT, Formula, Term
from vintagecast.regression import tracks
from vintagecast.regression.estimation import Check
from vintagecast.regression.levels import spelled
from vintagecast.regression.long_run import LongRun
from vintagecast.regression.problem import Problem
from vintagecast.regression.scores import score
from vintagecast.regression.tracks import Track

EQUILIBRIUM_ERROR = "lag(equilibrium error)"
_MOST_REGRESSORS = 20


@dataclass(frozen=True, eq=False)
class Versions:
    """The three equations, by name, with their forecasts. Empty where there is no comparison."""

    equations: Mapping[str, Equation] = field(default_factory=dict)
    dynamic: Mapping[str, Track] = field(default_factory=dict)
    static: Mapping[str, Track] = field(default_factory=dict)

    @classmethod
    def of(cls, problem: Problem, long_run: LongRun) -> "Versions":
        data, dynamic, static = tracks.main_data(problem), {}, {}
        try:
            equations = _equations(problem, long_run)
            for name, equation in equations.items():
                dynamic[name] = replace(
                    tracks.dynamic(name, problem, equation, data), left_side=None
                )
                if problem.held_back:
                    static[name] = tracks.static(problem, equation)
        except FitError as error:
            problem.notes.append(f"No error-correction model was compared: {error}.")
            return cls()
        return cls(equations, dynamic, static)

    def table(self, problem: Problem) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "source": name,
                "formula": str(equation.formula),
                "fitted_rmse": score(problem, tracks.fitted(problem, equation))["rmse"],
                "static_rmse": score(problem, self.static[name])["rmse"] if self.static else np.nan,
                "dynamic_rmse": score(problem, self.dynamic[name])["rmse"],
                "last_forecast": self.dynamic[name].values[-1],
            }
            for name, equation in self.equations.items()
        )

    def checks(self, problem: Problem) -> Iterator[Check]:
        """On one-step errors only: a dynamic path is one draw, however long."""
        for other in ("level", "lagged") if self.static else ():
            ecm, rival = self.static["ecm"], self.static[other]
            actual = tracks.outturns(problem, ecm.periods)
            result = stats.diebold_mariano(actual, ecm.values, rival.values, names=("ecm", other))
            yield Check("versions", "diebold_mariano", result, source="ecm", benchmark=other)


def _equations(problem: Problem, long_run: LongRun) -> dict[str, Equation]:
    """Nothing unless the series have unit roots. The formula's dummies enter every version.

    `ecm` takes Engle and Granger's two steps: its equilibrium error is the residual of the levels
    on each other, an intercept and any trend.
    """
    if not long_run.trending or len(long_run.right) > _MOST_REGRESSORS:
        return {}
    left, right = _term(long_run.left), [_term(node) for node in long_run.right]
    calendar = [term for term in problem.formula.terms if not term.node.lags]
    trends = [term for term in calendar if isinstance(term.node, Trend)]
    relation = problem.estimate(Formula(left, (INTERCEPT, *right, *trends)))
    changes = [_term(difference(node)) for node in long_run.right]
    error = Term(EQUILIBRIUM_ERROR, Lag(_residual(relation)))
    fixed = calendar if len(calendar) > len(trends) else [INTERCEPT, *trends]
    short_run = [term for term in fixed if term not in trends]
    return {
        "level": problem.estimate(Formula(left, (*fixed, *right))),
        "lagged": problem.estimate(Formula(left, (*fixed, *right, _term(Lag(left.node))))),
        "ecm": problem.estimate(
            Formula(_term(difference(left.node)), (*short_run, *changes, error))
        ),
    }


def _term(node: Node) -> Term:
    return Term(spelled(node), node)


def _residual(equation: Equation) -> Node:
    pairs = zip(equation.fit.coefficients.tolist(), equation.formula.terms, strict=True)
    parts = (operation("*", slope, term.node) for slope, term in pairs)
    return reduce(lambda rest, part: operation("-", rest, part), parts, equation.formula.left.node)

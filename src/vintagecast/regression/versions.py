"""One long-run relation written three ways: in levels, with a lag, and correcting its error."""

from functools import reduce

from vintagecast.models.formula.equation import Equation
from vintagecast.models.formula.expressions import Lag, Node, Trend, difference, operation
from vintagecast.models.formula.formula import INTERCEPT, Formula, Term
from vintagecast.regression.levels import spelled
from vintagecast.regression.long_run import LongRun
from vintagecast.regression.problem import Problem

EQUILIBRIUM_ERROR = "lag(equilibrium error)"
_MOST_REGRESSORS = 20


def versions(problem: Problem, long_run: LongRun) -> dict[str, Equation]:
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
    fixed = (
        calendar
        if problem.formula.has_intercept or len(calendar) > len(trends)
        else [INTERCEPT, *calendar]
    )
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

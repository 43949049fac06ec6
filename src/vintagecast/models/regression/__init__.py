"""A regression formula as a model: re-estimated at each origin, and solved dynamically."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta

from vintagecast.data.quantiles import LEVELS
from vintagecast.data.snapshot import Snapshot
from vintagecast.errors import FitError, InputError
from vintagecast.models.base import Model, Prediction, Request
from vintagecast.models.regression.estimation import (
    Equation,
    take_sample,
    variables_of,
    without_empty_terms,
)
from vintagecast.models.regression.exogenous import assuming
from vintagecast.models.regression.formula import Formula
from vintagecast.models.regression.notation import parse_formula
from vintagecast.models.regression.one_step import Origin, one_step, suits
from vintagecast.models.regression.solution import Solution


@dataclass(frozen=True)
class RegressionFit:
    equation: Equation
    request: Request
    draws: int

    def predict(self, snapshot: Snapshot) -> Prediction:
        formula, request = self.equation.formula, self.request
        known = variables_of(formula, snapshot)
        data = assuming(formula, known, request.scenario, known[formula.target].end + request.steps)
        solution = Solution.of_one(self.equation, data, request.steps)
        levels = solution.central().values[formula.target][solution.start :]
        bands = (
            solution.quantiles(LEVELS, self.draws, request.seed, request.transform)
            if self.draws
            else None
        )
        return Prediction(
            solution.in_unit(formula.target, levels, request.transform),
            None if bands is None else bands.T,
            {"coefficients": self._coefficients()} if request.explain else {},
            conditional=any(data[name] is not known[name] for name in known),
        )

    def _coefficients(self) -> list[dict[str, str | float]]:
        pairs = zip(self.equation.formula.labels, self.equation.fit.coefficients, strict=True)
        return [{"term": label, "coefficient": float(value)} for label, value in pairs]


def _first_period(snapshot: Snapshot, request: Request) -> int:
    limited = request.since is not None or request.window is not None
    return (request.history(snapshot) if limited else snapshot[request.target]).start


@dataclass(frozen=True)
class Regression(Model):
    """A formula, estimated by least squares on the series as published and solved dynamically.

    Regressors not yet known are forecast by bare `arima`.

    Args:
        formula: The equation, in the notation of `regress`.
        draws: Simulated paths behind the bands; 0 gives none.
        instruments: Terms between commas, for two-stage least squares.

    Example:
        >>> Regression("y ~ x + lag(y)").spec
        'regression("y ~ x + lag(y)")'
    """

    spec_name: ClassVar[str] = "regression"
    is_textbook: ClassVar[bool] = True
    worth_caching: ClassVar[bool] = False

    formula: str = ""
    draws: Annotated[int, Meta(ge=0, le=100_000)] = 1_000
    instruments: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.formula:
            raise InputError('regression needs a formula, like regression("y ~ x + lag(y)").')
        parse_formula(self.formula, instruments=self.instruments)

    def fit(self, snapshot: Snapshot, request: Request) -> RegressionFit:
        history = request.history(snapshot)
        formula = self._read(snapshot)
        if formula.target != request.target:
            raise InputError(
                f"regression('{self.formula}') explains {formula.target}, but the target is "
                f"{request.target}. Put the target on the left, or change --target."
            )
        data = variables_of(formula, snapshot)
        sample = take_sample(formula, data, _first_period(snapshot, request), history.end)
        return RegressionFit(Equation.estimate(without_empty_terms(sample)), request, self.draws)

    def has_shortcut(self, request: Request) -> bool:
        formula = parse_formula(self.formula, instruments=self.instruments)
        return request.steps == 1 and not request.scenario and suits(formula)

    def shortcut(
        self, snapshots: Sequence[Snapshot], requests: Sequence[Request]
    ) -> dict[int, Prediction]:
        alike: dict[Formula, dict[int, Origin]] = defaultdict(dict)
        for place, (snapshot, request) in enumerate(zip(snapshots, requests, strict=True)):
            with suppress(FitError):
                if (formula := self._read(snapshot)).target == request.target and suits(formula):
                    data = variables_of(formula, snapshot)
                    alike[formula][place] = data, _first_period(snapshot, request)
        made = {}
        for formula, origins in alike.items():
            rows = one_step(formula, list(origins.values()), requests[0].transform)
            for place, row in zip(origins, rows, strict=True):
                if np.isfinite(row).all():
                    made[place] = Prediction(row[:1], row[None, 1:] if self.draws else None)
        for place in (place for place in made if requests[place].explain):
            snapshot = snapshots[place]
            details = self.fit(snapshot, requests[place]).predict(snapshot).details
            made[place] = replace(made[place], details=details)
        return made

    def _read(self, snapshot: Snapshot) -> Formula:
        try:
            return parse_formula(self.formula, snapshot, self.instruments)
        except InputError as error:  # The series may be first published at a later origin.
            raise FitError(str(error).rstrip(".")) from None

    def nests(self, smaller: Model) -> bool:
        if not isinstance(smaller, Regression) or self.instruments or smaller.instruments:
            return False
        big, small = (parse_formula(one.formula.casefold()) for one in (self, smaller))
        terms = [{*(term.node for term in one.terms), *one.error_lags} for one in (small, big)]
        return big.left.node == small.left.node and terms[0] < terms[1]

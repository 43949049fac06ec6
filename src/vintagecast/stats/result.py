"""What a test answers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from math import nan
from typing import Any, ClassVar, ParamSpec

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Arguments = ParamSpec("Arguments")

#: Verdicts are given at this level, and intervals cover one minus it.
LEVEL = 0.05


@dataclass(frozen=True)
class TestResult:
    """`low` and `high` are a 95% interval for `estimate`.

    Where the test does not apply, `p_value` is NaN and `verdict` gives the reason.
    """

    __test__: ClassVar[bool] = False  # Not a pytest class.

    n: int
    method: str
    verdict: str
    estimate: float = nan
    statistic: float = nan
    p_value: float = nan
    low: float = nan
    high: float = nan

    def __str__(self) -> str:
        figures = f"statistic {self.statistic:.4g}, p-value {self.p_value:.4g}, n {self.n}"
        return f"{self.verdict}\n{figures} ({self.method})"


class NotApplicable(Exception):
    """Ends a test early with the reason, which `explained` turns into its result."""

    def __init__(self, reason: str, n: int, estimate: float = nan) -> None:
        self.result = TestResult(n, "none", reason, float(estimate))


def explained(test: Callable[Arguments, TestResult]) -> Callable[Arguments, TestResult]:
    @wraps(test)
    def run(*positional: Arguments.args, **keywords: Arguments.kwargs) -> TestResult:
        try:
            return test(*positional, **keywords)
        except NotApplicable as stop:
            return stop.result

    return run


def with_interval(finding: str, low: float, high: float) -> str:
    low, high = (float(f"{end:.3g}") for end in (low, high))  # So that 3110 is not 3.11e+03.
    return f"{finding} (95% interval {low:g} to {high:g})"


def holm(p_values: ArrayLike) -> Array:
    """Holm's adjusted p-values, valid however the tests depend on each other. NaN stays NaN."""
    given = np.asarray(p_values, dtype=float)
    count = np.count_nonzero(~np.isnan(given))
    order = np.argsort(given)[:count]
    adjusted = np.full(given.shape, nan)
    adjusted[order] = np.maximum.accumulate(given[order] * np.arange(count, 0, -1)).clip(max=1)
    return adjusted

"""What a significance test answers, t tests of an estimate, and the adjustment for many tests."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import wraps
from math import isnan, nan
from typing import ClassVar, NamedTuple, ParamSpec

import numpy as np
from numpy.typing import ArrayLike

from vintagecast.stats.arguments import Array

Arguments = ParamSpec("Arguments")

#: Verdicts are given at this level, and intervals cover one minus it.
LEVEL = 0.05


class Finding(StrEnum):
    """What a test found, at the 5% level."""

    NOT_SIGNIFICANT = "not significant"
    #: The estimate is significantly above, or below, its value under the null hypothesis.
    ABOVE = "above"
    BELOW = "below"
    #: The null hypothesis is rejected by a test that has no side.
    REJECTED = "rejected"
    TOO_FEW_DATA = "too few data"
    NOT_TESTED = "not tested"

    @classmethod
    def of(cls, p_value: float, side: float = 0) -> "Finding":
        """`side` is the estimate less its null, for a test that has a side."""
        if isnan(p_value):
            return cls.NOT_TESTED
        if p_value >= LEVEL:
            return cls.NOT_SIGNIFICANT
        return cls.ABOVE if side > 0 else cls.BELOW if side < 0 else cls.REJECTED

    @property
    def is_significant(self) -> bool:
        return self in (Finding.ABOVE, Finding.BELOW, Finding.REJECTED)

    @property
    def is_tested(self) -> bool:
        return self not in (Finding.TOO_FEW_DATA, Finding.NOT_TESTED)


@dataclass(frozen=True)
class TestResult:
    """`low` and `high` are a 95% interval for `estimate`.

    `finding` is the outcome for programs, and `verdict` the same in words, which may change.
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
    finding: Finding = field(kw_only=True)

    def __str__(self) -> str:
        figures = f"statistic {self.statistic:.4g}, p-value {self.p_value:.4g}, n {self.n}"
        return f"{self.verdict}\n{figures} ({self.method})"


class Estimate(NamedTuple):
    """A value whose error, over its standard error, follows t with `dof` degrees of freedom."""

    value: float
    error: float
    dof: float
    n: int
    method: str

    def interval(self) -> tuple[float, float]:
        from scipy.special import stdtrit

        margin = stdtrit(self.dof, 1 - LEVEL / 2) * self.error
        return float(self.value - margin), float(self.value + margin)

    def judge(
        self,
        *,
        none: str,
        above: str,
        below: str | None = None,
        null: float = 0,
    ) -> TestResult:
        """Test that the value is `null`; against larger values alone if there is no `below`."""
        from scipy.special import stdtr

        statistic = float((self.value - null) / self.error)
        tail = stdtr(self.dof, -statistic if below is None else -abs(statistic))
        p_value = float(tail if below is None else 2 * tail)
        low, high = self.interval()
        finding = Finding.of(p_value, statistic)
        words = {Finding.ABOVE: above, Finding.BELOW: below}.get(finding) or none
        verdict = with_interval(words, low, high)
        figures = float(self.value), statistic, p_value, low, high
        return TestResult(self.n, self.method, verdict, *figures, finding=finding)


class NotApplicable(Exception):
    """Ends a test early with the reason, which `explained` turns into its result."""

    finding = Finding.NOT_TESTED

    def __init__(self, reason: str, n: int, estimate: float = nan) -> None:
        self.result = TestResult(n, "none", reason, float(estimate), finding=self.finding)


class TooFewData(NotApplicable):
    """The test would apply to a longer sample."""

    finding = Finding.TOO_FEW_DATA


def explained(test: Callable[Arguments, TestResult]) -> Callable[Arguments, TestResult]:
    @wraps(test)
    def run(*positional: Arguments.args, **keywords: Arguments.kwargs) -> TestResult:
        try:
            return test(*positional, **keywords)
        except NotApplicable as stop:
            return stop.result

    return run


def with_interval(words: str, low: float, high: float) -> str:
    low, high = (float(f"{end:.3g}") for end in (low, high))  # So that 3110 is not 3.11e+03.
    return f"{words} (95% interval {low:g} to {high:g})"


def holm(p_values: ArrayLike) -> Array:
    """Holm's adjusted p-values, valid however the tests depend on each other. NaN stays NaN."""
    given = np.asarray(p_values, dtype=float)
    count = np.count_nonzero(~np.isnan(given))
    order = np.argsort(given)[:count]
    adjusted = np.full(given.shape, nan)
    adjusted[order] = np.maximum.accumulate(given[order] * np.arange(count, 0, -1)).clip(max=1)
    return adjusted


def simes(p_values: ArrayLike, shares: ArrayLike) -> Array:
    """One p-value from several tests (..., tests) of one null, weighted by their `shares`.

    It holds its size where the tests are positively dependent (Benjamini and Hochberg 1997).
    """
    given, weights = np.asarray(p_values, dtype=float), np.asarray(shares, dtype=float)
    reached = (given[..., None, :] <= given[..., None]) @ weights
    return (given * weights.sum() / reached).min(axis=-1)

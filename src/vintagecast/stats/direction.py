"""Does a forecast call the direction of change better than chance?"""

from math import inf

import numpy as np
from numpy.typing import ArrayLike

from vintagecast.stats.result import NotApplicable, TestResult, explained
from vintagecast.stats.sample import Estimate, Method, observe


@explained
def pesaran_timmermann(
    actual_change: ArrayLike,
    forecast_change: ArrayLike,
    steps: int = 1,
    *,
    method: Method = "robust",
    periods: ArrayLike | None = None,
) -> TestResult:
    """Test, one-sided, whether rises are called. The estimate is the hit rate above chance.

    The textbook variant is the 1992 statistic, which takes the periods to be independent.
    """
    sample, changes = observe(
        actual_change, forecast_change, steps=steps, periods=periods, method=method
    )
    sample.require()
    rose, called = (change > 0 for change in changes)
    if rose.var() == 0 or called.var() == 0:
        raise NotApplicable("not tested: the direction never varies", sample.n)
    agreement = 2 * (rose - rose.mean()) * (called - called.mean())
    independent = 4 * rose.var() * called.var() / sample.n
    if method == "textbook":
        error = np.sqrt(independent * (1 - 1 / sample.n))
        skill = Estimate(agreement.mean(), error, inf, sample.n, "textbook, independent periods")
    else:
        # Nearly perfect calls leave almost no variance to estimate, so independence is a floor.
        observed = sample.variance_of_sum(agreement) / sample.n**2
        skill = sample.estimate(agreement.mean(), max(observed, independent))
    return skill.judge(
        none="no significant skill at direction", above="calls the direction better than chance"
    )

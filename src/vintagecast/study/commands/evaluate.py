from dataclasses import dataclass, field
from typing import Literal

from vintagecast.study.base import Study
from vintagecast.study.commands.shared import ComparisonOptions, ReadingOptions, TargetOptions
from vintagecast.study.options import Inputs, Names, option


@dataclass(frozen=True, eq=False)
class Evaluate(Study, ReadingOptions, ComparisonOptions, TargetOptions):
    """Judge past forecasts: were they biased, efficient, and better than the alternatives?"""

    forecasts: Inputs = field(
        metadata=option("Files or folders of forecasts.", "inputs", positional=True)
    )
    actuals: Inputs = field(
        default=(),
        metadata=option("The outturns, unless the forecasts hold them.", "inputs", metavar="DATA"),
    )
    steps: int | None = field(
        default=None,
        kw_only=True,
        metadata=option(
            "How far ahead side-by-side forecasts were made (default 1).", least=1, most=1000
        ),
    )
    source: Names = field(
        default=(),
        kw_only=True,
        metadata=option("Keep only this source of the forecasts.", "names", metavar="NAME"),
    )
    errors_on: Names = field(
        default=(),
        kw_only=True,
        metadata=option(
            "Test whether this series, as known or forecast at the origin, foretold the errors.",
            "names",
            metavar="SERIES[=TRANSFORM]",
        ),
    )
    benchmarks: Literal["auto", "always", "none"] = field(
        default="auto",
        kw_only=True,
        metadata=option("Add the mean, random walk and AR; auto does unless the input is huge."),
    )

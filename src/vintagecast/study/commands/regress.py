from dataclasses import dataclass, field
from typing import Literal

from vintagecast.study.base import Study
from vintagecast.study.commands.shared import ReadingOptions
from vintagecast.study.options import Inputs, Pairs, When, option


@dataclass(frozen=True, kw_only=True, eq=False)
class Regress(Study, ReadingOptions):
    """Estimate a regression, test it, and forecast from it.

    The formula reads like "log(y) ~ log(x) + lag(log(y)) + trend + season + dummy(2020Q2)".
    """

    data: Inputs = field(
        kw_only=False, metadata=option("Files or folders of data.", "inputs", positional=True)
    )
    formula: str = field(
        kw_only=False, metadata=option('Like "y ~ x + lag(y) + lag(x, 2)".', positional=True)
    )
    start: When | None = field(
        default=None, metadata=option("The first period to estimate on.", "when", metavar="PERIOD")
    )
    until: When | None = field(
        default=None,
        metadata=option("Estimate up to here, and hold back later data.", "when", metavar="PERIOD"),
    )
    steps: int | None = field(
        default=None,
        metadata=option(
            "Periods to forecast (default: those held back or in the scenario, else a year).",
            least=1,
            most=600,
        ),
    )
    end: When | None = field(
        default=None,
        metadata=option(
            "The last period to forecast, instead of --steps.", "when", metavar="PERIOD"
        ),
    )
    scenario: Inputs = field(
        default=(),
        metadata=option(
            "Future values of the regressors; a `scenario` column names several.",
            "inputs",
            metavar="FILE",
        ),
    )
    add: Pairs = field(
        default=(),
        metadata=option("An add factor, in the left side's unit.", "pairs", metavar="PERIOD=VALUE"),
    )
    add_factors: Inputs = field(
        default=(), metadata=option("Add factors as period and value.", "inputs", metavar="FILE")
    )
    static: bool = field(
        default=False,
        metadata=option("Require static forecasts for every period, or say why there are none."),
    )
    retransform: Literal["median", "mean"] = field(
        default="median", metadata=option("What a transformed left side comes back as, in levels.")
    )
    level: float = field(
        default=95.0,
        metadata=option(
            "The coverage of `lower` to `upper`.", metavar="PERCENT", least=1, most=99.9
        ),
    )
    draws: int = field(
        default=10_000, metadata=option("Simulated paths for intervals.", least=100, most=200_000)
    )
    hac_lags: int | None = field(
        default=None,
        metadata=option("Newey-West lags (default: from the sample size).", least=0, most=1000),
    )
    drop_gaps: bool = field(
        default=False, metadata=option("Leave out the periods that a lagged series' gap touches.")
    )
    entity: str | None = field(
        default=None, metadata=option("Which entity of a panel.", metavar="NAME")
    )
    as_of: When | None = field(
        default=None, metadata=option("Use the data as known on this day.", "when", metavar="DATE")
    )

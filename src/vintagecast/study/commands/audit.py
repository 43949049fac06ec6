from dataclasses import dataclass, field
from typing import Literal

from vintagecast.study.base import Study
from vintagecast.study.commands.shared import ReadingOptions, ScoringOptions, TargetOptions
from vintagecast.study.options import Inputs, When, option


@dataclass(frozen=True, kw_only=True, eq=False)
class Audit(Study, ReadingOptions, ScoringOptions, TargetOptions):
    """Test a forecaster's record for overfitting, and repair its forecasts."""

    forecasts: Inputs = field(
        kw_only=False, metadata=option("The forecaster's record.", "inputs", positional=True)
    )
    actuals: Inputs = field(
        default=(),
        metadata=option("The outturns, unless the record holds them.", "inputs", metavar="DATA"),
    )
    steps: int | None = field(
        default=None,
        metadata=option(
            "How far ahead side-by-side forecasts were made (default 1).", least=1, most=1000
        ),
    )
    source: str | None = field(
        default=None,
        metadata=option("Of several forecasters, the one to repair.", metavar="SOURCE"),
    )
    predictors: Inputs = field(
        default=(),
        metadata=option("Data that the forecaster could have used.", "inputs", metavar="DATA"),
    )
    history: Inputs = field(
        default=(),
        metadata=option("Earlier outturns, for the null model's mean.", "inputs", metavar="DATA"),
    )
    null_start: When | None = field(
        default=None,
        metadata=option("The first period in the null model's mean.", "when", metavar="PERIOD"),
    )
    groups_year: int | None = field(
        default=None,
        metadata=option(
            "Without --groups, use the IMF's income groups of this year (default: the latest).",
            metavar="YEAR",
            least=1900,
        ),
    )
    draws: int = field(
        default=10_000,
        metadata=option("Bootstrap draws, given predictors; 0 for none.", least=0, most=1_000_000),
    )
    resample: Literal["observation", "country", "year"] = field(
        default="observation", metadata=option("What the bootstrap draws.")
    )
    cumulate: Literal["sum", "compound"] = field(
        default="sum", metadata=option("Add up a path's values, or compound them as percentages.")
    )
    slope_max_error: float | None = field(
        default=None,
        metadata=option(
            "For the Copas slopes, do not clip, and drop errors above X.", metavar="X", least=0
        ),
    )
    slope_trim: float | None = field(
        default=None,
        metadata=option(
            "For the cumulative slopes, do not clip, and drop the largest P percent of errors.",
            metavar="P",
            least=0,
            most=50,
        ),
    )

from dataclasses import dataclass, field

from vintagecast.study.base import Study
from vintagecast.study.commands.modelling import ModelOptions
from vintagecast.study.commands.shared import ComparisonOptions, ReadingOptions
from vintagecast.study.options import Inputs, option


@dataclass(frozen=True, eq=False)
class Backtest(Study, ReadingOptions, ComparisonOptions, ModelOptions):
    """Race models over past origins, with only what was known at each."""

    data: Inputs = field(metadata=option("Files or folders of data.", "inputs", positional=True))
    against: Inputs = field(
        default=(),
        kw_only=True,
        metadata=option("Rival forecasts; models run at their origins.", "inputs", metavar="FILE"),
    )
    origins: Inputs = field(
        default=(),
        kw_only=True,
        metadata=option(
            "releases (default), vintages, or a file of dates; overrides a rival's.",
            "inputs",
            metavar="O",
            words=("releases", "vintages"),
        ),
    )
    refit: int = field(
        default=1,
        kw_only=True,
        metadata=option("Estimate again at every N-th origin.", least=1, most=1_000_000),
    )

from dataclasses import dataclass, field
from typing import Literal

from vintagecast.study.base import Study
from vintagecast.study.commands.modelling import ModelOptions
from vintagecast.study.commands.shared import ReadingOptions
from vintagecast.study.options import Inputs, When, option


@dataclass(frozen=True, eq=False)
class Forecast(Study, ReadingOptions, ModelOptions):
    """Forecast from today's data, with bands, the news behind it and its track record."""

    data: Inputs = field(metadata=option("Files or folders of data.", "inputs", positional=True))
    as_of: When | None = field(
        default=None,
        kw_only=True,
        metadata=option("Use only what was known on this day.", "when", metavar="DATE"),
    )
    news_since: When | None = field(
        default=None,
        kw_only=True,
        metadata=option(
            "Explain the change since this day (default: a month before the newest data).",
            "when",
            metavar="DATE",
        ),
    )
    scenario: Inputs = field(
        default=(),
        kw_only=True,
        metadata=option("Assumed future values, for var and bvar.", "inputs", metavar="FILE"),
    )
    against: Inputs = field(
        default=(),
        kw_only=True,
        metadata=option("A consensus, to show and to combine with.", "inputs", metavar="FILE"),
    )
    forecasts_in: Literal["target", "levels"] = field(
        default="target",
        kw_only=True,
        metadata=option("Whether your own forecasts are in the target's unit or in levels."),
    )

"""The options of the commands that run models."""

from dataclasses import dataclass, field
from typing import Any

from vintagecast.study.commands.shared import TargetOptions
from vintagecast.study.options import Names, Pairs, When, option


@dataclass(frozen=True, kw_only=True, eq=False)
class ModelOptions(TargetOptions):
    models: Any = field(
        default=(),
        metadata=option(
            "A model, such as auto (default), ar, ar(2), ridge or forest(trees=200).",
            "models",
            flag="--model",
            metavar="SPEC",
        ),
    )
    steps: int | None = field(
        default=None,
        metadata=option("Forecast 1 to N periods past the last observation.", least=1, most=1200),
    )
    predictors: Names = field(
        default=(),
        metadata=option(
            "Use this predictor (default: every other series).",
            "names",
            flag="--predictor",
            metavar="SERIES",
        ),
    )
    code: Pairs = field(
        default=(),
        metadata=option(
            "How a predictor is made stationary: level, diff, log, logdiff, or 1-7.",
            "pairs",
            metavar="SERIES=CODE",
        ),
    )
    window: int | None = field(
        default=None,
        metadata=option("Estimate on the last N periods (default: all).", least=1, most=1_000_000),
    )
    estimate_from: When | None = field(
        default=None, metadata=option("Estimate on nothing earlier.", "when", metavar="PERIOD")
    )
    record: int = field(
        default=40,
        metadata=option(
            "Learn bands and weights from the last N errors; 0 skips them.", least=0, most=1000
        ),
    )
    backfill: str | None = field(
        default=None,
        metadata=option(
            "Extend the target back with this series, for estimation only.",
            metavar="SERIES[:TRANSFORM]",
        ),
    )

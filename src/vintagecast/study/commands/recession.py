from dataclasses import dataclass, field
from typing import Literal

from vintagecast.study.base import Study
from vintagecast.study.commands.shared import ReadingOptions
from vintagecast.study.options import Inputs, Names, Pairs, When, option


@dataclass(frozen=True, kw_only=True, eq=False)
class Recession(Study, ReadingOptions):
    """Recession probabilities and their record, from labels known at the time."""

    data: Inputs = field(
        kw_only=False, metadata=option("Files or folders of data.", "inputs", positional=True)
    )
    event: Literal["nber", "fall", "own"] | None = field(
        default=None,
        metadata=option("An NBER recession (default), a fall in --target, or its own 0/1 values."),
    )
    target: str | None = field(
        default=None,
        metadata=option("The series that falls, or your 0/1 series.", metavar="SERIES"),
    )
    within: int | None = field(
        default=None,
        metadata=option(
            "The event counts in any of the next N periods (nber: 12 months).", least=1, most=120
        ),
    )
    steps: int | None = field(
        default=None,
        metadata=option(
            "A fall in each of N periods past the last observation.", least=1, most=120
        ),
    )
    models: Names = field(
        default=(),
        metadata=option(
            "probit, logit, forest or lstm, with settings as forest(trees=200). Default: all.",
            "names",
            flag="--model",
            metavar="SPEC",
        ),
    )
    indicator: Pairs = field(
        default=(),
        metadata=option(
            "The series that plays a leading indicator's role, such as long=GS10.",
            "pairs",
            metavar="ROLE=SERIES",
        ),
    )
    predictors: Names = field(
        default=(),
        metadata=option("Also use this series.", "names", flag="--predictor", metavar="SERIES"),
    )
    code: Pairs = field(
        default=(),
        metadata=option(
            "How a further predictor is made stationary: level, diff, log, logdiff, or 1-7.",
            "pairs",
            metavar="SERIES=CODE",
        ),
    )
    entity: Names = field(
        default=(), metadata=option("The one entity of a panel to use.", "names", metavar="NAME")
    )
    against: Inputs = field(
        default=(),
        metadata=option(
            "Rival probabilities; models run at their origins.", "inputs", metavar="FILE"
        ),
    )
    start: When | None = field(
        default=None, metadata=option("The first target period.", "when", metavar="PERIOD")
    )
    end: When | None = field(
        default=None, metadata=option("The last target period.", "when", metavar="PERIOD")
    )
    subperiod: Names = field(
        default=(),
        metadata=option("Also score these target periods apart.", "names", metavar="FIRST:LAST"),
    )
    release: When = field(
        default="first",
        metadata=option("The outcome: first, a number, latest or a date.", "when", metavar="R"),
    )
    benchmark: str | None = field(
        default=None, metadata=option("The source to compare the others with.", metavar="SOURCE")
    )
    threshold: float = field(
        default=0.5, metadata=option("The probability that counts as an alarm.", least=0, most=1)
    )
    highlight: Names = field(
        default=(),
        metadata=option("Show what each source said in this period.", "names", metavar="PERIOD"),
    )
    hindsight: bool = field(
        default=False,
        metadata=option("Also cross-validate on revised data, to show how much that flatters."),
    )
    refit: int | None = field(
        default=None,
        metadata=option(
            "Estimate again at every N-th origin (default: yearly).", least=1, most=1_000_000
        ),
    )

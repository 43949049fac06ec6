"""Groups of options that several commands take."""

from dataclasses import dataclass, field
from typing import Literal

from vintagecast.study.base import Command
from vintagecast.study.options import Inputs, Names, Pairs, When, option

TransformName = Literal["level", "diff", "log", "growth", "annualised", "yoy"]


@dataclass(frozen=True, kw_only=True, eq=False)
class ReadingOptions(Command):
    """How files are read and dated."""

    lag: Pairs = field(
        default=(),
        metadata=option(
            "Days after its period that a series without vintages is published, or a series "
            "that it is published with.",
            "pairs",
            metavar="SERIES=DAYS",
        ),
    )
    dates: Literal["day-first", "month-first"] | None = field(
        default=None, metadata=option("The order in dates such as 01/02/2020, if ambiguous.")
    )
    decimal: Literal["point", "comma"] | None = field(
        default=None, metadata=option("The decimal mark in numbers such as 1,234, if ambiguous.")
    )
    sheet: Names = field(
        default=(), metadata=option("Read only this sheet of a workbook.", "names", metavar="NAME")
    )
    vintage_rule: Literal["auto", "carry", "snapshot"] = field(
        default="auto",
        metadata=option("Whether a long table's vintage carries forward the periods it lacks."),
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class TargetOptions(Command):
    """What is forecast, and in what unit."""

    target: str | None = field(
        default=None,
        metadata=option("The series to forecast; optional if there is one.", metavar="SERIES"),
    )
    transform: TransformName | None = field(
        default=None, metadata=option("The unit in which the target is forecast and scored.")
    )
    entity: Names = field(
        default=(), metadata=option("Keep only this entity of a panel.", "names", metavar="NAME")
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class ScoringOptions(Command):
    """Which forecasts are scored, against which outturn."""

    start: When | None = field(
        default=None, metadata=option("The first target period.", "when", metavar="PERIOD")
    )
    end: When | None = field(
        default=None, metadata=option("The last target period.", "when", metavar="PERIOD")
    )
    release: When = field(
        default="first",
        metadata=option("The outturn: first, a number, latest or a date.", "when", metavar="R"),
    )
    round: When | None = field(
        default=None,
        metadata=option("One round: spring, fall, or month 1-3 of a quarter.", "when", metavar="R"),
    )
    clip: float | None = field(
        default=None,
        metadata=option("Clip forecasts and outturns to plus or minus X.", metavar="X", least=0),
    )
    max_error: float | None = field(
        default=None, metadata=option("Drop pairs whose error exceeds X.", metavar="X", least=0)
    )
    forecasts_in: Literal["target", "levels"] = field(
        default="target",
        metadata=option("Whether your own forecasts are in the target's unit or in levels."),
    )
    groups: Inputs = field(
        default=(), metadata=option("A table of entity and group.", "inputs", metavar="FILE")
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class ComparisonOptions(ScoringOptions):
    """How sources are compared."""

    benchmark: str | None = field(
        default=None, metadata=option("The source to compare the others with.", metavar="SOURCE")
    )
    nested: Names = field(
        default=(),
        metadata=option("Test this nested pair with Clark-West.", "names", metavar="SMALL:BIG"),
    )
    by: Literal["horizon", "steps"] = field(
        default="horizon", metadata=option("Pair and tabulate sources by horizon or by steps.")
    )
    subperiod: Names = field(
        default=(),
        metadata=option("Also score these target periods apart.", "names", metavar="FIRST:LAST"),
    )
    method: Literal["robust", "textbook"] = field(
        default="robust", metadata=option("Tests that keep their size, or the textbook variants.")
    )

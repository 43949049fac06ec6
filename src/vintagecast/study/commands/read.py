"""The options of `read`."""

from dataclasses import dataclass, field
from os import PathLike
from typing import ClassVar

from vintagecast.study.base import Study
from vintagecast.study.commands.shared import ReadingOptions
from vintagecast.study.options import Inputs, When, option


@dataclass(frozen=True, eq=False)
class Read(ReadingOptions, Study):
    """Say what files hold, and convert them.

    Prints each file's layout and each series' frequency, span, vintages and gaps. An archive
    (--to NAME.parquet) that exists already gains the new vintages and keeps the old ones.
    """

    saves_results: ClassVar[bool] = False

    files: Inputs = field(
        metadata=option("Files, folders or archives.", "inputs", metavar="FILE", positional=True)
    )
    as_of: When | None = field(
        default=None,
        kw_only=True,
        metadata=option("Only what was known on this day.", "when", metavar="DATE"),
    )
    to: str | PathLike[str] | None = field(
        default=None,
        kw_only=True,
        metadata=option("Write a .csv table or a .parquet archive.", metavar="OUT", saved=False),
    )
    vintage: When | None = field(
        default=None,
        kw_only=True,
        metadata=option(
            "Take data without vintages as the vintage of this day, or of today.",
            "when",
            metavar="DATE|today",
        ),
    )

import os
from dataclasses import dataclass, field

from vintagecast.study.base import Command
from vintagecast.study.options import Names, Pairs, option


@dataclass(frozen=True, eq=False)
class Fetch(Command):
    """Download publishers' files, or every input of a study file.

    A SOURCE is STUDY.toml, or is like fred:GDPC1,UNRATE, alfred:GDPC1, fred-md, fred-qd,
    rtdsm:ROUTPUTQvQd, spf:medianGrowth, tealbook, weo, weo:Apr2018, abs:850101, rba:h3 or
    worldbank:NE.EXP.GNFS.ZS. ALFRED needs a key in FRED_API_KEY.
    """

    sources: Names = field(
        metadata=option("What to download.", "names", positional=True, metavar="SOURCE")
    )
    data: str | os.PathLike[str] = field(
        default="data", kw_only=True, metadata=option("The folder to save in.", metavar="DIR")
    )
    address: Pairs = field(
        default=(),
        kw_only=True,
        metadata=option("Use another address for a publisher.", "pairs", metavar="NAME=URL"),
    )
    progress: bool = field(
        default=True, kw_only=True, metadata=option("Show a progress bar on a terminal.")
    )

import os
from dataclasses import dataclass, field

from vintagecast.study.base import Machine
from vintagecast.study.options import option


@dataclass(frozen=True, eq=False)
class Run(Machine):
    """Run a saved study file."""

    study: str | os.PathLike[str] = field(
        metadata=option("A study file.", positional=True, metavar="STUDY.toml")
    )
    data: str | os.PathLike[str] | None = field(
        default=None,
        kw_only=True,
        metadata=option("The folder that the study's paths start from.", metavar="DIR"),
    )

"""The base of every command, and the table of commands."""

import os
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar

from vintagecast.errors import unknown
from vintagecast.study.options import declared, option

if TYPE_CHECKING:
    from vintagecast.parallel import Workers
    from vintagecast.study.result import Result

#: Each has its options in `commands/NAME.py`, as the class `Name`, and `run` in `jobs/NAME.py`.
COMMANDS = (
    "demo",
    "read",
    "backtest",
    "forecast",
    "evaluate",
    "audit",
    "regress",
    "recession",
    "fetch",
    "run",
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Command:
    """Checked options. The docstring of a subclass is its help text."""

    #: Whether the command line writes a results folder even without `--out`.
    saves_results: ClassVar[bool] = False

    def __post_init__(self) -> None:
        for one in declared(type(self)):
            object.__setattr__(self, one.name, one.normalise(getattr(self, one.name)))

    @property
    def command(self) -> str:
        return type(self).__name__.lower()

    def run(self) -> "Result":
        return resolve_name(f"vintagecast.study.jobs.{self.command}:run")(self)


@dataclass(frozen=True, kw_only=True, eq=False)
class Machine(Command):
    """Where a job runs and writes. Never saved, so a shared study cannot choose these."""

    saves_results: ClassVar[bool] = True

    out: str | os.PathLike[str] | None = field(
        default=None, metadata=option("The results folder.", metavar="DIR", saved=False)
    )
    jobs: int | None = field(
        default=None,
        metadata=option("Workers (default: all cores).", saved=False, least=1, most=1024),
    )
    cluster: str | None = field(
        default=None,
        metadata=option("Run on this Dask scheduler.", metavar="ADDRESS", saved=False),
    )
    progress: bool = field(
        default=True, metadata=option("Show a progress bar on a terminal.", saved=False)
    )

    @property
    def workers(self) -> "Workers":
        from vintagecast.parallel import Workers

        return Workers(self.jobs, self.cluster, self.progress)


@dataclass(frozen=True, kw_only=True, eq=False)
class Study(Machine):
    """A job that is saved as study.toml and writes a results folder."""

    title: str | None = field(default=None, metadata=option("The report's title."))
    seed: int = field(default=0, metadata=option("The random seed.", least=0, most=2**63 - 1))

    def run(self) -> "Result":
        from vintagecast.study.folder import check_folder

        if self.out is not None:
            check_folder(self.out, self)
        result = super().run()
        if self.out is not None:
            result.save(self.out)
        return result


def command_class(name: str) -> Any:
    if name not in COMMANDS:
        raise unknown("command", name, COMMANDS)
    return resolve_name(f"vintagecast.study.commands.{name}:{name.capitalize()}")

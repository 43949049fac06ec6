"""The `vintagecast` program."""

import inspect
import io
import os
import sys
from typing import Any

import click

from vintagecast.cli.parameters import parameters
from vintagecast.errors import InputError
from vintagecast.parallel.local import ONE_THREAD
from vintagecast.report.plain import printable
from vintagecast.study.base import COMMANDS, command_class

DEFAULT_FOLDER = "vintagecast-results"


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        command = command_class(cmd_name)
        return click.Command(
            cmd_name,
            params=parameters(command),
            callback=lambda **typed: _run(command, typed),
            help=inspect.getdoc(command),
        )


def _run(command: Any, typed: dict[str, Any]) -> None:
    options = {name: value for name, value in typed.items() if value not in (None, ())}
    if command.saves_results:
        options.setdefault("out", DEFAULT_FOLDER)
    result = command(**options).run()
    click.echo(repr(result))
    if result.saved_to:
        click.echo(f"\nReport: {printable(str(result.saved_to / 'report.html'))}")


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="vintagecast")
def program() -> None:
    """Forecast the economy, judge any forecast and repair it, in real time."""


def main() -> None:
    os.environ.update(ONE_THREAD | dict(os.environ))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        program(prog_name="vintagecast")
    except (InputError, OSError) as error:
        click.echo(f"Error: {printable(str(error))}", err=True)
        sys.exit(2)

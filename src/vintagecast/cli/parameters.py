"""A command's declared options as Click parameters."""

from typing import Any

import click

from vintagecast.study.options import Declared, declared


def parameters(command: Any) -> list[click.Parameter]:
    """Values stay text, and unset ones None: the command's class checks and fills them."""
    options = declared(command)
    return [_argument(one) if one.option.positional else _option(one) for one in options]


def _argument(one: Declared) -> click.Argument:
    metavar = one.flag + ("..." if one.repeatable else "")
    return click.Argument(
        [one.name],
        nargs=-1 if one.repeatable else 1,
        required=one.required,
        metavar=metavar if one.required else f"[{metavar}]",
    )


def _option(one: Declared) -> click.Option:
    if one.hint is bool:
        flag = f"{one.flag}/--no-{one.flag[2:]}" if one.default else one.flag
        return click.Option([flag, one.name], is_flag=True, default=None, help=one.option.help)
    extras = [
        f"One of: {', '.join(one.choices)}." if one.choices else "",
        "Repeatable." if one.repeatable else "",
        "" if one.required or one.default in (None, ()) else f"Default: {one.default}.",
    ]
    usual = "CHOICE" if one.choices else "N" if one.option.least is not None else "TEXT"
    return click.Option(
        [one.flag, one.name],
        multiple=one.repeatable,
        required=one.required,
        metavar=one.option.metavar or usual,
        help=" ".join(filter(None, [one.option.help, *extras])),
    )

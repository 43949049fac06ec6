"""Pieces of sentences."""

import math
from collections.abc import Iterable
from itertools import groupby

import pandas as pd

from vintagecast.errors import listing


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def joined(names: Iterable[object], most: int = 6) -> str:
    """`a, b and c`, cut short after `most`."""
    texts = [str(name) for name in names]
    if not 1 < len(texts) <= most:
        return listing(texts, most)
    return f"{', '.join(texts[:-1])} and {texts[-1]}"


def figure(value: float, digits: int = 3) -> str:
    """So many significant digits, without an exponent for ordinary sizes."""
    if math.isinf(value):
        return "too large to compute"
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e12 else f"{value:#.{digits}g}".rstrip(".")


def round_name(name: str) -> str:
    return f"the month-{name} round" if name.isdecimal() else f"the {name} round"


def cells_named(rows: pd.DataFrame, by: str) -> str:
    """`at horizons 0 to 2 and 4`, for each round among the rows."""
    leads = {name: _leads(one[by], by) for name, one in rows.groupby("round", sort=False)}
    if len(leads) > 1 and len(set(leads.values())) == 1:
        return f"{next(iter(leads.values()))} in {len(leads)} rounds"
    if len(leads) > 2:
        return f"{_leads(rows[by], by)} in some rounds"
    return joined(f"{text} in {round_name(name)}" if name else text for name, text in leads.items())


def _leads(values: pd.Series, by: str) -> str:
    distinct = sorted(set(values))
    parts: list[object] = []
    for _, places in groupby(enumerate(distinct), lambda place: place[1] - place[0]):
        run = [value for _, value in places]
        parts += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else run
    if by == "steps":
        return f"at {joined(parts)} step{'' if distinct == [1] else 's'} ahead"
    return f"at horizon{'s' if len(distinct) > 1 else ''} {joined(parts)}"

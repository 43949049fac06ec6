"""Tables with periods or dates across the top: triangles, and series laid on their side."""

from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from vintagecast.core.arrays import Bools
from vintagecast.core.history import VintageRule
from vintagecast.core.periods import Frequency
from vintagecast.errors import InputError
from vintagecast.sources.cells import Cells, matches
from vintagecast.sources.dates import Stamps, days, stamps
from vintagecast.sources.file import File
from vintagecast.sources.found import Found
from vintagecast.sources.numbers import is_missing, is_number
from vintagecast.sources.tables.columns import labels, table_periods, unmerged
from vintagecast.sources.tables.data import histories_of
from vintagecast.sources.tables.down import read_down
from vintagecast.sources.tables.forecasts import forecasts_of
from vintagecast.sources.tables.locate import SUMMARY
from vintagecast.sources.tables.melt import labels_of, melt, note_ignored
from vintagecast.sources.tables.roles import TIME_ROLES
from vintagecast.sources.tables.table import Table


class _Shape(NamedTuple):
    """One way to read a triangle."""

    forecasts: bool
    periods_down: bool


def read_across(table: Table, file: File, name: str) -> Found:
    columns = table.dated_columns
    stray = [c for c in table.others if columns[0] < c < columns[-1] and c not in set(columns)]
    if stray:
        raise table.header.error(
            stray[0], "is not a period or a date like its neighbours. Correct it."
        )
    after = [c for c in table.others if c > columns[-1] and table.is_numeric(c)]
    mistyped = [c for c in after if not table.names[c][:1].isalpha()]
    if mistyped:
        raise table.header.error(
            mistyped[0], "is not a period or a date like its neighbours. Correct it."
        )
    note_ignored(table, after)
    if table.first_of(*TIME_ROLES):
        return _triangle(table, file, name)
    return _on_its_side(table, file, name)


def _on_its_side(table: Table, file: File, name: str) -> Found:
    """A row for each series, entity or forecaster."""
    columns = table.dated_columns
    figures = is_number(table.body[:, columns]).any(axis=1)
    table = replace(table, body=table.body[figures] if figures.any() else table.body)
    unnamed = [column for column in table.others if column < columns[0]]
    if not table.first_of("series", "entity", "source") and columns[0] == 0:
        unnamed = [c for c in table.others if c > columns[-1] and not table.is_numeric(c)]
    naming = [table.roles[role] for role in ("series", "source") if role in table] or unnamed
    if naming and "entity" not in table and _are_distinct(table.body[:, naming[0]]):
        turned = Cells(table.body.sheet, np.vstack([table.header.index, table.body.index]).T)
        names = Table.of(turned[naming[0]], turned).names
        found = read_down(
            Table(turned[naming[0]], turned[columns], ["period", *names[1:]]), file, name
        )
        found.layout = found.layout.replace("wide", "periods across")
        return found
    if "entity" in table and (totals := matches(table["entity"].strings, SUMMARY)).any():
        table.body.sheet.note("rows of totals and averages were left out.")
        table = replace(table, body=table.body[~totals])
    by_row = labels_of(table, "series", "entity", "frequency", "label", "unit")
    for role in ("entity", "series") if len(unnamed) > 1 else ("series", "entity"):
        if role not in by_row and unnamed:
            by_row[role] = labels(unmerged(table.body[:, unnamed.pop(0)]))
    rows = melt(table, columns, _row_of(stamps(table.header[columns])), by_row, {})
    return Found("data, periods across", histories_of(rows.named(series=name or "value"), "auto"))


def _are_distinct(cells: Cells) -> bool:
    return len(cells.distinct()[1]) == len(cells)


def _row_of(written: Stamps) -> Stamps:
    return Stamps(written.last_day[None], written.months[None])


def _triangle(table: Table, file: File, name: str) -> Found:
    columns = table.dated_columns
    header = table.header[columns]
    role = table.first_of("origin", "vintage")
    if role and table.first_of("period", "year"):
        raise InputError(
            f"{table.place}: there are columns of periods and of {role}s, and dates across the top "
            "as well. Keep two of the three."
        )
    down = stamps(unmerged(table[role])) if role else table_periods(table)
    shape = _shape(table, file, down, stamps(header), ~is_missing(table.body[:, columns]))
    by_row: dict[str, Any] = labels_of(table, "series", "entity", "source")
    by_column = {}
    if shape.periods_down:
        periods, by_column["day"] = down, days(header).astype(float)
    else:
        key = role or table.first_of("period")
        exact = days(unmerged(table[key])) if key and "year" not in table else down.last_day
        periods, by_row["day"] = _row_of(stamps(header)), exact.astype(float)
    rows = melt(table, columns, periods, by_row, by_column)
    if shape.forecasts:
        forecasts = forecasts_of(rows.named(source=name or "forecast"))
        side = "periods" if shape.periods_down else "origins"
        return Found(f"forecasts, triangle with {side} down", forecasts=[forecasts])
    rule: VintageRule = "carry" if file.reading.vintage_rule == "carry" else "snapshot"
    return Found("data, triangle", histories_of(rows.named(series=name or "value"), rule))


def _shape(table: Table, file: File, down: Stamps, across: Stamps, held: Bools) -> _Shape:
    """Data lie before their vintage and forecasts after their origin; names and spelling help."""
    corner = table.names[table.roles[table.first_of(*TIME_ROLES) or ""]].casefold()
    scores = {}
    for shape in map(_Shape._make, product((False, True), (True, False))):
        periods, dates, cells = (
            (down, across, held) if shape.periods_down else (across, down, held.T)
        )
        fit = _fit(shape.forecasts, periods, dates, cells)
        if fit is None or (not shape.forecasts and table.first_of("origin", "source")):
            continue
        named = table.first_of("origin", "vintage") is not None
        scores[shape] = (
            file.want == ("forecasts" if shape.forecasts else "data"),
            _mid_month(dates) - _mid_month(periods),
            (not shape.periods_down)
            if named
            else shape.periods_down and corner != "date" and bool(corner),
            fit,
        )
    if not scores:
        raise InputError(
            f"{table.place}: periods run down and across, but the values lie neither before their "
            "vintages nor after their origins. Give a long table with a 'vintage' or 'origin'."
        )
    return max(scores, key=scores.__getitem__)


def _fit(forecasts: bool, periods: Stamps, dates: Stamps, held: Bools) -> float | None:
    """How well `held[period, date]` suits data or forecasts; None where it cannot be those."""
    frequency = periods.frequency()
    ends = frequency.last_day(periods.periods(frequency))
    ahead = held & (ends[:, None] >= dates.last_day)
    share = ahead.sum() / max(held.sum(), 1)
    if not forecasts:
        # Vintages mostly go back to the same start, where forecasts move on.
        rooted = held[ends.argmin()].mean() > 0.5
        return 1 - share + (0.5 if rooted else -0.5) if share <= 0.5 else None
    looks_ahead = ahead.any(axis=0) | (held.sum(axis=0) <= 2)
    return float(share) if looks_ahead.mean() >= 0.5 else None


def _mid_month(written: Stamps) -> int:
    """1 for dates inside their months, as publication days are and periods are not."""
    before, after = (Frequency.MONTHLY.period_of(written.last_day + by) for by in (-1, 1))
    return int(np.mean(before == after) > 0.5)

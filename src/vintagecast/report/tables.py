"""A table block as text cells, for the page and the terminal."""

from dataclasses import dataclass

from vintagecast.report.document import Table
from vintagecast.report.labels import cells, heading, is_number_column
from vintagecast.report.selectors import Choice, split

MOST_ROWS = 12_000
MOST_ROWS_IN_VIEW = 400


@dataclass(frozen=True)
class TextTable:
    """`bodies` holds the rows under each choice. `cut` says whether any were left out."""

    headings: list[str]
    numeric: list[bool]
    bodies: list[tuple[Choice, list[tuple[str, ...]]]]
    cut: bool


def as_cells(table: Table) -> TextTable:
    frame = table.frame
    named = table.columns or {c: heading(c) for c in frame.columns if c not in table.select}
    shown = [column for column in named if column in frame]
    bodies, total = [], 0
    by_column = {column: frame[column] for column in shown}
    for choice, rows in split(frame, table.select):
        if total >= MOST_ROWS:
            break
        kept = rows[:MOST_ROWS_IN_VIEW]
        texts = [cells(by_column[c].iloc[kept], table.decimals.get(c)) for c in shown]
        bodies.append((choice, texts))
        total += len(kept)
    filled = [i for i in range(len(shown)) if any(any(texts[i]) for _, texts in bodies)]
    return TextTable(
        [named[shown[i]] for i in filled],
        [is_number_column(by_column[shown[i]]) for i in filled],
        [(choice, list(zip(*(t[i] for i in filled), strict=True))) for choice, t in bodies],
        cut=total < len(frame),
    )

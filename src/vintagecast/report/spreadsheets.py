"""Tables as CSV files and as a workbook, with users' text kept as text."""

import io
import math
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from vintagecast.core.escaping import FORMULA_START
from vintagecast.core.findings import Findings

#: A larger table is in its CSV file alone: a workbook takes seconds to write at this size.
MOST_SHEET_CELLS = 400_000
_LONGEST_SHEET_NAME = 31


def csv_bytes(table: pd.DataFrame) -> bytes:
    """UTF-8 at full precision. Text that would run as a formula gets an apostrophe first."""
    columns = [_csv_column(column) for _, column in table.items()]
    names = _defused(pa.array([str(name) for name in table.columns], pa.string())).to_pylist()
    texts = [pc.unique(column) for column in columns if pa.types.is_large_string(column.type)]
    special = any(pc.any(pc.match_substring_regex(text, '[",;\t\r\n]')).as_py() for text in texts)
    content = io.BytesIO(
        pd.DataFrame(columns=names).to_csv(index=False, lineterminator="\n").encode()
    )
    content.seek(0, io.SEEK_END)
    style = "needed" if special else "none"
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style=style)
    pyarrow.csv.write_csv(pa.Table.from_arrays(columns, names), content, options)
    return content.getvalue()


def _csv_column(column: pd.Series) -> Any:
    if column.dtype == object:
        column = column.infer_objects()
    if column.dtype.kind in "iufb":
        return pa.array(column, from_pandas=True)
    return _defused(pa.array(column.astype("str"), pa.large_string(), from_pandas=True))


def _defused(texts: Any) -> Any:
    distinct = pc.unique(texts)
    risky = pc.and_not(
        pc.match_substring_regex(distinct, FORMULA_START),
        pc.match_substring_regex(distinct, r"^[+-]?\d+\.?\d*(e[+-]?\d+)?$"),
    )
    if not pc.any(risky).as_py():
        return texts
    quoted = pc.replace_substring_regex(texts, FORMULA_START, r"'\1")
    return pc.if_else(pc.is_in(texts, distinct.filter(risky)), quoted, texts)


def workbook_bytes(findings: Findings) -> bytes:
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as workbook:
        bold = workbook.add_format({"bold": True})
        summary = workbook.add_worksheet("summary")
        summary.set_column(0, 0, 22, bold)
        summary.set_column(1, 1, 120, workbook.add_format({"text_wrap": True}))
        lines = [("Conclusion", text) for text in findings.conclusions]
        lines += [*findings.facts.items(), *(("Note", text) for text in findings.notes)]
        for row, (label, text) in enumerate(lines):
            summary.write_string(row, 0, label)
            summary.write_string(row, 1, text)
        for name, table in findings.tables.items():
            title = f"{name} table" if name in ("summary", "history") else name
            sheet = workbook.add_worksheet(title[:_LONGEST_SHEET_NAME])
            if table.size > MOST_SHEET_CELLS:
                sheet.write_string(0, 0, f"This table has {len(table):,} rows. See {name}.csv.")
            elif table.shape[1]:
                _write_sheet(sheet, table, bold)
    return content.getvalue()


def _write_sheet(sheet: Any, table: pd.DataFrame, bold: Any) -> None:
    """Typed writes only: XlsxWriter's general `write` would turn text into formulas and links."""
    for place, (name, column) in enumerate(table.items()):
        sheet.write_string(0, place, str(name), bold)
        sheet.set_column(place, place, 60 if name == "verdict" else max(len(str(name)) + 4, 12))
        for row, value in enumerate(column.astype(object).where(column.notna(), "").tolist(), 1):
            if isinstance(value, bool):
                sheet.write_boolean(row, place, value)
            elif isinstance(value, int | float) and math.isfinite(value):
                sheet.write_number(row, place, value)
            elif value != "":
                sheet.write_string(row, place, str(value))
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table), table.shape[1] - 1)

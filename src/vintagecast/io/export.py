"""Writing what was read, as tables and stored inputs that read back the same."""

import io
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from vintagecast.data.archive import Archive
from vintagecast.data.forecasts import Forecasts
from vintagecast.data.history import History
from vintagecast.data.names import FORMULA_START
from vintagecast.io.archive_file import write_archive
from vintagecast.io.contents import Loaded, Reading
from vintagecast.io.file import FRAME
from vintagecast.io.frames import as_pandas, frame_sheet

_ROWS_AT_ONCE = 100_000


def data_table(archive: Archive) -> pd.DataFrame:
    """One row for each change, and one for each vintage in which a series did not change."""
    histories = [_with_every_vintage(history) for history in archive]
    if not histories:
        return pd.DataFrame(columns=["entity", "series", "period", "vintage", "value"])
    sizes = [len(history.period) for history in histories]
    table = Archive(histories).to_frame()
    for name in ("frequency", "label", "unit"):
        texts = [str(getattr(history.info, name)) for history in histories]
        if any(texts):
            table[name] = pd.Index(texts).repeat(sizes)
    if any(history.info.codes for history in histories):
        table["tcode"] = np.concatenate([_codes(history) for history in histories])
    return table.assign(withdrawn=table["value"].isna())


def forecasts_table(loaded: Loaded) -> pd.DataFrame:
    forecasts = loaded.forecasts
    return forecasts.to_frame().assign(frequency=forecasts.table["frequency"])


def groups_table(loaded: Loaded) -> pd.DataFrame:
    return pd.DataFrame(list(loaded.groups.items()), columns=["entity", "group"])


def as_one_vintage(history: History, day: int) -> History:
    """The values that stood on `day`, dated by the last vintage out by then."""
    known = history.known_by(day)
    if not known.real or not len(known.period):
        return known
    periods = np.unique(known.period)
    values = known.values_at(periods, known.vintages[-1:])
    info = replace(known.info, codes=known.info.codes[-1:])
    return History.from_matrix(info, periods, known.vintages[-1:], values[:, None])


def _with_every_vintage(history: History) -> History:
    """The first period is said again in a vintage that changed nothing, so that it is counted."""
    quiet = np.setdiff1d(history.vintages, history.vintage)
    if not len(quiet):
        return history
    first = np.full(len(quiet), history.period[0])
    period, vintage = np.append(history.period, first), np.append(history.vintage, quiet)
    value = np.append(history.value, history.values_at(first, quiet))
    order = np.lexsort((vintage, period))
    return replace(history, period=period[order], vintage=vintage[order], value=value[order])


def _codes(history: History) -> np.ndarray:
    since = [day for day, _ in history.info.codes]
    codes = np.array([np.nan, *(code for _, code in history.info.codes)])
    return codes[np.searchsorted(since, history.vintage, side="right")]


@dataclass(frozen=True, eq=False)
class Csv:
    """A table's file in parts, so that a large one is never in memory whole.

    It is UTF-8 at full precision. Text that would run as a formula gets an apostrophe first.
    """

    table: pd.DataFrame

    def __iter__(self) -> Iterator[bytes]:
        columns = [_csv_column(column) for _, column in self.table.items()]
        names = _defused(pa.array([*map(str, self.table.columns)], pa.string())).to_pylist()
        texts = [pc.unique(column) for column in columns if pa.types.is_large_string(column.type)]
        special = any(pc.any(pc.match_substring_regex(t, '[",;\t\r\n]')).as_py() for t in texts)
        yield pd.DataFrame(columns=names).to_csv(index=False, lineterminator="\n").encode()
        style = "needed" if special else "none"
        options = pyarrow.csv.WriteOptions(include_header=False, quoting_style=style)
        for rows in pa.Table.from_arrays(columns, names).to_batches(_ROWS_AT_ONCE):
            content = io.BytesIO()
            pyarrow.csv.write_csv(rows, content, options)
            yield content.getvalue()


def csv_bytes(table: pd.DataFrame) -> bytes:
    return b"".join(Csv(table))


def _csv_column(column: pd.Series) -> Any:
    if column.dtype == object:
        column = column.infer_objects()
    if column.dtype.kind in "iufb":
        return pa.array(column, from_pandas=True)
    return _defused(pa.array(column.astype("string"), pa.large_string(), from_pandas=True))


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


def as_loaded(given: Any) -> Loaded | None:
    """What has been read already; None for a frame."""
    if isinstance(given, Archive):
        return Loaded(given, Forecasts.join([]))
    if isinstance(given, Forecasts):
        return Loaded(Archive(), given)
    loaded = given if isinstance(given, Loaded) else getattr(given, "__dict__", {}).get("loaded")
    return loaded if isinstance(loaded, Loaded) else None


def store_input(given: Any, file: BinaryIO) -> str:
    """Write an input so that it reads back the same, and return the name to give the file."""
    loaded = as_loaded(given)
    if loaded is None:
        _write_frame(as_pandas(given, f"the {FRAME}"), file)
        return f"{FRAME}.parquet"
    with zipfile.ZipFile(file, "w") as bundle:
        if len(loaded.archive):
            with bundle.open(zipfile.ZipInfo("data.parquet"), "w", force_zip64=True) as member:
                write_archive(loaded.archive, member)  # type: ignore[arg-type]
        for name, table in (
            ("forecasts", forecasts_table(loaded)),
            ("groups", groups_table(loaded)),
        ):
            if len(table):
                bundle.writestr(zipfile.ZipInfo(f"{name}.parquet"), table.to_parquet(index=False))
    return "read.zip"


def _write_frame(frame: pd.DataFrame, file: BinaryIO) -> None:
    """Numbers as numbers, and everything else as the text it was read as."""
    grid = frame_sheet(frame, FRAME, Reading()).cells()
    columns = [
        pa.array(grid[1:, number].stored) if kind.kind in "iufb" else grid[1:, number].strings
        for number, kind in enumerate(frame.dtypes)
    ]
    names = [name or f"Unnamed: {number}" for number, name in enumerate(grid[0].texts())]
    pq.write_table(pa.Table.from_arrays(columns, names), file)

"""One input as a reader sees it: bytes, text and sheets, each made once and only if asked for."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

import pandas as pd
import pyarrow as pa

from vintagecast.data.names import match_name
from vintagecast.data.text import decoded
from vintagecast.errors import InputError
from vintagecast.io import limits
from vintagecast.io.cells import Cells, Sheet, arrow_buffer
from vintagecast.io.contents import ColumnRole, Found, Reading, Want
from vintagecast.io.delimited import delimited_sheet
from vintagecast.io.frames import as_pandas, frame_sheet
from vintagecast.io.workbooks import Workbook

_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_STATA = (b"<stata_dta>", *(bytes([v, order, 1, 0]) for v in range(110, 116) for order in (1, 2)))
PARQUET = b"PAR1"
#: The name of a frame, and of the file that a study keeps it in.
FRAME = "frame"


class NoTable(InputError):
    """The file holds no table. In a folder or archive, such a file is passed over with a note."""


@dataclass(frozen=True, eq=False)
class File:
    """`name` is the bare file name, and `place` what messages call it.

    `want` and `series` say what the caller will use, so that a reader can skip the rest.
    """

    name: str
    place: str
    content: bytes = b""
    reading: Reading = field(default_factory=Reading)
    want: Want = "any"
    series: tuple[str, ...] | None = None
    frame: pd.DataFrame | None = None
    _sheets: dict[str, Sheet] = field(default_factory=dict, init=False)

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem

    @property
    def is_workbook(self) -> bool:
        return self.content.startswith(_WORKBOOK)

    @property
    def is_text(self) -> bool:
        return self.frame is None and not self.content.startswith((*_WORKBOOK, *_STATA, PARQUET))

    @cached_property
    def text(self) -> str:
        """The decoded content; empty for a workbook or a frame."""
        if not self.is_text:
            return ""
        limits.check(self.content.count(b"\n"), limits.ROWS, "rows", self.place)
        head = self.content[: limits.LINE_BYTES + 1]
        if b"\n" not in head and b"\r" not in head:
            limits.check(len(head), limits.LINE_BYTES, "bytes in the first line", self.place)
        return self._decoded()

    def _decoded(self) -> str:
        if encoding := self.reading.encoding:
            try:
                return self.content.decode(encoding).removeprefix("\ufeff")
            except (LookupError, ValueError) as error:
                raise InputError(
                    f"{self.place}: it cannot be read with --encoding {encoding[:40]} ({error}). "
                    "Give another, such as utf-8, cp1250, cp1251, shift_jis or gb18030."
                ) from None
        if (text := decoded(self.content)) is None:
            raise NoTable(
                f"{self.place}: this is not a workbook, Parquet or Stata data, nor text in UTF-8, "
                "UTF-16 or Windows-1252. Name its encoding, like --encoding shift_jis."
            )
        return text

    @cached_property
    def sheets(self) -> list[str]:
        """A workbook's sheets, or those that --sheet names. Any other file has one, unnamed."""
        if not self.is_workbook:
            return [""]
        wanted = {name.casefold() for name in self.reading.sheet}
        names = self._workbook.names
        return [name for name in names if name.casefold() in wanted] or names or [""]

    def grid(self, sheet: str | None = None) -> Cells:
        """All the cells of a sheet (by default the first), from A1."""
        name = self.sheets[0] if sheet is None else sheet
        if name not in self._sheets:
            self._sheets[name] = self._sheet(name)
        return self._sheets[name].cells()

    def grids(self) -> Iterator[tuple[str, Cells]]:
        return ((name, self.grid(name)) for name in self.sheets)

    def wants(self, series: str) -> bool:
        """Whether the caller may use a series, under this or another publisher's name."""
        return self.series is None or any(match_name(one, [series]) for one in self.series)

    @property
    def notes(self) -> list[str]:
        """What was assumed in parsing the cells."""
        return [note for sheet in self._sheets.values() for note in sheet.notes]

    @property
    def undecided(self) -> list[str]:
        return [name for sheet in self._sheets.values() for name in sheet.undecided]

    @property
    def roles(self) -> list[ColumnRole]:
        return [role for sheet in self._sheets.values() for role in sheet.roles]

    @cached_property
    def _workbook(self) -> Workbook:
        return Workbook(self.content, self.place)

    def _sheet(self, name: str) -> Sheet:
        if self.is_workbook:
            return self._workbook.sheet(name, self.reading)
        if self.is_text:
            return delimited_sheet(self.text, self.place, self.reading)
        frame = as_pandas(self._stored_frame(), self.place) if self.frame is None else self.frame
        return frame_sheet(frame, self.place, self.reading)

    def _stored_frame(self) -> pd.DataFrame:
        try:
            if self.content.startswith(PARQUET):
                return pd.read_parquet(pa.BufferReader(arrow_buffer(self.content)))
            return pd.read_stata(io.BytesIO(self.content))
        except Exception as error:  # pandas' readers raise whatever the damage leads to.
            raise InputError(
                f"{self.place}: the file is damaged ({error}). Save or download it again."
            ) from None


#: Returns None for a file in another layout, and raises `InputError` for a faulty one in its own.
Reader = Callable[[File], Found | None]

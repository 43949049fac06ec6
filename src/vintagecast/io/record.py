"""A desk's own real-time record: the files of `read --to`, which only ever grow."""

import io
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from vintagecast import atomic
from vintagecast.data.archive import Archive
from vintagecast.data.calendar import iso
from vintagecast.data.forecasts import Forecasts
from vintagecast.data.histograms import HISTOGRAM
from vintagecast.data.history import History, VintageRule
from vintagecast.data.quantiles import quantile_columns
from vintagecast.errors import InputError, listing
from vintagecast.io import export
from vintagecast.io.archive_file import is_archive, write_archive
from vintagecast.io.carrying import Carrying
from vintagecast.io.containers import FolderWithout, read_bytes
from vintagecast.io.contents import Loaded
from vintagecast.io.file import File
from vintagecast.io.merge import Placed, as_vintage, joined
from vintagecast.io.readers import read_file

Kind = Literal["data", "forecasts", "groups"]
_KINDS: tuple[Kind, ...] = ("data", "forecasts", "groups")
_NOTHING = Loaded(Archive(), Forecasts.join([]))
_DATA_COLUMNS = {"entity", "series", "period", "vintage", "value", "frequency", "withdrawn"}


class Record:
    """One file holds the kind of table that it began with. Other kinds go beside it."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        if self.path.suffix.casefold() not in (".csv", ".parquet") or os.path.isdir(self.path):  # noqa: PTH112
            raise InputError(
                f"{path} cannot be a record. Name a file that ends in .csv or .parquet."
            )
        self._inputs: set[object] = set()

    def other_inputs(self, given: Sequence[Any]) -> list[Any]:
        """The inputs without the record itself, which is refused now if it cannot be written."""
        atomic.check_creatable(self.path.parent)
        atomic.check_replaceable(self.path)
        files = [self.path, *map(self._beside, _KINDS)] if _kind_in(self.path) else []
        own = frozenset(atomic.identity(file) for file in files if _kind_in(file, strict=False))
        others = []
        for one in given:
            path = Path(one).expanduser() if isinstance(one, str | os.PathLike) else None
            if path is None:
                others.append(one)
            elif os.path.isdir(path):  # noqa: PTH112
                others.append(FolderWithout(one, own))
            elif atomic.identity(path) not in own:
                others.append(one)
                self._inputs.add(atomic.identity(path))
        if not others:
            raise InputError(f"--to would overwrite the input {self.path}. Choose another name.")
        return others

    def add(self, new: Loaded, today: int, rule: VintageRule) -> list[str]:
        """Change every file or, on any refusal, none. Returns what was done, in sentences.

        Series without vintages join a record that has vintages as that of `today`.
        """
        kinds = _kinds_of(new)
        if not kinds:
            raise InputError(f"--to {self.path}: there are no data or forecasts to write.")
        said, contents, carrying = [], {}, Carrying(rule)
        with self._alone():
            first = _kind_in(self.path) or kinds[0]
            for kind in kinds:
                path = self.path if kind == first else self._beside(kind)
                if atomic.identity(path) in self._inputs or _kind_in(path) not in (None, kind):
                    raise InputError(f"--to would overwrite {path}. Choose another name.")
                old = _open(path) if _kind_in(path) else None
                grown = new if old is None else _grown(kind, old, new, path, today, carrying)
                content = _content(kind, grown, path)
                if old is not None and content == _content(kind, old, path):
                    said.append(f"{path} holds these {kind} already.")
                    continue
                contents[path] = content
                said.append(f"{'Wrote' if old is None else 'Added'} the {kind} to {path}.")
            _write(contents)
        return said + carrying.notes()

    def remove_vintage(self, day: int) -> list[str]:
        """Take back a day's data, or in a file of forecasts the forecasts made on it."""
        kind = _kind_in(self.path)
        if kind not in ("data", "forecasts"):
            raise InputError(f"{self.path} is no record of data or forecasts. Check the path.")
        with self._alone():
            old = _open(self.path)
            origins = old.forecasts.table["origin"]
            days = sorted({*origins, *(d for h in old.archive if h.real for d in h.vintages)})
            if day not in days:
                raise InputError(
                    f"{self.path} has no vintage of {iso(day)}. Give one of its days, newest "
                    f"first: {listing(map(iso, days[::-1]), 6) or 'it has none'}."
                )
            left = Loaded(
                Archive(_without(history, day) for history in old.archive),
                old.forecasts.where(origins != day),
            )
            if not _kinds_of(left):
                raise InputError(f"{self.path} holds only {iso(day)}. Delete the file instead.")
            _write({self.path: _content(kind, left, self.path)})
        names = {one.info.name for one in old.archive if one.real and day in one.vintages}
        names.update(old.forecasts.where(origins == day).sources)
        said = [f"Removed the {kind} of {iso(day)} ({listing(sorted(names), 5)}) from {self.path}."]
        if kind == "data" and day < days[-1]:
            said.append("Later vintages are as they were, with any values carried forward from it.")
        if _kind_in(beside := self._beside("forecasts"), strict=False):
            said.append(f"{beside} is unchanged. Name that file to take back a day's forecasts.")
        return said

    def _beside(self, kind: Kind) -> Path:
        return self.path.with_stem(f"{self.path.stem}-{kind}")

    @contextmanager
    def _alone(self) -> Iterator[None]:
        real = self.path.resolve()
        with atomic.taking_turns(real.with_name(f".{real.name}.lock"), self.path):
            yield


def _kinds_of(loaded: Loaded) -> list[Kind]:
    sizes = len(loaded.archive), len(loaded.forecasts), len(loaded.groups)
    return [kind for kind, size in zip(_KINDS, sizes, strict=True) if size]


def _kind_in(path: Path, *, strict: bool = True) -> Kind | None:
    """None if there is no file. One whose columns are not those that `read` writes is refused."""
    with atomic.writing(path), suppress(ValueError, pa.ArrowException):
        if not path.exists() or not path.stat().st_size:
            return None
        if _is_parquet(path):
            with pq.ParquetFile(path) as file:
                if is_archive(file):
                    return "data"
                columns = set(file.schema_arrow.names)
        else:
            columns = set(pd.read_csv(path, nrows=0))
            if columns - {"label", "unit", "tcode"} == _DATA_COLUMNS:
                return "data"
        if columns == {"entity", "group"}:
            return "groups"
        usual = columns - {*quantile_columns(columns), HISTOGRAM}
        if {"source", "origin", "frequency"} <= usual <= set(export.forecasts_table(_NOTHING)):
            return "forecasts"
    if strict:
        raise InputError(
            f"{path} is not a record as `read` writes it, and is left alone. Choose another name."
        )
    return None


def _open(path: Path) -> Loaded:
    ((_, found),) = read_file(File(path.name, str(path), read_bytes(path)))
    return Loaded(Archive(found.histories), Forecasts.join(found.forecasts), found.groups)


def _content(kind: Kind, loaded: Loaded, path: Path) -> bytes:
    if kind == "data" and _is_parquet(path):
        write_archive(loaded.archive, file := io.BytesIO())
        return file.getvalue()
    if kind == "data":
        table = export.data_table(loaded.archive)
    else:
        table = (export.forecasts_table if kind == "forecasts" else export.groups_table)(loaded)
    return table.to_parquet(index=False) if _is_parquet(path) else export.csv_bytes(table)


def _write(contents: dict[Path, bytes]) -> None:
    """No file is replaced until all their successors are written."""
    with ExitStack() as finishing:
        for path, content in contents.items():
            atomic.check_replaceable(path)
            atomic.remove_partials(path.resolve())
            file = finishing.enter_context(atomic.replacing(path.resolve()))
            file.write(content)
            file.flush()


def _is_parquet(path: Path) -> bool:
    return path.suffix.casefold() == ".parquet"


def _grown(
    kind: Kind, old: Loaded, new: Loaded, path: Path, today: int, carrying: Carrying
) -> Loaded:
    if kind == "forecasts":
        place = f"{path} and the new forecasts"
        return replace(old, forecasts=Forecasts.join([old.forecasts, new.forecasts], place))
    if kind == "groups":
        if moved := [name for name, one in new.groups.items() if old.groups.get(name, one) != one]:
            raise InputError(
                f"{path} has {listing(moved, 5)} in another group, and a record is never altered. "
                "Write to another file, or delete that one."
            )
        return replace(old, groups=old.groups | new.groups)
    held = {(history.info.entity, history.info.name): history for history in old.archive}
    is_dated = any(history.real for history in old.archive)
    for added in new.archive:
        key = added.info.entity, added.info.name
        if key not in held:
            held[key] = as_vintage(added, today) if is_dated else added
        else:
            held[key] = _extended(held[key], added, today, str(path), carrying)
    return replace(old, archive=Archive(held.values()))


def _extended(old: History, new: History, today: int, place: str, carrying: Carrying) -> History:
    name = old.info.with_entity
    if old.info.frequency != new.info.frequency:
        raise InputError(
            f"{place} holds '{name}' as {old.info.frequency} data, not {new.info.frequency}. "
            "Rename the series."
        )
    if not old.real:
        if not new.real and _equal(new.value[np.isin(new.period, old.period)], old.value):
            return new
        raise InputError(
            f"{place} holds '{name}' without vintages, and with other values. To start a record "
            "from it, read it with --vintage DATE --to a new file. To replace it, remove it first."
        )
    new = as_vintage(new, today)
    if not len(new.period):
        return old
    periods = np.union1d(old.period, new.period)[:, None]
    for day in np.intersect1d(old.vintages, new.vintages):
        before, after = old.values_at(periods, day), new.values_at(periods, day)
        if day > old.vintages[0]:  # What it lacks may have been carried forward.
            after = np.where(np.isnan(after), before, after)
        if not _equal(before, after):
            raise InputError(
                f"{place} already holds a different vintage of '{name}' for {iso(day)}, and a "
                "vintage is never altered. Date the new one with --vintage, or take the old one "
                "back with --remove-vintage."
            )
    return joined([Placed(place, old), Placed("the new data", new, carries=True)], carrying)


def _equal(one: np.ndarray, other: np.ndarray) -> bool:
    return one.shape == other.shape and np.allclose(one, other, 1e-12, 0, equal_nan=True)


def _without(history: History, day: int) -> History:
    """Every other vintage keeps its values and its transformation code."""
    if not history.real or day not in history.vintages:
        return history
    periods, days = np.unique(history.period), history.vintages[history.vintages != day]
    codes = dict(history.info.codes)
    if day in codes:
        codes = dict.fromkeys(days[days > day][:1].tolist(), codes.pop(day)) | codes
    info = replace(history.info, codes=tuple(sorted(codes.items())))
    return History.from_matrix(info, periods, days, history.values_at(periods[:, None], days))

"""Exchanging one run's files in a folder for the next run's: all of them, or none.

The new files are staged inside the folder, their manifest last. Then every old file moves out,
every new one moves in, and the manifest follows. So two runs' files never stand side by side, and
while the staged manifest exists it says what to undo.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from vintagecast.atomic import Content, remove_if_empty, taking_turns, write_through, writing

#: Lists the files that a run wrote, with their digests. Nothing else is ever replaced.
MANIFEST = ".vintagecast.json"
FORMAT_VERSION = 1
_LOCK = ".vintagecast.lock"
_STAGING = ".vintagecast.swap"
#: How far below its folder a run's file can lie: inputs/data-1/frame.parquet.
_DEEPEST = 3


def listed_files(folder: Path) -> list[tuple[str, str]]:
    """The names and digests in a folder's manifest, without any that lead out of the folder."""
    try:
        entries = json.loads((folder / MANIFEST).read_bytes())["files"]
        return [(str(name), str(digest)) for name, digest in entries if _within(folder, name)]
    except (OSError, ValueError, KeyError, TypeError):
        return []


def own_files(folder: Path) -> set[str]:
    """Files of an earlier run that are still as it wrote them."""
    return {name for name, digest in listed_files(folder) if _has_digest(folder / name, digest)}


@contextmanager
def holding(folder: Path) -> Iterator[None]:
    """Be the folder's only writer, with any interrupted swap undone."""
    with taking_turns(folder / _LOCK, folder):
        _settle(folder)
        yield


def recover(path: Path) -> None:
    """Before `path` is read, make whole any results folder that it is or lies in."""
    real = Path(os.path.realpath(path))
    for folder in (real, *real.parents[:_DEEPEST]):
        if is_interrupted(folder):
            with holding(folder):
                pass


def is_interrupted(folder: Path) -> bool:
    return os.path.lexists(folder / _STAGING)


def swap(
    folder: Path, old: Collection[str], new: Mapping[str, Content], staying: Collection[str] = ()
) -> None:
    """Put `new` in place of `old`, while `holding` the folder. `staying` are in place already."""
    staging = folder / _STAGING
    digests = []
    try:
        for name, content in new.items():
            with writing(folder / name):
                digests.append((name, write_through(staging / "new" / name, content)))
        manifest = json.dumps({"format": FORMAT_VERSION, "files": digests}).encode()
        with writing(folder / MANIFEST):
            write_through(staging / "new" / MANIFEST, manifest)
        for name in sorted(set(old) - set(staying)):
            with writing(folder / name):
                _move(name, folder, staging / "old")
        for name in (name for name in [*new, MANIFEST] if name not in staying):
            with writing(folder / name):
                _move(name, staging / "new", folder)
    finally:
        with suppress(OSError):  # The next command to use the folder tries again.
            _settle(folder)


def _settle(folder: Path) -> None:
    """Undo a swap that did not reach its last move, and clear up. It can itself be interrupted."""
    staging = folder / _STAGING
    new, old = staging / "new", staging / "old"
    if not is_interrupted(folder) or not all(
        _within(folder, f"{_STAGING}/{one.name}") for one in (new, old)
    ):
        return
    arriving = listed_files(new)
    retired = [one.relative_to(old).as_posix() for one in old.rglob("*") if one.is_file()]
    if arriving:
        for name, digest in arriving:
            moved_in = not (new / name).exists()
            if moved_in and _within(folder, name) and _has_digest(folder / name, digest):
                with writing(folder / name):
                    _move(name, folder, new)
        for name in retired:
            if _within(folder, name) and not os.path.lexists(folder / name):
                with writing(folder / name):
                    _move(name, old, folder)
    for name in [*retired, *dict(arriving)]:
        for parent in Path(name).parents[:-1]:
            remove_if_empty(folder / parent)
    (new / MANIFEST).unlink(missing_ok=True)
    shutil.rmtree(staging)


def _move(name: str, source: Path, target: Path) -> None:
    (target / name).parent.mkdir(parents=True, exist_ok=True)
    (source / name).replace(target / name)


def _within(folder: Path, name: str) -> bool:
    return (folder / name).resolve().is_relative_to(folder.resolve())


def _has_digest(path: Path, digest: str) -> bool:
    with writing(path):
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == digest

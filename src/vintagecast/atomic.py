"""Writing files so that a crash never leaves half of one, and a failure says what to do.

Nothing is staged through `tempfile`: what it makes is its owner's alone, and stays so when moved.
"""

import errno
import hashlib
import os
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock

from vintagecast.errors import InputError

#: A file's bytes, whole or in parts that can be gone through more than once.
Content = bytes | Iterable[bytes]

_IN_USE = "it is open in another program. If it is open in Excel, close it in Excel and try again"
_DISK_FULL = "the disk is full. Free some space, or write to another drive"
_IN_THE_WAY = "a file stands where a folder is needed. Move it, or choose another name"
_NOT_ALLOWED = "it or its folder is read-only to you. Change that, or write somewhere else"
_TOO_LONG = "the name is too long. Choose a shorter name, or a folder nearer the top of the drive"
_BY_ERRNO = {
    **dict.fromkeys([errno.ENOSPC, errno.EDQUOT, errno.EFBIG], _DISK_FULL),
    **dict.fromkeys([errno.EEXIST, errno.ENOTDIR], _IN_THE_WAY),
    **dict.fromkeys([errno.EACCES, errno.EPERM, errno.EROFS], _NOT_ALLOWED),
    errno.EBUSY: _IN_USE,
    errno.ENAMETOOLONG: _TOO_LONG,
    errno.EISDIR: "a folder has that name. Move it, or choose another name",
}
#: Windows denies access (5) to the replacing of an open file, as it does for want of rights.
_BY_WINDOWS_CODE = {
    5: "access is denied. If it is open, close it in Excel; if not, write somewhere else",
    32: _IN_USE,
    33: _IN_USE,
    206: _TOO_LONG,
}


class WriteError(InputError, OSError):
    """A file could not be written. The message names it, the cause and the remedy."""


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Explain any failure of the system as one to write `path`."""
    try:
        yield
    except WriteError:
        raise
    except OSError as error:
        advice = (
            _BY_WINDOWS_CODE.get(getattr(error, "winerror", 0))
            or _BY_ERRNO.get(error.errno or 0)
            or f"{error.strerror or error}. Check the name and the drive, or write somewhere else"
        )
        raise WriteError(f"Cannot write {path}: {advice}.") from error


def check_replaceable(path: Path) -> None:
    """Refuse a file that is marked read-only, or that a program holds as Excel does on Windows."""
    with writing(path):
        if not path.is_file():
            return
        if not path.stat().st_mode & 0o222:
            raise OSError(errno.EACCES, "read-only")
        try:
            path.open("r+b").close()
        except PermissionError as error:
            # A colleague's file may be closed to writing, and yet be replaced through its folder.
            if os.access(path, os.W_OK):
                raise OSError(errno.EBUSY, "in use") from error


def check_creatable(folder: Path) -> None:
    """Refuse a folder that cannot be made or written in. Only trying tells, on a shared drive."""
    with writing(folder), ExitStack() as tidy:
        trial = folder / f".{uuid.uuid4().hex[:8]}.partial"
        for absent in [one for one in (trial, *trial.parents) if not one.is_dir()][::-1]:
            tidy.callback(remove_if_empty, absent)
        trial.mkdir(parents=True)


def remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def taking_turns(lock: Path, target: Path) -> Iterator[None]:
    """Wait for other writers of `target`. Whoever may write in the folder may take the lock."""
    with writing(target):
        lock.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(lock, mode=lock.parent.stat().st_mode & 0o666):
            yield


def write_through(path: Path, content: Content) -> str:
    """Write a new file, and return its SHA-256 digest once it is on the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    digest = hashlib.sha256()
    with path.open("xb") as file:
        for part in [content] if isinstance(content, bytes) else content:
            file.write(part)
            digest.update(part)
        file.flush()
        os.fsync(file.fileno())
    return digest.hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes `path`'s place only once it is wholly written."""
    partial = path.with_name(_partial_name(path, uuid.uuid4().hex[:8]))
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as file:
                if path.exists():
                    with suppress(PermissionError):  # Some shared drives have no modes.
                        partial.chmod(path.stat().st_mode)
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def remove_partials(path: Path) -> None:
    """Remove what killed writers of `path` left. The caller must be its only writer."""
    for partial in path.parent.glob(_partial_name(path, "*")):
        partial.unlink()


def _partial_name(path: Path, writer: str) -> str:
    return f".{zlib.crc32(os.fsencode(path.name)):08x}.{writer}.partial"


def identity(path: Path) -> object:
    """The same for every name and link of one file. Some shared drives number no files."""
    with suppress(OSError):
        if (status := path.stat()).st_ino:
            return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(path))

"""Studies as TOML. docs/results.md describes the file."""

import hashlib
import io
import os
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

import tomli_w

from vintagecast.errors import InputError, unknown
from vintagecast.io import Fingerprint, store_input
from vintagecast.io.containers import read_bytes
from vintagecast.io.swap import recover
from vintagecast.results.study import InputWithOptions, Option, Study

#: Format 2 added the fingerprints, and inputs with options of their own.
FORMAT_VERSION = 2
_FINGERPRINTS = "fingerprints"
_MOST_BYTES = 2**20
#: Marks an input stored in the results folder, beside study.toml, whatever `--data` says.
_STORED = "stored"
#: Marks a model that was a Python object.
_PYTHON = "python"


@dataclass(frozen=True)
class StoredInput:
    """An input that lies beside its study file, and is copied wherever the study is saved."""

    folder: Path
    name: str

    def __fspath__(self) -> str:
        return str(self.folder / self.name)


@dataclass(frozen=True)
class SavedStudy:
    """A study, the file that held it, and the digests that its inputs had then."""

    study: Study
    path: Path
    fingerprints: Mapping[Path, str]

    def changed_inputs(self, read: Sequence[Fingerprint] = ()) -> list[Path]:
        """Without what was `read`, only files can be compared, and not folders."""
        return [
            path
            for path in dict.fromkeys(self.study.input_paths())
            if path in self.fingerprints
            and _digest(path, read, Path()) not in (None, self.fingerprints[path])
        ]


def saved_values(study: Study) -> Iterator[tuple[Option, Any]]:
    """The options that a study file holds, with models as it spells them."""
    for option in study.options:
        value = study.values[option.name]
        if option.saved and value is not None and (value or not option.repeatable):
            yield option, list(map(_saved_model, value)) if option.kind == "models" else value


class StudyFiles:
    """study.toml, and a file under inputs/ for each input that has no place of its own."""

    def __init__(self, study: Study, read: Sequence[Fingerprint], started_in: Path) -> None:
        self.stored: dict[str, bytes] = {}
        self._fingerprints: dict[str, str] = {}
        self._read, self._started_in = read, started_in
        self._relative = any(not path.is_absolute() for path in study.input_paths())
        self._document: dict[str, Any] = {"format": FORMAT_VERSION, "command": study.command}
        for option, value in saved_values(study):
            if option.kind == "inputs":
                value = [self._saved_input(item, option) for item in value]
            self._document[option.name] = value
        for file in study.model_files():
            if digest := _digest(file, read, started_in):
                self._fingerprints[file] = digest

    def for_folder(self, folder: Path) -> dict[str, bytes]:
        document = dict(self._document)
        if self._relative and folder != self._started_in:
            document["paths_from"] = _from(folder.resolve(), self._started_in).as_posix()
        if self._fingerprints:
            document[_FINGERPRINTS] = self._fingerprints
        return self.stored | {"study.toml": tomli_w.dumps(document).encode()}

    def _saved_input(self, item: Any, option: Option) -> Any:
        if isinstance(item, InputWithOptions):
            return {"path": self._saved_input(item.path, option), **item.options}
        if isinstance(item, StoredInput):
            name, content = item.name, read_bytes(self._started_in / item)
        elif isinstance(item, str | os.PathLike | date | int):
            text = Path(item).as_posix() if isinstance(item, os.PathLike) else str(item)
            if option.is_path(item) and (digest := _digest(text, self._read, self._started_in)):
                self._fingerprints[text] = digest
            return text
        else:
            file = io.BytesIO()
            name = f"inputs/{option.name}-{len(self.stored) + 1}/{store_input(item, file)}"
            content = file.getvalue()
        self.stored[name] = content
        self._fingerprints[name] = hashlib.sha256(content).hexdigest()
        return {_STORED: name}


def _digest(given: str | Path, read: Sequence[Fingerprint], started_in: Path) -> str | None:
    """Of the input as it was read. A folder read for two purposes has two digests."""
    path = Path(given).expanduser()
    if digests := sorted({one.sha256 for one in read if Path(one.name) == path}):
        return " ".join(digests)
    file = started_in / path
    return hashlib.sha256(read_bytes(file)).hexdigest() if file.is_file() else None


def _from(start: Path, path: Path) -> Path:
    return Path(os.path.relpath(path, start)) if start.drive == path.drive else path


def _saved_model(model: Any) -> Any:
    from vintagecast.models.adapters import spec_of

    given = model[1] if isinstance(model, tuple) else model
    spec = given if isinstance(given, str) else spec_of(given)
    if spec is None:
        return {_PYTHON: type(given).__name__}
    return {"name": model[0], "spec": spec} if isinstance(model, tuple) else spec


def read_document(path: Path) -> dict[str, Any]:
    recover(path)
    if not path.is_file():
        raise InputError(f"{path}: no such study file. Check the path.")
    if path.stat().st_size > _MOST_BYTES:
        raise InputError(f"{path}: a study file may hold 1 MB at most. Is this one?")
    try:
        document = tomllib.loads(path.read_text("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: this is not a UTF-8 TOML study file: {error}.") from None
    version = document.pop("format", FORMAT_VERSION)
    if version not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{path}: study format {version!r} is not one this release reads "
            f"(1 to {FORMAT_VERSION}). Upgrade vintagecast."
        )
    return document


def open_study(
    path: Path, data: Path | None, options_of: Callable[[str], Sequence[Option]]
) -> Study:
    return open_saved(path, data, options_of).study


def open_saved(
    path: Path, data: Path | None, options_of: Callable[[str], Sequence[Option]]
) -> SavedStudy:
    """The study in a file. Its paths start from `data`, or from the file's own folder."""
    document = read_document(path)
    try:
        command = str(document.pop("command", ""))
        options = {one.name: one for one in options_of(command) if one.saved}
        if "title" not in options:
            raise InputError(f"'{command}' is not a study.")
        base = path.parent
        if "paths_from" in document:  # The short way there, which outlives the study's folder.
            base = (path.resolve().parent / str(document.pop("paths_from"))).resolve()
            base = base if path.is_absolute() else _from(Path.cwd(), base)
        digests = document.pop(_FINGERPRINTS, {})
        if not isinstance(digests, dict):
            raise InputError(f"{_FINGERPRINTS} must be a table of paths and digests. Remove it.")
        for name in document:
            if name not in options:
                raise unknown("option", name, options)
        values = {
            name: _opened(value, options[name], data or base, path.parent)
            for name, value in document.items()
        }
        study = Study.of(command, options_of(command), values)
        if written := study.values.get("benchmark"):
            found = _opened_benchmark(study, data or base)
            study = replace(study.with_values(benchmark=found), written_benchmark=written)
        stored = {one.name: Path(one) for one in stored_inputs(study)}
        fingerprints = {
            stored.get(name, (data or base) / Path(name).expanduser()): str(digest)
            for name, digest in digests.items()
        }
        return SavedStudy(study, path, fingerprints)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def stored_inputs(study: Study) -> list[StoredInput]:
    given = (study.values[option.name] for option in study.options if option.kind == "inputs")
    return [item for items in given for item in items if isinstance(item, StoredInput)]


def _opened(value: Any, option: Option, base: Path, beside: Path) -> Any:
    items = value if isinstance(value, list | tuple) else [value]
    if option.kind == "inputs":
        return [_opened_input(item, option, base, beside) for item in items]
    return [_opened_model(item, base) for item in items] if option.kind == "models" else value


def _opened_input(item: Any, option: Option, base: Path, beside: Path) -> Any:
    if isinstance(item, dict) and isinstance(item.get(_STORED), str):
        name = item[_STORED]
        is_ours = re.fullmatch(r"inputs/[\w-]+/\w+\.\w+", name)
        return StoredInput(beside, name) if is_ours else beside / name
    if isinstance(item, dict) and isinstance(item.get("path"), str):
        return item | {"path": base / Path(item["path"]).expanduser()}
    if not isinstance(item, str):
        raise InputError(f"{option.name} must hold paths in quotes, not {item!r}.")
    return base / Path(item).expanduser() if option.is_path(item) else item


def _opened_benchmark(study: Study, base: Path) -> Any:
    """Unless it names one of the models, it is a model too, and its file is found likewise."""
    named = [one[0] for one in study.values.get("models", ()) if isinstance(one, tuple)]
    opened = _opened_model(study.benchmark, base)
    return opened[1] if isinstance(opened, tuple) and opened[0] not in named else study.benchmark


def _opened_model(item: Any, base: Path) -> Any:
    """One that reads a file keeps its name, wherever that is now found."""
    from vintagecast.models.specs import files_of, with_files

    def moved(spec: str) -> str:
        return with_files(spec, lambda file: (base / Path(file).expanduser()).as_posix())

    if isinstance(item, dict) and set(item) == {"name", "spec"}:
        return str(item["name"]), moved(str(item["spec"]))
    if isinstance(item, str) and not all(Path(file).is_absolute() for file in files_of(item)):
        return item.strip(), moved(item)
    if isinstance(item, dict) and _PYTHON in item:
        raise InputError(
            f"the model {item[_PYTHON]} was a Python object, which a study file cannot hold. "
            "Repeat this run from Python, or remove that entry."
        )
    return str(item)

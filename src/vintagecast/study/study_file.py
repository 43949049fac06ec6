"""Studies as TOML. docs/results.md describes the file."""

import io
import os
import tomllib
from collections.abc import Iterator, Mapping
from datetime import date
from pathlib import Path
from typing import Any

import tomli_w

from vintagecast.core.periods import match_period
from vintagecast.errors import InputError, unknown
from vintagecast.study.base import Command, Study, command_class
from vintagecast.study.options import Declared, declared

FORMAT_VERSION = 1
_MOST_BYTES = 2**20
#: Marks an input stored in the results folder, beside study.toml, whatever `--data` says.
_STORED = "stored"
#: Marks a model that was a Python object.
_PYTHON = "python"


def is_path(item: Any, option: Declared) -> bool:
    """An option that takes words in place of a file takes typed dates too."""
    if isinstance(item, str) and option.option.words:
        return item.casefold() not in option.option.words and not match_period(item)
    return isinstance(item, str | os.PathLike)


def input_paths(study: Command) -> Iterator[Path]:
    for option in declared(type(study)):
        if option.option.kind == "inputs":
            yield from (Path(i) for i in getattr(study, option.name) if is_path(i, option))


def study_files(study: Command, folder: Path, started_in: Path) -> dict[str, bytes]:
    """study.toml for `folder`, and a Parquet file for each input that was not a file."""
    files: dict[str, bytes] = {}
    document: dict[str, Any] = {"format": FORMAT_VERSION, "command": study.command}
    for option in declared(type(study)):
        value = getattr(study, option.name)
        if not option.option.saved or value is None or (option.repeatable and not value):
            continue
        if option.option.kind == "inputs":
            value = [_saved_input(item, option, files) for item in value]
        elif option.option.kind == "models":
            value = [_saved_model(model) for model in value]
        document[option.name] = value
    if any(not path.is_absolute() for path in input_paths(study)):
        same_drive = folder.resolve().drive == started_in.drive
        base = os.path.relpath(started_in, folder.resolve()) if same_drive else started_in
        document["paths_from"] = Path(base).as_posix()
    return files | {"study.toml": tomli_w.dumps(document).encode()}


def _saved_input(item: Any, option: Declared, files: dict[str, bytes]) -> Any:
    if isinstance(item, str | os.PathLike | date | int):
        return Path(item).as_posix() if isinstance(item, os.PathLike) else str(item)
    from vintagecast.sources import store_input

    content = io.BytesIO()
    name = f"inputs/{option.name}-{len(files) + 1}/{store_input(item, content)}"
    files[name] = content.getvalue()
    return {_STORED: name}


def _saved_model(model: Any) -> Any:
    if isinstance(model, str):
        return model
    if isinstance(model, tuple) and isinstance(model[1], str):
        return {"name": model[0], "spec": model[1]}
    return {_PYTHON: type(model[1] if isinstance(model, tuple) else model).__name__}


def read_document(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"{path}: no such study file. Check the path.")
    if path.stat().st_size > _MOST_BYTES:
        raise InputError(f"{path}: a study file may hold 1 MB at most. Is this one?")
    try:
        document = tomllib.loads(path.read_text("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: this is not a UTF-8 TOML study file: {error}.") from None
    version = document.pop("format", FORMAT_VERSION)
    if version != FORMAT_VERSION:
        raise InputError(
            f"{path}: study format {version!r} is not one this release reads "
            f"({FORMAT_VERSION}). Upgrade vintagecast."
        )
    return document


def open_study(path: Path, data: Path | None, machine: Mapping[str, Any]) -> Study:
    """The study in a file. Its paths start from `data`, or from the file's own folder."""
    document = read_document(path)
    try:
        command = command_class(str(document.pop("command", "")))
        if not issubclass(command, Study):
            raise InputError(f"'{command.__name__.lower()}' is not a study.")
        base = path.parent / str(document.pop("paths_from", "."))
        options = {one.name: one for one in declared(command) if one.option.saved}
        for name in document:
            if name not in options:
                raise unknown("option", name, options)
        settings = {
            name: _opened(document.get(name, ()), option, data or base, path.parent)
            for name, option in options.items()
            if name in document or option.required
        }
        return command(**settings, **machine)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _opened(value: Any, option: Declared, base: Path, beside: Path) -> Any:
    items = value if isinstance(value, list | tuple) else [value]
    if option.option.kind == "inputs":
        return [_opened_input(item, option, base, beside) for item in items]
    return [_opened_model(item) for item in items] if option.option.kind == "models" else value


def _opened_input(item: Any, option: Declared, base: Path, beside: Path) -> Any:
    if isinstance(item, dict) and isinstance(item.get(_STORED), str):
        return beside / item[_STORED]
    if not isinstance(item, str):
        raise InputError(f"{option.name} must hold paths in quotes, not {item!r}.")
    return base / item if is_path(item, option) else item


def _opened_model(item: Any) -> Any:
    if isinstance(item, dict) and set(item) == {"name", "spec"}:
        return str(item["name"]), str(item["spec"])
    if isinstance(item, dict) and _PYTHON in item:
        raise InputError(
            f"the model {item[_PYTHON]} was a Python object, which a study file cannot hold. "
            "Repeat this run from Python, or remove that entry."
        )
    return str(item)

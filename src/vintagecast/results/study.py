"""A study: a command and its checked options. No numeric library is imported here."""

import inspect
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import msgspec

from vintagecast.errors import InputError, unknown

Kind = Literal["value", "inputs", "when", "names", "pairs", "models"]
#: The options that an input can have of its own.
OWN_OPTIONS = ("layout", "column", "cells", "encoding", "sheet", "dates", "decimal")


@dataclass(frozen=True, eq=False)
class InputWithOptions:
    """A path with reading options of its own, given as `{path = "gdp.xlsx", cells = "A4:K90"}`."""

    path: str | os.PathLike[str]
    options: Mapping[str, Any]

    @classmethod
    def of(cls, given: Mapping[str, Any], options: Sequence["Option"]) -> "InputWithOptions":
        own = {one.name: one for one in options if one.name in OWN_OPTIONS}
        for name in given.keys() - {"path", *own}:
            raise unknown("option of an input", str(name), own)
        if not isinstance(given["path"], str | os.PathLike):
            raise InputError("An input with options of its own must have a file as its 'path'.")
        values = {name: own[name].normalise(given[name]) for name in own if name in given}
        return cls(given["path"], {name: one for name, one in values.items() if one is not None})

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def __str__(self) -> str:
        return os.fspath(self.path)


@dataclass(frozen=True)
class Option:
    """How a command's parameter is typed on the command line, checked and saved.

    `kind` says how it is normalised: `inputs`, `names` and `models` to a tuple, `when` to text,
    `pairs` to a dict of texts; a `value` must fit the type and the bounds. `flag` is needed only
    where it differs from the name. An option that is not `saved` describes this machine, not the
    study. `words` are values of an `inputs` option that are not paths.

    An annotation gives these. `name`, `type` and `default` then come from the signature.
    """

    kind: Kind = "value"
    metavar: str = ""
    help: str = ""
    flag: str = ""
    saved: bool = True
    least: float | None = None
    most: float | None = None
    words: tuple[str, ...] = ()
    name: str = ""
    type: Any = None
    default: Any = None

    @property
    def required(self) -> bool:
        """Required options are positional on the command line."""
        return self.default is inspect.Parameter.empty

    @property
    def repeatable(self) -> bool:
        return self.kind in ("inputs", "names", "pairs", "models")

    @property
    def choices(self) -> tuple[str, ...]:
        literals = (part for part in self._alternatives if get_origin(part) is Literal)
        return tuple(choice for literal in literals for choice in get_args(literal))

    @property
    def _alternatives(self) -> tuple[Any, ...]:
        return get_args(self.type) if get_origin(self.type) in (Union, UnionType) else (self.type,)

    def is_path(self, item: Any) -> bool:
        """An option that takes words in place of a file takes typed dates too."""
        if isinstance(item, str) and self.words:
            from vintagecast.data.calendar import match_period

            return item.casefold() not in self.words and not match_period(item)
        return self.kind == "inputs" and isinstance(item, str | os.PathLike)

    def normalise(self, value: Any) -> Any:
        if self.repeatable:
            return self._several(value)
        if value is None and NoneType in self._alternatives:
            return None
        if self.kind == "when":
            return str(value)
        if self.choices:
            word = str(value).strip().casefold().replace("annualized", "annualised")
            if word not in self.choices:
                raise unknown(f"{self.flag} value", str(value), self.choices)
            return word
        return self._checked(value)

    def _several(self, value: Any) -> Any:
        kind = self.kind
        if isinstance(value, Mapping) and kind == "pairs":
            return {str(name): str(setting) for name, setting in value.items()}
        if isinstance(value, Mapping) and kind == "models":
            return tuple(value.items())
        if isinstance(value, Mapping) and kind == "names":
            return tuple(f"{name}={one}" for name in value for one in self._several(value[name]))
        if getattr(value, "ndim", 0) == 1 and (kind == "names" or not hasattr(value, "index")):
            value = list(value)  # A frame's columns, say; but a pandas series is one input.
        values = tuple(value) if isinstance(value, list | tuple) else (value,)
        values = tuple(one for one in values if one is not None)
        if self.required and not values:
            raise InputError(f"The argument '{self.name}' is missing. {self.help}")
        if kind == "pairs":
            return dict(map(self._pair, values))
        return tuple(map(str, values)) if kind == "names" else values

    def _pair(self, text: Any) -> tuple[str, str]:
        name, _, setting = str(text).rpartition("=")
        if not name or not setting:
            raise InputError(f"{self.flag} '{text}': write it as {self.metavar}.")
        return name.strip(), setting.strip()

    def _checked(self, value: Any) -> Any:
        if isinstance(value, os.PathLike):
            value = os.fspath(value)
        elif hasattr(value, "item"):
            value = value.item()
        kind = self._alternatives[0]
        try:
            value = msgspec.convert(value, kind, strict=False)
        except msgspec.ValidationError:
            wanted = {int: "a whole number", float: "a number", bool: "true or false"}
            raise InputError(
                f"{self.flag} cannot be {value!r}. Give {wanted.get(kind, 'text')}."
            ) from None
        if self.least is not None and not value >= self.least:
            raise InputError(f"{self.flag} cannot be {value}. Give {self.least:,} or more.")
        if self.most is not None and not value <= self.most:
            raise InputError(f"{self.flag} cannot be {value}. The limit is {self.most:,}.")
        return value


@dataclass(frozen=True, eq=False)
class Study:
    """Each option's value is an attribute."""

    command: str
    options: Sequence[Option]
    values: Mapping[str, Any]
    #: As a study file spells it, before any file that it names was looked for.
    written_benchmark: str = ""

    @classmethod
    def of(cls, command: str, options: Sequence[Option], given: Mapping[str, Any]) -> "Study":
        names = [option.name for option in options]
        for name in given:
            if name not in names:
                raise unknown("option", name, names)
        values = {
            one.name: one.normalise(given.get(one.name, () if one.required else one.default))
            for one in options
        }
        for name in (one.name for one in options if one.kind == "inputs"):
            values[name] = tuple(
                InputWithOptions.of(one, options)
                if isinstance(one, dict) and "path" in one
                else one
                for one in values[name]
            )
        return cls(command, options, values)

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["values"][name]
        except KeyError:
            raise AttributeError(name) from None

    def with_values(self, **values: Any) -> "Study":
        return replace(self, values={**self.values, **values})

    def with_sources(self, sources: Sequence[str]) -> "Study":
        """A benchmark that names one of the `sources` read is that source, and needs no file."""
        written = self.written_benchmark
        is_source = written and written.casefold() in map(str.casefold, sources)
        return self.with_values(benchmark=written) if is_source else self

    def needed_paths(self) -> list[Path]:
        """The inputs that must exist: a folder of rounds is made when it is first used."""
        made = [Path(one) for one in self.values.get("rounds", ())]
        return [path for path in self.input_paths() if path not in made]

    def input_paths(self) -> Iterator[Path]:
        for option in (one for one in self.options if one.kind == "inputs"):
            yield from map(Path, filter(option.is_path, self.values[option.name]))
        yield from map(Path, self.model_files())

    def model_files(self) -> list[str]:
        """The files that its models and its benchmark read, as their specs give them."""
        models, benchmark = self.values.get("models") or (), self.values.get("benchmark") or ""
        if not (models or benchmark):
            return []
        from vintagecast.models.adapters import spec_of
        from vintagecast.models.specs import files_of

        given = (one[1] if isinstance(one, tuple) else one for one in models)
        specs = (one if isinstance(one, str) else spec_of(one) or "" for one in given)
        files = [file for spec in specs for file in files_of(spec)]
        if not any(isinstance(one, tuple) and one[0] == benchmark for one in models):
            # It may only be the name of a source in a table, whose file is long gone.
            files += [one for one in files_of(benchmark) if Path(one).expanduser().is_file()]
        return list(dict.fromkeys(files))

"""Declaring an option once, for Python, the command line and study files."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from datetime import date
from types import NoneType, UnionType
from typing import Any, Literal, Protocol, Union, get_args, get_origin, get_type_hints

import msgspec

from vintagecast.errors import InputError, unknown


class Frame(Protocol):
    """A pandas or Polars frame, or a pandas series."""

    @property
    def shape(self) -> Any: ...


#: A path, a frame, or the result of `read`.
Input = str | os.PathLike[str] | Frame | object
Inputs = Input | Sequence[Input]
#: A period or date, typed as text, a year or a date.
When = str | int | date
Names = str | Sequence[str]
#: `NAME=VALUE` texts, or a mapping.
Pairs = Mapping[str, Any] | Sequence[str] | str

Kind = Literal["value", "inputs", "when", "names", "pairs", "models"]


@dataclasses.dataclass(frozen=True)
class Option:
    """How a field is typed on the command line, checked and saved.

    `kind` says how it is normalised: `inputs`, `names` and `models` to a tuple, `when` to text,
    `pairs` to a dict of texts; a `value` must fit the field's type and bounds. `flag` is needed
    only where it differs from the field's name. An option that is not `saved` describes this
    machine, not the study. `words` are values of an `inputs` option that are not paths.
    """

    help: str
    kind: Kind = "value"
    flag: str | None = None
    metavar: str | None = None
    positional: bool = False
    saved: bool = True
    least: float | None = None
    most: float | None = None
    words: tuple[str, ...] = ()


def option(help: str, kind: Kind = "value", **settings: Any) -> dict[str, Option]:
    """A field's metadata: `steps: int = field(default=1, metadata=option("...", least=1))`."""
    return {"option": Option(help, kind, **settings)}


@dataclasses.dataclass(frozen=True)
class Declared:
    """One field of a study class."""

    name: str
    hint: Any
    default: Any
    option: Option

    @property
    def flag(self) -> str:
        if self.option.positional:
            return self.option.metavar or self.name.upper()
        return self.option.flag or "--" + self.name.replace("_", "-")

    @property
    def required(self) -> bool:
        return self.default is dataclasses.MISSING

    @property
    def repeatable(self) -> bool:
        return self.option.kind in ("inputs", "names", "pairs", "models")

    @property
    def choices(self) -> tuple[str, ...]:
        literals = (part for part in self._alternatives if get_origin(part) is Literal)
        return tuple(choice for literal in literals for choice in get_args(literal))

    @property
    def _alternatives(self) -> tuple[Any, ...]:
        return get_args(self.hint) if get_origin(self.hint) in (Union, UnionType) else (self.hint,)

    def normalise(self, value: Any) -> Any:
        if self.repeatable:
            return self._several(value)
        if value is None and NoneType in self._alternatives:
            return None
        if self.option.kind == "when":
            return str(value)
        if self.choices:
            word = str(value).strip().casefold().replace("annualized", "annualised")
            if word not in self.choices:
                raise unknown(f"{self.flag} value", str(value), self.choices)
            return word
        return self._checked(value)

    def _several(self, value: Any) -> Any:
        kind = self.option.kind
        if isinstance(value, Mapping) and kind == "pairs":
            return {str(name): str(setting) for name, setting in value.items()}
        if isinstance(value, Mapping) and kind == "models":
            return tuple(value.items())
        if getattr(value, "ndim", 0) == 1 and (kind == "names" or not hasattr(value, "index")):
            value = list(value)  # A frame's columns, say; but a pandas series is one input.
        values = tuple(value) if isinstance(value, list | tuple) else (value,)
        values = tuple(one for one in values if one is not None)
        if self.required and not values:
            raise InputError(f"{self.flag} is missing. {self.option.help}")
        if kind == "pairs":
            return dict(map(self._pair, values))
        return tuple(map(str, values)) if kind == "names" else values

    def _pair(self, text: Any) -> tuple[str, str]:
        name, _, setting = str(text).rpartition("=")
        if not name or not setting:
            raise InputError(f"{self.flag} '{text}': write it as {self.option.metavar}.")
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
        least, most = self.option.least, self.option.most
        if least is not None and not value >= least:
            raise InputError(f"{self.flag} cannot be {value}. Give {least:,} or more.")
        if most is not None and not value <= most:
            raise InputError(f"{self.flag} cannot be {value}. The limit is {most:,}.")
        return value


def declared(study_class: Any) -> list[Declared]:
    """A study class's fields: positional ones, its own options, then those of this machine."""
    hints = get_type_hints(study_class)
    found = [
        Declared(field.name, hints[field.name], field.default, field.metadata["option"])
        for field in dataclasses.fields(study_class)
    ]
    return sorted(found, key=lambda one: (not one.option.positional, not one.option.saved))

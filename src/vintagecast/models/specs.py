"""Model names, and specs such as `ar(2)` or `forest(trees=200)`."""

import ast
import json
import re
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from vintagecast.errors import InputError, unknown
from vintagecast.models.base import Model
from vintagecast.models.settings import WORDS

MODELS = {
    "mean": "naive:Mean",
    "random_walk": "naive:RandomWalk",
    "ar": "ar:AR",
    "arx": "linear:ARX",
    "ridge": "linear:Ridge",
    "lasso": "linear:Lasso",
    "arima": "arima:ARIMA",
    "regression": "regression:Regression",
    "system": "system:System",
    "forest": "trees:Forest",
    "boosting": "trees:Boosting",
    "lstm": "lstm:LSTM",
    "pcr": "linear:PCR",
    "bridge": "bridge:Bridge",
    "dfm": "dfm:DFM",
    "var": "var:VAR",
    "bvar": "var:BVAR",
    "network": "network:Network",
    "chronos": "chronos:Chronos",
    "auto": "auto:Auto",
    "probit": "probability:Probit",
    "logit": "probability:Logit",
    "base_rate": "probability:BaseRate",
    "repair": "pooled.repair:Repair",
    "combine": "combination:Combination",
}
_LONGEST_SPEC = 100_000
#: The file in `system("FILE")`, whose quotes a shell may have taken off.
_FILE = re.compile(
    r"""
    \b(system\s*\(\s*(?:draws\s*=\s*\d+\s*,\s*)?(?:file\s*=\s*)?)
    (?![-+]?\d+\s*\))  # A lag, in a formula, of a series that has this name.
    (?:"([^"]+)" | '([^']+)' | ([^\s"'(),=][^"'(),=]*)(?=[,)]))
    """,
    re.IGNORECASE | re.VERBOSE,
)


def files_of(spec: str) -> list[str]:
    """The files that a spec and its members read."""
    return [_file(found) for found in _FILE.finditer(spec)]


def with_files(spec: str, moved: Callable[[str], str]) -> str:
    def written(found: re.Match[str]) -> str:
        return found[1] + json.dumps(moved(_file(found)), ensure_ascii=False)

    return _FILE.sub(written, spec)


def without_folders(spec: str) -> str:
    """A source's name goes into reports, which hold no path of this machine."""
    is_local = any(Path(file).expanduser().is_absolute() for file in files_of(spec))
    return with_files(spec, lambda file: Path(file).name) if is_local else spec


def _file(found: re.Match[str]) -> str:
    """A backslash parts folders, as on Windows, and escapes nothing."""
    return (found[2] or found[3] or found[4].strip()).replace("\\\\", "/").replace("\\", "/")


def is_spec(text: str) -> bool:
    """Whether a text starts with a model's name."""
    return text.partition("(")[0].strip().casefold() in MODELS


def parse_model(spec: str) -> Model:
    """The model that a spec names. Settings are literals or bare words; nothing is run."""
    try:
        if len(spec) > _LONGEST_SPEC:
            raise ValueError("too long")
        node = ast.parse(with_files(spec, str).strip(), mode="eval").body
        call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
        if not isinstance(call.func, ast.Name):
            raise ValueError("no name")
        name = call.func.id.casefold()
        positional = [_literal(argument) for argument in call.args]
        named = [((word.arg or "").casefold(), _literal(word.value)) for word in call.keywords]
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise InputError(
            f"--model '{spec[:100]}' is not understood. Write a name with optional settings, "
            "like ar, ar(2) or lasso(lags=3)."
        ) from None
    if name not in MODELS:
        raise unknown("model", name, MODELS)
    if name == "combine" and positional:
        positional = [positional]
    keywords = [keyword for keyword, _ in named]
    if twice := [keyword for keyword in keywords if keywords.count(keyword) > 1]:
        raise InputError(f"--model '{spec}' sets {twice[0]} twice. Keep one.")
    try:
        return resolve_name(f"vintagecast.models.{MODELS[name]}")(*positional, **dict(named))
    except InputError as error:
        raise InputError(f"--model '{spec}': {error}") from None


def _literal(node: ast.expr) -> Any:
    if isinstance(node, ast.Name):
        return WORDS.get(node.id.casefold(), node.id)
    if isinstance(node, ast.Call):
        return ast.unparse(node)
    if isinstance(node, ast.List | ast.Tuple):
        return [_literal(element) for element in node.elts]
    return ast.literal_eval(node)

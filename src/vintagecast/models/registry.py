"""Model names, and specs such as `ar(2)` or `forest(trees=200)`."""

import ast
import dataclasses
from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any, get_type_hints

import msgspec

from vintagecast.errors import InputError, unknown
from vintagecast.models.base import Model

MODELS = {
    "mean": "mean:Mean",
    "random_walk": "random_walk:RandomWalk",
    "ar": "ar:Autoregression",
    "arx": "arx:AutoregressionWithPredictors",
    "ridge": "penalised:Ridge",
    "lasso": "penalised:Lasso",
    "arima": "arima:Arima",
    "regression": "regression:Regression",
    "forest": "forest:Forest",
    "boosting": "boosting:Boosting",
    "lstm": "lstm:Lstm",
    "pcr": "pcr:PrincipalComponents",
    "bridge": "bridge:Bridge",
    "dfm": "dfm:DynamicFactors",
    "var": "var:VectorAutoregression",
    "bvar": "var:BayesianVar",
    "auto": "auto:Auto",
    "combine": "combination:Combination",
}
_LONGEST_SPEC = 2_000


def is_spec(text: str) -> bool:
    """Whether a text starts with a model's name."""
    return text.partition("(")[0].strip().casefold() in MODELS


def parse_model(
    spec: str, models: Mapping[str, str] = MODELS, package: str = "vintagecast.models"
) -> Model:
    """The model that a spec names. Settings are literals or bare words; nothing is run."""
    try:
        if len(spec) > _LONGEST_SPEC:
            raise ValueError("too long")
        node = ast.parse(spec.strip(), mode="eval").body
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
    if name not in models:
        raise unknown("model", name, models)
    if name == "combine" and positional:
        positional = [positional]
    return _build(spec, resolve_name(f"{package}.{models[name]}"), positional, named)


def _literal(node: ast.expr) -> Any:
    if isinstance(node, ast.Name):
        return {"true": True, "false": False, "none": None}.get(node.id.casefold(), node.id)
    if isinstance(node, ast.Call):
        return ast.unparse(node)
    if isinstance(node, ast.List | ast.Tuple):
        return [_literal(element) for element in node.elts]
    return ast.literal_eval(node)


def _build(spec: str, kind: Any, positional: list[Any], named: list[tuple[str, Any]]) -> Model:
    """Check settings against the fields' types and their `msgspec.Meta` bounds."""
    fields = [field.name for field in dataclasses.fields(kind)]
    if len(positional) > len(fields) or (named and not fields):
        raise InputError(f"--model '{spec}' takes {len(fields)} settings. Remove the others.")
    types = get_type_hints(kind, include_extras=True)
    settings = {}
    for name, value in [*zip(fields, positional, strict=False), *named]:
        if name not in fields:
            raise unknown(f"setting of --model {spec}:", name, fields)
        if name in settings:
            raise InputError(f"--model '{spec}' sets {name} twice. Keep one.")
        try:
            settings[name] = msgspec.convert(value, types[name])
        except (msgspec.ValidationError, UnicodeError) as error:
            raise InputError(f"--model '{spec}': {name} cannot be {value!r}. {error}.") from None
    return kind(**settings)

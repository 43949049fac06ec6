"""Forecast the economy, judge any forecast and repair it, using only what was known at the time."""

from importlib import import_module
from pkgutil import resolve_name
from typing import Any

from vintagecast.errors import FitError, InputError
from vintagecast.study.base import COMMANDS, command_class
from vintagecast.study.functions import as_function

_LAZY = {
    "bootstrap_lasso": "stats.bootstrap_lasso:bootstrap_lasso",
    "WalkForwardCV": "stats.walk_forward:WalkForwardCV",
    "Model": "models.base:Model",
    "Prediction": "models.base:Prediction",
    "Regressor": "models.adapters:Regressor",
    "Request": "models.base:Request",
    "Snapshot": "core.snapshot:Snapshot",
    "Result": "study.result:Result",
}

__all__ = ["FitError", "InputError"]


def __getattr__(name: str) -> Any:
    if name in COMMANDS:
        return as_function(command_class(name))
    if name == "stats":
        return import_module("vintagecast.stats")
    if name in _LAZY:
        return resolve_name(f"vintagecast.{_LAZY[name]}")
    raise AttributeError(f"module 'vintagecast' has no attribute '{name}'")

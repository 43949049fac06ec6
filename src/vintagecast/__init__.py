"""Forecast the economy, judge any forecast and repair it, using only what was known at the time."""

from importlib import import_module
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from vintagecast.errors import FitError, InputError
from vintagecast.study.commands.audit import Audit
from vintagecast.study.commands.backtest import Backtest
from vintagecast.study.commands.demo import Demo
from vintagecast.study.commands.evaluate import Evaluate
from vintagecast.study.commands.fetch import Fetch
from vintagecast.study.commands.forecast import Forecast
from vintagecast.study.commands.read import Read
from vintagecast.study.commands.recession import Recession
from vintagecast.study.commands.regress import Regress
from vintagecast.study.commands.run import Run
from vintagecast.study.functions import as_function

audit = as_function(Audit)
backtest = as_function(Backtest)
demo = as_function(Demo)
evaluate = as_function(Evaluate)
fetch = as_function(Fetch)
forecast = as_function(Forecast)
read = as_function(Read)
recession = as_function(Recession)
regress = as_function(Regress)
run = as_function(Run)

__all__ = [
    "FitError",
    "InputError",
    "Model",
    "Prediction",
    "Regressor",
    "Request",
    "Result",
    "Snapshot",
    "WalkForwardCV",
    "audit",
    "backtest",
    "bootstrap_lasso",
    "demo",
    "evaluate",
    "fetch",
    "forecast",
    "read",
    "recession",
    "regress",
    "run",
    "stats",
]

if TYPE_CHECKING:
    from vintagecast import stats
    from vintagecast.core.snapshot import Snapshot
    from vintagecast.models.adapters import Regressor
    from vintagecast.models.base import Model, Prediction, Request
    from vintagecast.stats.bootstrap_lasso import bootstrap_lasso
    from vintagecast.stats.walk_forward import WalkForwardCV
    from vintagecast.study.result import Result

#: Imported on first use, since they load NumPy.
_MODULE_OF = {
    "bootstrap_lasso": "stats.bootstrap_lasso",
    "WalkForwardCV": "stats.walk_forward",
    "Model": "models.base",
    "Prediction": "models.base",
    "Request": "models.base",
    "Regressor": "models.adapters",
    "Snapshot": "core.snapshot",
    "Result": "study.result",
}


def __getattr__(name: str) -> Any:
    if name == "stats":
        return import_module("vintagecast.stats")
    if name in _MODULE_OF:
        return resolve_name(f"vintagecast.{_MODULE_OF[name]}:{name}")
    raise AttributeError(f"module 'vintagecast' has no attribute '{name}'")

"""Models given from Python: scikit-learn estimators and users' own classes."""

import copy
import inspect
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from vintagecast.data.arrays import Floats
from vintagecast.data.snapshot import Snapshot
from vintagecast.errors import FitError, InputError
from vintagecast.models.base import Fitted, FittedFunction, Model, Prediction, Request
from vintagecast.models.design.columns import Scale
from vintagecast.models.design.direct import Estimate, fit_direct
from vintagecast.models.design.event_sample import EventSample, Probabilities
from vintagecast.models.design.matrix import Layout
from vintagecast.models.probability import EventModel
from vintagecast.models.settings import Lags
from vintagecast.models.specs import parse_model, without_folders

_WANTED = (
    "Give a spec such as 'ar(2)', an object with fit(X, y) and predict(X), "
    "or one with fit(snapshot, request) and predict(snapshot)."
)


@dataclass(frozen=True, eq=False)
class Regressor(Model):
    """Any object with `fit(X, y)` and `predict(X)`, on the shared design, standardised.

    Args:
        estimator: A copy without its estimates is fitted for each origin and step.
        lags: Values of each predictor, from its newest.
        own_lags: Values of the target, from its newest.

    Example:
        >>> from sklearn.linear_model import BayesianRidge
        >>> model = Regressor(BayesianRidge(), lags=1)
    """

    worth_caching: ClassVar[bool] = False

    estimator: Any
    lags: Lags = 2
    own_lags: Lags = 4

    def __post_init__(self) -> None:
        super().__post_init__()
        if inspect.isclass(self.estimator):
            object.__setattr__(self, "estimator", self.estimator())
        name = type(self.estimator).__name__
        if not all(callable(getattr(self.estimator, one, None)) for one in ("fit", "predict")):
            raise InputError(f"The estimator {name} needs both fit(X, y) and predict(X).")
        if (kind := _estimator_type(self.estimator)) not in (None, "regressor"):
            raise InputError(
                f"{name} is a scikit-learn {kind}, but values are being forecast. Give a regressor."
            )
        untrained(self.estimator, 0)

    def fit(self, snapshot: Snapshot, request: Request) -> Fitted:
        def estimate(x: Floats, y: Floats, _step: int) -> Estimate:
            scale, fresh = Scale.of(x), untrained(self.estimator, request.seed)
            fresh.fit(scale.apply(x), y)
            return lambda row: float(np.ravel(fresh.predict(scale.apply(row)[None]))[0])

        return fit_direct(snapshot, request, Layout(self.lags, self.own_lags), estimate)


@dataclass(frozen=True, eq=False)
class Classifier(EventModel):
    """Any object with `fit(X, y)` and `predict_proba(X)`, on an event's features, standardised.

    Args:
        estimator: A copy without its estimates is fitted for each refit and step.

    Example:
        >>> from sklearn.naive_bayes import GaussianNB
        >>> model = Classifier(GaussianNB())
    """

    worth_caching: ClassVar[bool] = False

    estimator: Any

    def __post_init__(self) -> None:
        if inspect.isclass(self.estimator):
            object.__setattr__(self, "estimator", self.estimator())
        able = all(callable(getattr(self.estimator, one, None)) for one in ("fit", "predict_proba"))
        if not able or _estimator_type(self.estimator) not in (None, "classifier"):
            raise InputError(
                f"{type(self.estimator).__name__} gives no probabilities. Give a classifier with "
                "fit(X, y) and predict_proba(X)."
            )
        untrained(self.estimator, 0)

    def learn_event(self, sample: EventSample, seed: int) -> Probabilities:
        def estimate(x: Floats, y: Floats) -> Probabilities:
            fresh = untrained(self.estimator, seed)
            fresh.fit(x, y.astype(int))
            return lambda rows: np.reshape(fresh.predict_proba(rows), (len(rows), -1))[:, -1]

        return sample.by_step(sample.standardised, estimate)


@dataclass(frozen=True, eq=False)
class Custom(Model):
    """A user's `fit(snapshot, request)`, copied for each fit so that no state crosses origins."""

    worth_caching: ClassVar[bool] = False
    gives_probabilities: ClassVar[bool] = True

    model: Any

    def check(self, name: str, request: Request) -> None:
        """A subclass that keeps a built-in model's `fit` answers what that model does."""
        if isinstance(self.model, Model) and self.model.fit.__module__.startswith("vintagecast."):
            self.model.check(name, request)

    def fit(self, snapshot: Snapshot, request: Request) -> Fitted:
        fitted = _fitted(untrained(self.model, request.seed), snapshot, request)

        def predict(current: Snapshot) -> Prediction:
            answer = fitted.predict(current)
            if isinstance(answer, Prediction):
                return answer
            return Prediction(np.atleast_1d(np.asarray(answer, dtype=float)))

        return FittedFunction(predict)

    def nests(self, smaller: Model) -> bool:
        return isinstance(self.model, Model) and self.model.nests(smaller)


def named_models(given: Iterable[Any], probabilities: bool = False) -> dict[str, Model]:
    """Specs, objects or (name, either) pairs, by the source name each forecasts under."""
    models: dict[str, Model] = {}
    for item in given:
        name, model = item if isinstance(item, tuple) else (_name_of(item), item)
        if name in models:
            raise InputError(
                f"The model '{name}' is given twice. Keep one, or from Python name each: "
                "models={'first': ..., 'second': ...}."
            )
        models[str(name)] = _as_model(model, probabilities)
    return models


def spec_of(model: Any) -> str | None:
    """The spec of a built-in model or of its class; None for a user's own."""
    if inspect.isclass(model) and "spec_name" in vars(model):
        model = model()
    return Model.spec.__get__(model) if isinstance(model, Model) else None


def _name_of(model: Any) -> str:
    if isinstance(model, str):
        return without_folders(model.strip())
    named = model.estimator if isinstance(model, Regressor | Classifier) else model
    own_name = getattr(named, "name", None) or getattr(named, "__name__", type(named).__name__)
    return without_folders(spec_of(model) or str(own_name))


def _as_model(model: Any, probabilities: bool) -> Model:
    if isinstance(model, str):
        return parse_model(model)
    if inspect.isclass(model):
        model = model()
    if isinstance(model, Model):
        return model if type(model).__module__.startswith("vintagecast.") else Custom(model)
    if not callable(getattr(model, "fit", None)):
        raise InputError(f"{repr(model)[:100]} is not a model: it has no fit method. {_WANTED}")
    if probabilities and (hasattr(model, "predict_proba") or not _reads_snapshots(model)):
        return Classifier(model)
    return Custom(model) if _reads_snapshots(model) else Regressor(model)


def _estimator_type(model: Any) -> str | None:
    """What a scikit-learn estimator says it is: a regressor, a classifier, ..."""
    with suppress(AttributeError):
        return model.__sklearn_tags__().estimator_type
    return getattr(model, "_estimator_type", None)


class _Asked(BaseException):
    """Ends a trial, past any `except Exception` of the user's."""


class _Probe:
    """Stands in for a snapshot or a request, until asked for something that only they have."""

    TELLING = frozenset(dir(Snapshot) + dir(Request(""))) - {"keys", "values", "transform"}

    def __getattr__(self, name: str) -> Any:
        raise _Asked if name in self.TELLING and name[0] != "_" else AttributeError(name)

    def __getitem__(self, key: Any) -> Any:
        raise _Asked if isinstance(key, str) else TypeError(key)

    def __iter__(self) -> Iterator[str]:
        return iter(["series"])

    def values(self) -> None:
        raise _Asked


def _reads_snapshots(model: Any) -> bool:
    """Whether `fit` takes a snapshot and a request, or else rows and outcomes.

    Signatures cannot tell, so a copy is tried on a probe and then on a few invented rows.
    """
    if _estimator_type(model):
        return False
    on_probe = None
    try:
        trial = copy.deepcopy(model)
        _fitted(trial, _Probe(), _Probe()).predict(_Probe())
    except (_Asked, FitError):
        return True
    except Exception as error:
        on_probe = error
    x = np.random.default_rng(0).normal(size=(60, 6))
    try:
        trial = untrained(model, 0)
        trial.fit(x, x.sum(axis=1))
        return np.size(trial.predict(x[:7])) != 7 and on_probe is None
    except InputError:
        raise
    except Exception as error:
        on_rows = error
    missed_a_snapshot = isinstance(on_rows, AttributeError) and on_rows.name in _Probe.TELLING
    failed_alike = repr(on_probe) == repr(on_rows) and not isinstance(on_rows, TypeError)
    if on_probe is None or missed_a_snapshot or failed_alike:
        return True  # A fault of its own is recorded at each origin, like any failed fit.
    if isinstance(on_rows, IndexError | ValueError) and hasattr(model, "predict"):
        return False  # It takes arrays, though not of this size.
    raise InputError(
        f"{type(model).__name__} is not a model: it took neither a snapshot nor rows of numbers "
        f"({type(on_rows).__name__}: {on_rows}). {_WANTED}"
    )


def _fitted(model: Any, snapshot: Any, request: Any) -> Any:
    """What `fit` returns, or the model itself where that cannot predict."""
    returned = model.fit(snapshot, request)
    return returned if hasattr(returned, "predict") else model


def untrained(model: Any, seed: int) -> Any:
    """A copy for one fit, without earlier estimates, and seeded where `random_state` is unset."""
    if _is_scikit_learn(model):
        return _cloned(model, seed)
    fresh = copy.deepcopy(model)
    state = getattr(fresh, "__dict__", {})
    state.update({name: _cloned(one, seed) for name, one in state.items() if _is_scikit_learn(one)})
    if state.get("warm_start") is True:
        state["warm_start"] = False
    # By scikit-learn's convention, estimates are the attributes that end in an underscore.
    if estimates := [name for name in state if name.endswith("_") and not name.endswith("__")]:
        with suppress(KeyError, TypeError, ValueError):
            settings = {name: state[name] for name in inspect.signature(type(fresh)).parameters}
            blank = vars(type(fresh)(**settings))
            for name in estimates:
                del state[name]
            state.update({name: blank[name] for name in estimates if name in blank})
    return fresh


def _is_scikit_learn(model: Any) -> bool:
    return (
        hasattr(model, "get_params") and hasattr(model, "set_params") and not inspect.isclass(model)
    )


def _cloned(estimator: Any, seed: int) -> Any:
    from sklearn.base import clone

    try:
        fresh = clone(estimator)
    except (AttributeError, RuntimeError, TypeError):  # It only resembles an estimator.
        return copy.deepcopy(estimator)
    settings = fresh.get_params()
    if any(type(part).__name__ == "FrozenEstimator" for part in (fresh, *settings.values())):
        raise InputError(
            "A FrozenEstimator would bring estimates from later data to every origin. "
            "Give the estimator inside it, to be fitted at each."
        )
    unseeded = [n for n, value in settings.items() if n.endswith("random_state") and value is None]
    return fresh.set_params(**dict.fromkeys(unseeded, seed)) if unseeded else fresh

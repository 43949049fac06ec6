"""One model on a run of snapshots: fitted, checked, and kept in the cache so that runs resume."""

import functools
import json
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np

from vintagecast import cache
from vintagecast.data.quantiles import LEVELS
from vintagecast.data.snapshot import Failure, Irregularity, Prediction, Snapshot, altered
from vintagecast.errors import FitError, InputError
from vintagecast.models import preparation
from vintagecast.models.base import BatchModel, Fitted, Model, Request

Answer = Prediction | Failure

_WORTH_KEEPING_SECONDS = 0.01


class Case(NamedTuple):
    """What a model is shown and asked at one origin, and whether it may be fitted there."""

    snapshot: Snapshot
    request: Request
    may_fit: bool = True


def answers(model: Model, cases: Sequence[Case]) -> Sequence[Answer]:
    with np.errstate(all="ignore"):
        if isinstance(model, BatchModel):
            return preparation.predict_many(
                model, [c.snapshot for c in cases], [c.request for c in cases]
            )
        if not model.worth_caching or model.member_sources or model.pooled:
            return _fit_and_predict(model, cases)
        key = _key(model, cases)
        if (stored := cache.load(key)) is not None:
            return from_json(stored)
        began = time.perf_counter()
        made = _fit_and_predict(model, cases)
    repeatable = all(one.repeatable for one in made if isinstance(one, Failure))
    if repeatable and time.perf_counter() - began >= _WORTH_KEEPING_SECONDS:
        cache.store(key, as_json(made).encode())
    return made


def answers_by_shortcut(model: Model, cases: Sequence[Case]) -> list[Answer]:
    """Each case has a fit of its own."""
    with np.errstate(all="ignore"):
        made = _by_shortcut(model, cases)
        return [made.get(n) or _fit_and_predict(model, [case])[0] for n, case in enumerate(cases)]


def _by_shortcut(model: Model, cases: Sequence[Case]) -> dict[int, Prediction]:
    """By place. A case that fails is left out."""
    snapshots, requests, made = [c.snapshot for c in cases], [c.request for c in cases], {}
    prepared: list[tuple[int, Request, Snapshot, preparation.Undo]] = []
    if model.is_textbook:
        for place, (snapshot, request, _) in enumerate(cases):
            with suppress(FitError):
                preparation.require_unit(snapshot.get(request.target), request.transform)
                prepared.append((place, request, snapshot, lambda one: one))
    else:
        prepared += preparation.PreparedTarget.apply_each(model, snapshots, requests)
    answered = model.shortcut([one[2] for one in prepared], [one[1] for one in prepared])
    for number, prediction in answered.items():
        place, *_, undo = prepared[number]
        with suppress(FitError):
            made[place] = _checked(undo(prediction), snapshots[place], requests[place])
    return made


def _fit_and_predict(model: Model, cases: Sequence[Case]) -> list[Answer]:
    """Fit at the first origin that allows it, then keep that fit."""
    fits: dict[str, Fitted] = {}
    made: list[Answer] = []
    for snapshot, request, may_fit in cases:
        try:
            if request.target not in fits and not may_fit:
                raise FitError("it could not be fitted at the origin before")
            if request.target not in fits:
                fits[request.target] = preparation.fit(model, snapshot, request)
            made.append(_checked(fits[request.target].predict(snapshot), snapshot, request))
        except InputError:
            raise
        except FitError as error:
            made.append(Failure(str(error)))
        except Exception as error:  # A user's model may raise anything.
            made.append(Failure(f"{type(error).__name__}: {error}", repeatable=False))
    return made


def _checked(prediction: Prediction, snapshot: Snapshot, request: Request) -> Prediction:
    values = np.asarray(prediction.values, dtype=float)
    steps = request.steps if prediction.periods is None else len(prediction.periods)
    if values.shape != (steps,):
        raise FitError(f"the model gave {values.size} values for {steps} steps")
    numbers = values.tolist()
    if not all(map(math.isfinite, numbers)):
        raise FitError("the model gave a missing or infinite forecast")
    if request.event and (min(numbers) < 0 or max(numbers) > 1):
        raise FitError("the model gave a probability outside 0 to 1")
    quantiles = prediction.quantiles
    if quantiles is not None:
        if np.shape(quantiles) != (steps, len(LEVELS)) or np.isinf(quantiles).any():
            raise FitError(f"the model must give {len(LEVELS)} finite quantiles for each step")
        quantiles = np.sort(quantiles, axis=1)
    history = request.full_history(snapshot).values
    explosive = not request.event and _is_explosive(numbers, history)
    return altered(prediction, values=values, quantiles=quantiles, explosive=explosive)


def _is_explosive(values: Sequence[float], history: np.ndarray) -> bool:
    low, high = np.fmin.reduce(history, initial=np.inf), np.fmax.reduce(history, initial=-np.inf)
    return bool(high > low and (min(values) < 2 * low - high or max(values) > 2 * high - low))


def _key(model: Model, cases: Sequence[Case]) -> str:
    """Everything the fit can see: code, settings, requests and data."""
    return cache.key_of(
        versions(),
        model.cache_key,
        Snapshot(0, "", cases[0].request.scenario).fingerprint(),
        [(c.snapshot.fingerprint(), replace(c.request, scenario={}), c.may_fit) for c in cases],
    )


@functools.cache
def versions() -> list[str]:
    """Of the code and the libraries that a fit depends on."""
    libraries = map(version, ("numpy", "scipy", "scikit-learn", "numba"))
    return [cache.code_version("engine", "models", "data", "stats", "kernels"), *libraries]


def as_json(made: Sequence[Answer]) -> str:
    return json.dumps(made, default=_plain)


def from_json(stored: str | bytes) -> list[Answer]:
    return [_revived(fields) for fields in json.loads(stored)]


def _plain(value: Any) -> Any:
    return vars(value) if isinstance(value, Prediction) else value.tolist()


def _revived(fields: Any) -> Answer:
    if isinstance(fields, list):
        return Failure(*fields)
    found = [Irregularity(*one) for one in fields.pop("irregularities")]
    arrays = {name: np.array(one) for name, one in fields.items() if isinstance(one, list)}
    return Prediction(**fields | arrays, irregularities=found)

"""The one preparation that models share, settled inside the origin.

A textbook model gets none. One that `reads_levels` has its target mended, its predictors adjusted
for seasons and its forecasts bounded. Any other also forecasts a `ModelledTarget` in its place.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from vintagecast.data.arrays import Floats
from vintagecast.data.irregularities import Kind, mended, spliced
from vintagecast.data.quantiles import LEVELS
from vintagecast.data.snapshot import Failure, Irregularity, Prediction, Series, Snapshot, altered
from vintagecast.data.transforms import Transform, last_levels
from vintagecast.errors import FitError
from vintagecast.models.base import BatchModel, Fitted, Model, Request
from vintagecast.models.design.alignment import is_discontinued, to_monthly
from vintagecast.models.design.seasons import PredictorSeasons
from vintagecast.models.design.target import ModelledTarget, Unadjusted
from vintagecast.models.memory import Memory, content

#: After this many positive values, a negative one is less likely than the outermost quantile.
_FEWEST_FOR_A_FLOOR = 20
#: A series that has never been zero stays above this share of its least value.
_LEAST_SHARE = 0.01
_CEILINGS, _FEWEST_AT_A_CEILING = (1, 100), 3
#: The tail that stands for the chance that a suspect last value is true.
_DOUBTING = np.array(LEVELS) <= 0.1
_YEARS_TO_SPARE_ONE = 8
_YEARLY_FITS = Memory[Fitted](most=64)

#: The way back from a prediction of a prepared target.
Undo = Callable[[Prediction], Prediction]


def fit(model: Model, snapshot: Snapshot, request: Request) -> Fitted:
    if request.event or model.pooled or model.member_sources:
        return model.fit(snapshot, request)
    if model.fits_jointly and request.joint:  # It prepares each of its targets itself.
        return model.fit(snapshot, request)
    if model.is_textbook:
        require_unit(snapshot.get(request.target), request.transform)
        return model.fit(snapshot, request)
    if model.refits_yearly and (earlier := _at_year_end(snapshot, request)):
        asked = altered(request, seed=0, scenario={}, joint=())
        key = model, repr(asked), *((name, content(one)) for name, one in earlier.series.items())
        return _YEARLY_FITS.recall(key, lambda: _prepared_fit(model, earlier, asked))
    return _prepared_fit(model, snapshot, request)


def _at_year_end(snapshot: Snapshot, request: Request) -> Snapshot | None:
    """The data cut back to the end of the target's last whole year, with the same ragged edge.

    None where a series is too short to spare its last values, or the window is a rolling one.
    """
    if request.window or request.target not in snapshot or len(snapshot) == 1:
        return None
    target = mended(snapshot[request.target]).series
    monthly = map(to_monthly, request.predictors(snapshot))
    series = [target, *(one for one in monthly if not is_discontinued(one, target))]
    months = (target.end + 1) * target.frequency.months % 12
    months -= months % math.lcm(*{one.frequency.months for one in series})
    cut = {}
    for one in series:
        kept = len(one.values) - months // one.frequency.months
        if kept < _YEARS_TO_SPARE_ONE * one.frequency.per_year:
            return None
        cut[one.name] = Series(one.name, one.frequency, one.start, one.values[:kept], one.code)
    known = ~np.isnan(cut[target.name].since(request.since or target.start).values)
    ample = known.sum() >= _YEARS_TO_SPARE_ONE * target.frequency.per_year and known[-1]
    return Snapshot(0, "", cut) if ample else None


def _prepared_fit(model: Model, snapshot: Snapshot, request: Request) -> Fitted:
    seasons = PredictorSeasons.of(snapshot, request)
    target, seen = PreparedTarget.of(model, seasons.removed(snapshot), request)
    asked = altered(target.asked, scenario=seasons.removed_from(request.scenario))
    return _PreparedFit(model.fit(seen, asked), target, seasons)


def predict_many(
    model: BatchModel, snapshots: Sequence[Snapshot], requests: Sequence[Request]
) -> Sequence[Prediction | Failure]:
    if not model.reads_levels:
        return model.predict_many(snapshots, requests)
    answers: dict[int, Prediction | Failure] = {}
    screened: dict[int, _Screened] = {}
    for place, (snapshot, request) in enumerate(zip(snapshots, requests, strict=True)):
        try:
            screened[place] = _Screened.of(snapshot, request)
        except FitError as error:
            answers[place] = Failure(str(error))
    seen = list(screened.values())
    made = model.predict_many([one.snapshot for one in seen], [one.request for one in seen])
    for (place, one), answer in zip(screened.items(), made, strict=True):
        answers[place] = answer if isinstance(answer, Failure) else one.finished(answer)
    return [answers[place] for place in range(len(snapshots))]


@dataclass(frozen=True, eq=False)
class PreparedTarget:
    """One target's preparation. It leaves the other series alone, so several can be applied."""

    request: Request
    splice: bool
    modelled: ModelledTarget | None

    @classmethod
    def of(
        cls, model: Model, snapshot: Snapshot, request: Request
    ) -> tuple["PreparedTarget", Snapshot]:
        """The preparation, and the snapshot with it applied."""
        screened = _Screened.for_model(model, snapshot, request)
        modelled = None if model.reads_levels else ModelledTarget.of(screened.snapshot, request)
        target = cls._with(model, screened, modelled)
        return target, target._shown(screened)[0]

    @classmethod
    def apply_each(
        cls, model: Model, snapshots: Sequence[Snapshot], requests: Sequence[Request]
    ) -> Iterator[tuple[int, Request, Snapshot, Undo]]:
        """For one series at many origins: each place, what is `asked`, and what `apply` gives.

        An origin that cannot be prepared is left out.
        """
        screened, unadjusted = {}, {}
        for place, (snapshot, request) in enumerate(zip(snapshots, requests, strict=True)):
            with suppress(FitError):
                one = _Screened.for_model(model, snapshot, request)
                if not model.reads_levels:
                    unadjusted[place] = Unadjusted.of(one.snapshot, request)
                screened[place] = one
        each = dict(zip(unadjusted, ModelledTarget.of_each([*unadjusted.values()]), strict=True))
        for place, one in screened.items():
            target = cls._with(model, one, each.get(place))
            yield place, target.asked, *target._shown(one)

    @classmethod
    def _with(
        cls, model: Model, screened: "_Screened", modelled: ModelledTarget | None
    ) -> "PreparedTarget":
        if modelled and model.models_seasons:
            modelled = replace(modelled, seasons=0 * modelled.seasons)
        if modelled and modelled.unit is screened.request.transform and not modelled.seasons.any():
            modelled = None
        return cls(screened.request, screened.splice, modelled)

    @property
    def asked(self) -> Request:
        """What the model is asked in the request's place."""
        return self.modelled.request if self.modelled else self.request

    def apply(self, snapshot: Snapshot) -> tuple[Snapshot, Undo]:
        """What the model is shown, and the way back from its prediction."""
        return self._shown(_Screened.of(snapshot, self.request, self.splice))

    def _shown(self, screened: "_Screened") -> tuple[Snapshot, Undo]:
        seen, modelled = screened.snapshot, self.modelled
        if modelled is None:
            return seen, screened.finished
        return modelled.apply(seen), lambda made: screened.finished(modelled.as_asked(seen, made))


@dataclass(frozen=True, eq=False)
class _PreparedFit:
    fitted: Fitted
    target: PreparedTarget
    seasons: PredictorSeasons

    @property
    def fills_gaps(self) -> bool:
        return getattr(self.fitted, "fills_gaps", False)

    def predict(self, snapshot: Snapshot) -> Prediction:
        seen, undo = self.target.apply(self.seasons.removed(snapshot))
        return undo(self.fitted.predict(seen))


class _Screened(NamedTuple):
    """A snapshot with its target mended, and the target's `levels` before any splicing."""

    snapshot: Snapshot
    request: Request
    levels: Series
    found: tuple[Irregularity, ...]
    splice: bool

    @classmethod
    def for_model(cls, model: Model, snapshot: Snapshot, request: Request) -> "_Screened":
        splice = not model.reads_levels and request.transform is Transform.LEVEL
        return cls.of(snapshot, request, splice)

    @classmethod
    def of(cls, snapshot: Snapshot, request: Request, splice: bool = False) -> "_Screened":
        if request.target not in snapshot:
            raise FitError(f"no value of {request.target} had been published")
        levels, found = mended(snapshot[request.target])
        require_unit(levels, request.transform)
        target = levels
        if splice or request.explain:
            shifted, shifts = spliced(levels)
            target, found = shifted if splice else levels, found + shifts
        if target is not snapshot[request.target]:
            series: Mapping[str, Series] = {**snapshot.series, request.target: target}
            snapshot = replace(snapshot, series=series)
        return cls(snapshot, request, levels, found, splice)

    def finished(self, made: Prediction) -> Prediction:
        bounds, quantiles = self._bounds(), made.quantiles
        doubted = [one.value for one in self.found if one.kind == Kind.LAST_CELL]
        values, last = made.values.clip(*bounds), self.levels.values[-1]
        if self.request.transform is Transform.LEVEL and last in bounds:
            near = _LEAST_SHARE * (np.nanmax(self.levels.values) - np.nanmin(self.levels.values))
            values = np.where(np.abs(values - last) < near, last, values)  # It stays at its bound.
        if quantiles is not None:
            # A band keeps its width on the open side, however far past a bound the model went.
            quantiles = (quantiles + (values - made.values)[:, None]).clip(*bounds)
        if doubted:
            path = self._if_true(doubted[-1])
            bounds = np.array([np.nanmin([*path, bounds[0]]), np.nanmax([*path, bounds[1]])])
            if quantiles is not None:
                quantiles = np.where(_DOUBTING, np.fmin(quantiles, path[:, None]), quantiles)
                quantiles = np.where(_DOUBTING[::-1], np.fmax(quantiles, path[:, None]), quantiles)
        return altered(
            made, values=values, quantiles=quantiles, bounds=bounds, irregularities=self.found
        )

    def _if_true(self, last: float) -> Floats:
        """The forecast if the series stays at its suspect last value; NaN past its base effect."""
        transform, frequency = self.request.transform, self.levels.frequency
        reach, steps = transform.reach(frequency), self.request.steps
        if transform.chain(frequency).is_relative:
            last = max(last, _LEAST_SHARE * float(np.nanmin(self.levels.values)))
        base = np.append(last_levels(self.levels.values, reach), np.full(steps, np.nan))
        return transform.between(np.full(steps, last), base[:steps], frequency)

    def _bounds(self) -> Floats:
        if self.request.transform is not Transform.LEVEL:
            return np.array([-100 if self.request.transform.is_rate else -np.inf, np.inf])
        values = self.levels.values
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        floored = low >= 0 and len(values) >= _FEWEST_FOR_A_FLOOR
        capped = high in _CEILINGS and (values == high).sum() >= _FEWEST_AT_A_CEILING
        return np.array([_LEAST_SHARE * low if floored else -np.inf, high if capped else np.inf])


def require_unit(levels: Series | None, transform: Transform) -> None:
    """Refuse a rate or a log of a series that has lately been zero or negative again and again."""
    if levels is None or not (transform.is_rate or transform is Transform.LOG):
        return
    undefined = [one <= 0 for one in levels.values[-12:].tolist()]
    if undefined[-1] or sum(undefined) > 2:
        raise FitError(
            f"{levels.name} has zero or negative values, so it has no {transform} value to "
            "forecast; use --transform level or diff"
        )

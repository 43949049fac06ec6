"""A network that forecasts a series from its own past, having been trained on simulated ones."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from vintagecast.data.arrays import Floats
from vintagecast.data.calendar import Calendar
from vintagecast.data.quantiles import LEVELS, MEDIAN
from vintagecast.data.snapshot import Failure, Prediction, Snapshot
from vintagecast.data.transforms import Transform, last_levels
from vintagecast.errors import FitError
from vintagecast.models.base import BatchModel, Request
from vintagecast.models.network.distribution import Distribution, predictive
from vintagecast.models.network.inputs import CONTEXT

_FEWEST = 3
_NOT_FINITE = Failure("the model gave a missing or infinite forecast")


@dataclass(frozen=True)
class Network(BatchModel):
    """A network trained on simulated economies alone. It reads the target's last 121 levels.

    It has no settings, and nothing is fitted. The forecast is the median of its distribution.

    Example:
        >>> Network().spec
        'network'
    """

    spec_name: ClassVar[str] = "network"
    reads_levels: ClassVar[bool] = True
    uses_predictors: ClassVar[bool] = False

    def predict_many(
        self, snapshots: Sequence[Snapshot], requests: Sequence[Request]
    ) -> list[Prediction | Failure]:
        answers: dict[int, Prediction | Failure] = {}
        alike: dict[_Question, dict[int, Floats]] = defaultdict(dict)
        for place, (snapshot, request) in enumerate(zip(snapshots, requests, strict=True)):
            try:
                question, history = _asked(snapshot, request)
                alike[question][place] = history
            except FitError as error:
                answers[place] = Failure(str(error))
        for question, histories in alike.items():
            made = question.quantiles(list(histories.values()))
            for place, bands in zip(histories, made, strict=True):
                finite = np.isfinite(bands).all()
                answers[place] = Prediction(bands[:, MEDIAN], bands) if finite else _NOT_FINITE
        return [answers[place] for place in range(len(snapshots))]

    def paths(self, snapshot: Snapshot, request: Request, count: int) -> Floats:
        """Joint paths of the target's levels, `[path, step]`, seeded by the request."""
        (paths,) = self.paths_of_each([snapshot], [request], count)
        if isinstance(paths, FitError):
            raise paths
        return paths

    def paths_of_each(
        self, snapshots: Sequence[Snapshot], requests: Sequence[Request], count: int
    ) -> list[Floats | FitError]:
        """The `paths` of many series, or why one has none."""
        drawn: dict[int, Floats | FitError] = {}
        alike: dict[tuple[_Question, int], dict[int, Floats]] = defaultdict(dict)
        for place, (snapshot, request) in enumerate(zip(snapshots, requests, strict=True)):
            try:
                question, history = _asked(snapshot, request)
                alike[question, request.seed][place] = history
            except FitError as error:
                drawn[place] = error
        for (question, seed), histories in alike.items():
            made = question.distribution(list(histories.values())).paths(count, seed)
            for place, paths in zip(histories, made[..., question.missing :], strict=True):
                request, frequency = requests[place], question.frequency
                drawn[place] = paths
                if question.transform is not request.transform:
                    base = last_levels(snapshots[place][request.target].values, frequency.per_year)
                    drawn[place] = request.transform.undo(paths, base, frequency)
        return [drawn[place] for place in range(len(snapshots))]


class _Question(NamedTuple):
    """What histories must share to be forecast together. `missing` periods follow their last."""

    frequency: Calendar
    transform: Transform
    missing: int
    steps: int

    def distribution(self, histories: Sequence[Floats]) -> Distribution:
        return predictive(histories, self.frequency.per_year, self.missing + self.steps)

    def quantiles(self, histories: Sequence[Floats]) -> Floats:
        """`[series, step, level]`. A change is from a base that is known, or itself uncertain."""
        made, reach = self.distribution(histories), self.transform.reach(self.frequency)
        levels = base = made.quantiles(LEVELS)
        if self.transform.is_rate or self.transform is Transform.LOG:
            # Growth and logs need a positive level, which only a logged series is sure to have.
            least = np.array([one[-1] for one in histories]) * np.where(made.logged, 0, 1e-3)
            levels = np.maximum(levels, least[:, None, None])
        if reach:
            known = np.array([last_levels(one, reach) for one in histories])[..., None]
            base = np.hstack([known.repeat(len(LEVELS), axis=2), levels])[:, :-reach]
            levels = _given_base(levels, base, made.correlations(reach), self.transform.is_rate)
        quantiles = self.transform.between(levels, base[..., MEDIAN, None], self.frequency)
        return np.sort(quantiles[:, self.missing :], axis=2)


def _given_base(levels: Floats, base: Floats, correlations: Floats, relative: bool) -> Floats:
    """The quantiles that levels would need, to give the right changes from the median base.

    Distances from the median combine as standard deviations do. That is exact for normal
    distributions and for a known base, and otherwise keeps the skew.
    """
    if relative:
        return np.exp(_given_base(np.log(levels), np.log(base), correlations, False))
    own, other = (one - one[..., MEDIAN, None] for one in (levels, base))
    squares = (own - other) ** 2 + 2 * (1 - correlations[..., None]) * own * other
    return levels[..., MEDIAN, None] + np.sign(np.subtract(LEVELS, 0.5)) * np.sqrt(squares.clip(0))


def _asked(snapshot: Snapshot, request: Request) -> tuple[_Question, Floats]:
    """The levels in the window, up to the last that is known.

    Where some are not positive and a rate or a log is asked for, it reads that in their place.
    """
    transform, target = request.transform, snapshot.series.get(request.target)
    if target is None or request.window is not None or request.since is not None:
        asked = request.history(snapshot)
        target = snapshot[request.target].since(asked.start - transform.reach(asked.frequency))
    frequency, values = target.frequency, target.values
    if len(values) >= _FEWEST and values[-CONTEXT:].min() > 0:  # The usual case, and the quickest.
        return _Question(frequency, transform, 0, request.steps), values[-CONTEXT:]
    if (transform.is_rate or transform is Transform.LOG) and (values[-CONTEXT:] <= 0).any():
        values, transform = request.history(snapshot).values, Transform.LEVEL
    held = np.flatnonzero(~np.isnan(values))
    held = held[held > held.max(initial=0) - CONTEXT]
    if len(held) < _FEWEST:
        raise FitError(f"too short a history: {len(held)} observations, {_FEWEST} needed")
    missing = len(values) - 1 - int(held[-1])
    return _Question(frequency, transform, missing, request.steps), values[held[0] : held[-1] + 1]

"""What a model forecasts in the target's place, and the way back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from vintagecast.data.arrays import Floats
from vintagecast.data.snapshot import Prediction, Series, Snapshot, altered
from vintagecast.data.stationarity import is_trending, seasonal_pattern
from vintagecast.data.transforms import Transform
from vintagecast.models.base import Request
from vintagecast.models.design.seasons import latest_seasons


class Unadjusted(NamedTuple):
    """A target's `history` in the `unit` that is modelled, with its seasons still in."""

    asked: Request
    unit: Transform
    history: Series

    @classmethod
    def of(cls, snapshot: Snapshot, asked: Request) -> "Unadjusted":
        history, unit = asked.history(snapshot), asked.transform
        if unit in (Transform.LOG, Transform.YOY) or (unit is Transform.LEVEL and _trends(history)):
            unit = Transform.GROWTH
            history = altered(asked, transform=unit).history(snapshot)
        return cls(asked, unit, history)


@dataclass(frozen=True, eq=False)
class ModelledTarget:
    """The target as a model sees it: its growth if it trends, without its seasons.

    `asked` is the user's request, and `unit` what is modelled in its place. Growth on the year is
    built from growth on the period, so its base effects are exact.
    """

    asked: Request
    unit: Transform
    seasons: Floats

    @classmethod
    def of(cls, snapshot: Snapshot, asked: Request) -> "ModelledTarget":
        return cls.of_each([Unadjusted.of(snapshot, asked)])[0]

    @classmethod
    def of_each(cls, targets: Sequence[Unadjusted]) -> list["ModelledTarget"]:
        """One series at many origins. Each is the same to the bit as it would be alone."""
        are_changes = np.array([one.unit is not Transform.LEVEL for one in targets])
        seasons = latest_seasons([one.history for one in targets], are_changes) if targets else ()
        return [cls(one.asked, one.unit, own) for one, own in zip(targets, seasons, strict=True)]

    @property
    def request(self) -> Request:
        return altered(self.asked, transform=Transform.LEVEL, scenario={})

    def apply(self, snapshot: Snapshot) -> Snapshot:
        target = altered(self.asked, transform=self.unit).full_history(snapshot)
        adjusted = target.values - self.seasons[target.periods % len(self.seasons)]
        seen = {target.name: Series(target.name, target.frequency, target.start, adjusted)}
        return replace(snapshot, series={**snapshot.series, **seen})

    def undo(self, snapshot: Snapshot, paths: Floats) -> Floats:
        """`paths[path, step]` in the unit asked for."""
        target, steps = snapshot[self.asked.target], paths.shape[1]
        paths = paths + self.seasons[(target.end + 1 + np.arange(steps)) % len(self.seasons)]
        if self.unit is self.asked.transform:
            return paths
        return target.continued_in(self.asked.transform, paths, self.unit)

    def as_asked(self, snapshot: Snapshot, made: Prediction) -> Prediction:
        """Errors in growth add up as independent ones would: the bands' record corrects that."""
        values, quantiles = self.undo(snapshot, made.values[None])[0], made.quantiles
        if quantiles is None:
            return altered(made, values=values)
        offsets = quantiles - made.values[:, None]
        if self.unit is self.asked.transform:
            return altered(made, values=values, quantiles=values[:, None] + offsets)
        frequency, steps = snapshot[self.asked.target].frequency, len(values)
        span = self.asked.transform.reach(frequency) or steps
        inside = np.tri(steps) - np.tri(steps, k=-span)
        relative = offsets / (100 + np.abs(made.values[:, None]))
        logs = np.sign(offsets) * np.sqrt((inside[..., None] * relative**2).sum(axis=1))
        if self.asked.transform is Transform.LOG:
            return altered(made, values=values, quantiles=values[:, None] + logs)
        base = 100 * self.asked.transform.is_rate
        quantiles = (base + values[:, None]) * np.exp(logs) - base
        return altered(made, values=values, quantiles=quantiles)


def _trends(levels: Series) -> bool:
    """As they are, or without the seasons that can hide a trend."""
    if (levels.values <= 0).any():
        return False
    if is_trending(levels.values):
        return True
    pattern = seasonal_pattern(replace(levels, values=np.log(levels.values)))
    return bool(pattern.any()) and is_trending(
        levels.values / np.exp(pattern[levels.periods % len(pattern)])
    )

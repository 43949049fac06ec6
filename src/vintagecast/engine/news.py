"""Why a forecast changed between two days.

The new fit is shown the old data, with expectations in place of what was still to come. Then
revisions go in, and the new data: each release in the order of publication, or each group of
series in turn. Every effect is the difference of two consecutive forecasts, so together they sum
to the change, for any model.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas as pd

from vintagecast.data.archive import Archive
from vintagecast.data.arrays import Floats
from vintagecast.data.snapshot import Failure, Series, Snapshot
from vintagecast.data.transforms import Transform
from vintagecast.engine.fitting import Case, answers
from vintagecast.engine.plan import seeded
from vintagecast.errors import FitError
from vintagecast.models import preparation
from vintagecast.models.base import Request, Source
from vintagecast.models.design.alignment import carried_forward
from vintagecast.models.ragged_edge import Completion


class Cause(StrEnum):
    RELEASE = "release"
    REVISIONS = "revisions"
    REESTIMATION = "re-estimation"
    NEW_DATA = "new data"
    ASSUMPTIONS = "assumptions"
    JUDGEMENT = "judgement"
    #: All that a model's change comes to, where it cannot be split.
    MODEL = "model"


class Effect(NamedTuple):
    """By period. New data belong to a `group` of series."""

    cause: Cause
    group: str
    values: Floats


class News(NamedTuple):
    """A source's forecast on the earlier and the later day, and a row for each effect between."""

    source: str
    before: float
    after: float
    effects: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Expectations:
    """A series that was forecast is expected to follow that path; the others, their
    autoregressions. A model that forms expectations of its own is left to do so."""

    request: Request
    #: By series: the forecast's unit, and its path.
    paths: Mapping[str, tuple[Transform, Series]]
    left_to_model: bool

    def through(self, series: Series, last: int) -> Series:
        count = last - series.end
        if count <= 0 or (self.left_to_model and series.name != self.request.target):
            return series
        if series.name in self.paths and series.end + 1 >= self.paths[series.name][1].start:
            unit, made = self.paths[series.name]
            path = np.pad(made.values, (0, last - made.start), "edge")[
                series.end + 1 - made.start :
            ]
            future = unit.undo(path[:count], carried_forward(series.values), series.frequency)
            return replace(series, values=np.concatenate([series.values, future]))
        learned = Completion.learn([series] if series.frequency.months else [])
        if continuation := learned.by_name.get(series.name):
            with suppress(FitError):
                return replace(continuation.through(series, last), code=series.code)
        return replace(series, values=np.pad(series.values, (0, count), mode="edge"))


def following(series: Series, path: Floats) -> Series:
    """A forecast's values, for the periods after a series' last."""
    return replace(series, start=series.end + 1, values=path)


def news(
    archive: Archive, source: Source, asked: Request, entity: str, since: int, day: int
) -> News:
    """For the first period unpublished on `day`. Raises `FitError` if either day has no fit."""
    model, request = source.model, seeded(asked, source.name, entity, day)
    assert model
    seen = archive if model.uses_predictors else archive.select([asked.target])
    old, new = seen.snapshot(since, entity), seen.snapshot(day, entity)
    observed = request.full_history(old).end
    gained = new[asked.target].end - observed
    if gained < 0:
        raise FitError(f"the last value of {asked.target} was withdrawn")
    earlier = replace(seeded(asked, source.name, entity, since), steps=asked.steps + gained)
    (before,) = answers(model, [Case(old, earlier)])
    if isinstance(before, Failure):
        raise FitError(before.reason)
    path = before.values
    fitted = preparation.fit(model, new, request)
    paths = {asked.target: (asked.transform, following(old[asked.target], path))}
    expected = Expectations(request, paths, getattr(fitted, "fills_gaps", False))
    rows, levels = [], [float(path[gained])]
    for row, series in _by_release(seen, _Stages(old, new, expected)):
        rows.append(row)
        levels.append(float(fitted.predict(replace(new, series=series)).values[0]))
    if not np.isfinite(levels).all():
        raise FitError("the model gave a missing or infinite forecast")
    columns = ["kind", "series", "period", "published", "expected", "actual"]
    named = new[asked.target].frequency.day_label
    place = {"source": source.name, "entity": entity, "since": named(since), "origin": named(day)}
    ends = {"forecast_before": levels[0], "forecast_after": levels[-1]}
    effects = pd.DataFrame([place | row for row in rows], columns=[*place, *columns])
    effects = effects.assign(kind=effects["kind"].map(str), impact=np.diff(levels), **ends)
    return News(source.name, levels[0], levels[-1], effects)


def by_cause(
    old: Snapshot,
    new: Snapshot,
    source: Source,
    asked: Request,
    paths: Mapping[str, tuple[Transform, Series]],
    groups: Mapping[str, str],
) -> list[Effect]:
    """What each group's new data, and revisions, did to the periods of the `old` forecast `paths`.

    What they leave of the change is down to re-estimation. Raises `FitError` without a fit.
    """
    model, request = source.model, seeded(asked, source.name, new.entity, new.day)
    assert model
    if not model.uses_predictors:
        old, new = (replace(one, series={asked.target: one[asked.target]}) for one in (old, new))
    observed, last = old[asked.target].end, new[asked.target].end
    if last < observed:
        raise FitError(f"the last value of {asked.target} was withdrawn")
    fitted = preparation.fit(model, new, request)
    expected = Expectations(request, paths, getattr(fitted, "fills_gaps", False))
    stages = _Stages(old, new, expected)
    data, names = (
        [stages.before, stages.revised],
        list(dict.fromkeys(group for name, group in groups.items() if name in new)),
    )
    for group in names:
        data.append(data[-1] | {name: new[name] for name in new if groups[name] == group})

    def forecast(series: dict[str, Series]) -> Floats:
        published = series[asked.target].transformed(asked.transform).between(observed + 1, last)
        return np.append(published, fitted.predict(replace(new, series=series)).values)

    revisions, *news = np.diff([forecast(one) for one in data], axis=0)
    if not np.isfinite([revisions, *news]).all():
        raise FitError("the model gave a missing or infinite forecast")
    effects = [Effect(Cause.NEW_DATA, name, one) for name, one in zip(names, news, strict=True)]
    return [*effects, Effect(Cause.REVISIONS, "", revisions)]


@dataclass(frozen=True, eq=False)
class _Stages:
    """The data on the way from the `old` to the `new`, each series as long as the new."""

    old: Snapshot
    new: Snapshot
    expected: Expectations

    @property
    def shared(self) -> list[str]:
        old, new = self.old, self.new
        return [
            name
            for name in new
            if name in old
            and old[name].frequency is new[name].frequency
            and old[name].end >= new[name].start
        ]

    @property
    def before(self) -> dict[str, Series]:
        return {n: self.expected.through(self.old[n], self.new[n].end) for n in self.shared}

    @property
    def revised(self) -> dict[str, Series]:
        return {**self.new.series, **{n: self.known_to(n, self.old[n].end) for n in self.shared}}

    def known_to(self, name: str, last: int) -> Series:
        return self.expected.through(self.new[name].until(last), self.new[name].end)


def _by_release(
    archive: Archive, stages: _Stages
) -> Iterator[tuple[dict[str, object], dict[str, Series]]]:
    """What each stage adds, and the data after it. The last stage holds the new data."""
    new, data = stages.new, stages.revised
    yield {"kind": Cause.REESTIMATION}, stages.before
    yield {"kind": Cause.REVISIONS}, data
    for published, name, period in sorted(_releases(archive, stages.old, new, stages.shared)):
        guess = float(data[name].between(period, period)[0])
        data = data | {name: stages.known_to(name, period)}
        label, actual = new[name].frequency.label(period), new[name].between(period, period)[0]
        when = new[name].frequency.day_label(published)
        row = {"kind": Cause.RELEASE, "series": name, "period": label, "published": when}
        yield row | {"expected": guess, "actual": actual}, data


def _releases(
    archive: Archive, old: Snapshot, new: Snapshot, names: list[str]
) -> Iterator[tuple[int, str, int]]:
    """Day, series and newest period. A weekly or daily series counts once."""
    histories = archive.visible_to(new.entity)
    for name in (name for name in names if new[name].end > old[name].end):
        days, periods = histories[name].advances()
        between = (periods > old[name].end) & (periods < new[name].end) & (days <= new.day)
        if new[name].frequency.months:
            yield from ((day, name, int(periods[days == day][0])) for day in days[between].tolist())
        yield int(days[periods <= new[name].end][-1]), name, new[name].end

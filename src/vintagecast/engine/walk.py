"""Walk the origins: members first, then the models that read them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from vintagecast.data import quantiles
from vintagecast.data.archive import Archive
from vintagecast.data.arrays import Ints
from vintagecast.data.calendar import Calendar
from vintagecast.data.forecasts import Forecasts
from vintagecast.data.snapshot import Failure, Prediction, Series, Snapshot, Track
from vintagecast.engine.fitting import Answer, Case, answers, answers_by_shortcut
from vintagecast.engine.panel import StackedPanel
from vintagecast.engine.plan import Plan, seeded
from vintagecast.engine.schedule import Record, Schedule, refit_blocks, schedules_of
from vintagecast.models.base import BatchModel, Model, Source
from vintagecast.models.memory import Memory
from vintagecast.parallel import Workers, run_tasks

#: A source's answers for each schedule, by day.
Made = Sequence[dict[int, Answer]]
Outcome = TypeVar("Outcome")
_ORIGINS_AT_ONCE, _FORECASTS_AT_ONCE = 128, 8192
#: A panel is walked in groups of entities once it can fill so many, for workers to share.
_FEWEST_GROUPS, _SMALLEST_GROUP, _LARGEST_GROUP = 64, 8, 64
LISTS = ("failures", "explosive", "uncalibrated")
#: Several models see the same targets.
_remembered_series = lru_cache(maxsize=2048)(Archive.series_on)
#: A round's targets are walked in turn, and see the same predictors.
_SNAPSHOTS = WeakKeyDictionary[Archive, Memory[dict[str, Series]]]()
_MOST_SHARED_SNAPSHOTS, _MOST_SHARED_VALUES = 128, 20_000_000


@dataclass(frozen=True, eq=False)
class Walk:
    """`details` are the models' own tables. The other frames list source, entity and origin.

    `latest` holds the predictions at each entity's last origin, by source and entity.
    """

    forecasts: Forecasts
    failures: pd.DataFrame
    explosive: pd.DataFrame
    uncalibrated: pd.DataFrame
    details: Mapping[str, pd.DataFrame]
    latest: Mapping[tuple[str, str], Prediction]

    @classmethod
    def join(cls, walks: Mapping[str, "Walk"]) -> "Walk":
        """Those of several targets, by name. `latest` is the first one's."""
        first, *others = walks.values()
        if not others:
            return first
        tables: dict[str, list[pd.DataFrame]] = defaultdict(list)
        for target, one in walks.items():
            for name, table in {**one.details, **{n: getattr(one, n) for n in LISTS}}.items():
                tables[name].append(
                    table.assign(**{"target" if "series" in table else "series": target})
                )
        joined = {name: pd.concat(own, ignore_index=True) for name, own in tables.items()}
        forecasts = Forecasts.join(one.forecasts for one in walks.values())
        failures, explosive, uncalibrated = map(joined.pop, LISTS)
        return cls(forecasts, failures, explosive, uncalibrated, joined, first.latest)

    @classmethod
    def stack(cls, groups: Sequence["Walk"]) -> "Walk":
        """Those of one target's entities, in their order."""
        if len(groups) == 1:
            return groups[0]
        names = dict.fromkeys(name for one in groups for name in one.details)
        return cls(
            Forecasts.stack([one.forecasts for one in groups]),
            **{name: _stacked([getattr(one, name) for one in groups]) for name in LISTS},
            details={n: _stacked([g.details[n] for g in groups if n in g.details]) for n in names},
            latest={key: made for one in groups for key, made in one.latest.items()},
        )


def _stacked(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([one for one in tables if len(one)] or tables[:1], ignore_index=True)


class _Task(NamedTuple):
    """A source of the stage, and for each case its schedule, its day and whether to fit there."""

    source: int
    cases: Sequence[tuple[int, int, bool]]


def walk(archive: Archive, plan: Plan, workers: Workers) -> Walk:
    return Walk.stack(by_groups(_walk, archive, plan, workers))


def by_groups(
    work: Callable[[Archive, Plan, Workers], Outcome],
    archive: Archive,
    plan: Plan,
    workers: Workers,
) -> list[Outcome]:
    """The `work` on a large panel's entities, a few at a time, or else on the whole plan.

    What a group's models made is then let go before the next begins.
    """
    size = min(len(plan.origins) // _FEWEST_GROUPS, _LARGEST_GROUP)
    pooled = any(one.model and one.model.pooled for stage in plan.stages for one in stage)
    if size < _SMALLEST_GROUP or pooled or len(plan.requests) > 1:
        return [work(archive, plan, workers)]
    entities = sorted(plan.origins)
    groups = [entities[first : first + size] for first in range(0, len(entities), size)]
    return run_tasks(_on_group, (work, archive, plan), groups, workers, "Forecasting")


def _on_group(
    shared: tuple[Callable[[Archive, Plan, Workers], Outcome], Archive, Plan], group: Sequence[str]
) -> Outcome:
    work, archive, plan = shared
    origins = {entity: plan.origins[entity] for entity in group}
    return work(archive, replace(plan, origins=origins), Workers(jobs=1))


def _walk(archive: Archive, plan: Plan, workers: Workers) -> Walk:
    schedules, stages = list(schedules_of(archive, plan)), plan.stages
    needed = [_needed_days(schedule, stages) for schedule in schedules]
    targets_only = archive.select(request.target for request in plan.requests)
    made: dict[Source, Made] = {}
    for sources in stages:
        stage = _Stage(archive, targets_only, plan, schedules, sources, dict(made))
        tasks = sorted(stage.tasks(needed), key=stage.turn)
        models = [stage.model(source) for source in sources]
        small = len(archive) == 1 or not any(model.pooled for model in models)
        if small and all(isinstance(model, BatchModel) for model in models):
            where, threads = Workers(jobs=1), False  # Quicker to do than to send.
        else:
            slow = (one for one in models if one.pooled or not isinstance(one, BatchModel))
            where, threads = workers, all(model.releases_gil for model in slow)
        results = run_tasks(_Stage.run, stage, tasks, where, "Forecasting", threads=threads)
        made |= {source: [{} for _ in schedules] for source in sources}
        for task, answered in zip(tasks, results, strict=True):
            for (number, day, _), answer in zip(task.cases, answered, strict=True):
                made[sources[task.source]][number][day] = answer
    _remembered_series.cache_clear()
    return _gathered(plan, schedules, made)


def _shared_series(archive: Archive, day: int, entity: str) -> dict[str, Series]:
    if archive not in _SNAPSHOTS:
        size = sum(len(history.period) for history in archive) + 1
        _SNAPSHOTS[archive] = Memory(min(_MOST_SHARED_SNAPSHOTS, _MOST_SHARED_VALUES // size))
    return _SNAPSHOTS[archive].recall((day, entity), lambda: archive.series_on(day, entity))


def _needed_days(schedule: Schedule, stages: Sequence[Sequence[Source]]) -> dict[Source, Ints]:
    """The days on which each source is run: the origins, and those of the records it is in."""
    needed = dict.fromkeys(schedule.plan.sources, schedule.origins[-1:])
    needed |= dict.fromkeys(map(schedule.plan.unbanded, schedule.plan.sources), schedule.origins)
    for source in (source for sources in reversed(stages) for source in sources):
        assert source.model
        for member in (member for member in source.model.member_sources if member.model):
            assert member.model
            days = needed[source]
            if rivals := _pooled_rivals(source):
                days = schedule.rounds(rivals, days)
            elif source.model.pooled or not member.model.replays_itself:
                days = schedule.with_earlier(days)
            needed[member] = np.union1d(needed[member], days) if member in needed else days
    return needed


def _pooled_rivals(source: Source) -> list[str]:
    """A pooled model's supplied members, at whose rounds its other members are run."""
    members = source.model.member_sources if source.model and source.model.pooled else ()
    return [one.name for one in members if one.model is None]


@dataclass(frozen=True, eq=False)
class _Stage:
    """Sources that can run side by side, and what their members have `made`."""

    archive: Archive
    targets_only: Archive
    plan: Plan
    schedules: Sequence[Schedule]
    sources: Sequence[Source]
    made: Mapping[Source, Made]
    _panels: dict[int, StackedPanel] = field(default_factory=dict)

    def model(self, source: Source) -> Model:
        assert source.model
        return source.model if self._has_predictors else source.model.alone()

    @cached_property
    def _has_predictors(self) -> bool:
        return len(self.archive.names) > 1

    def tasks(self, needed: Sequence[Mapping[Source, Ints]]) -> Iterator[_Task]:
        for place, source in enumerate(self.sources):
            assert source.model
            batched = isinstance(self.model(source), BatchModel)
            days = [own[source] for own in needed]
            if source.model.pooled:
                yield from self._pooled_tasks(place, days, batched)
            elif batched:
                yield from self._batch_tasks(place, days)
            else:
                yield from self._fitting_tasks(place, days)

    def _batch_tasks(self, place: int, days: Sequence[Ints]) -> Iterator[_Task]:
        """Entities go together, unless the model reads their members' tracks or an event."""
        apart = self.model(self.sources[place]).member_sources or self.plan.requests[0].event
        most = _FORECASTS_AT_ONCE // max(one.steps for one in self.plan.requests)
        cases: list[tuple[int, int, bool]] = []
        for number, own in enumerate(days):
            if cases and (apart or len(cases) + len(own) > most):
                yield _Task(place, cases)
                cases = []
            cases += [(number, day, True) for day in own.tolist()]
        if cases:
            yield _Task(place, cases)

    def _fitting_tasks(self, place: int, days: Sequence[Ints]) -> Iterator[_Task]:
        for number, (one, own) in enumerate(zip(self.schedules, days, strict=True)):
            blocks = refit_blocks(own, one.origins, one.releases, self.plan.refit)
            if self._takes_shortcut(self.sources[place], one):
                runs = np.split(own, range(_ORIGINS_AT_ONCE, len(own), _ORIGINS_AT_ONCE))
                blocks = ((run.tolist(), [True] * len(run)) for run in runs if len(run))
            for block in blocks:
                yield _Task(place, [(number, *case) for case in zip(*block, strict=True)])

    def _takes_shortcut(self, source: Source, schedule: Schedule) -> bool:
        return self.plan.refit == 1 and self.model(source).has_shortcut(schedule.request)

    def turn(self, task: _Task) -> tuple[int, int]:
        """A yearly fit works out what earlier origins will ask, so those follow it."""
        number, day, _ = task.cases[0]
        return number, -day if self.model(self.sources[task.source]).refits_yearly else day

    def _pooled_tasks(self, place: int, days: Sequence[Ints], batched: bool) -> Iterator[_Task]:
        present = defaultdict(list)
        for number, own in enumerate(days):
            for day in own.tolist():
                present[day].append(number)
        origins, releases = (
            np.unique(np.concatenate([getattr(one, name) for one in self.schedules]))
            for name in ("origins", "releases")
        )
        refit = 1 if batched else self.plan.refit
        for block in refit_blocks(np.array(sorted(present)), origins, releases, refit):
            pairs = zip(*block, strict=True)
            yield _Task(place, [(n, day, fit) for day, fit in pairs for n in present.get(day, [0])])

    def run(self, task: _Task) -> Sequence[Answer]:
        source = self.sources[task.source]
        days, model = [day for _, day, _ in task.cases], self.model(source)
        archive = self.archive if model.uses_predictors else self.targets_only
        if model.pooled:
            return answers(model, list(self._pooled_cases(task, archive)))
        tracks: Sequence[dict[str, Track]] = [{} for _ in days]
        if model.member_sources:
            tracks = self._tracks(source, task.cases[0][0], np.array(days))
        series_on = _shared_series if model.uses_predictors else _remembered_series
        cases, by_shortcut = [], self._takes_shortcut(source, self.schedules[task.cases[0][0]])
        batched = by_shortcut or isinstance(model, BatchModel)
        for (number, day, may_fit), members in zip(task.cases, tracks, strict=True):
            schedule = self.schedules[number]
            entity, last = schedule.entity, schedule.last_origin
            # A fit that serves the last origin must be asked for its details.
            explain = self.plan.explain and last == (day if batched else days[-1])
            request = seeded(schedule.request, source.name, entity, day, explain)
            series = dict(series_on(archive, day, entity)) if model.reads_series else {}
            cases.append(Case(Snapshot(day, entity, series, members), request, may_fit))
        return (answers_by_shortcut if by_shortcut else answers)(model, cases)

    def _tracks(self, source: Source, number: int, days: Ints) -> list[dict[str, Track]]:
        assert source.model
        record = self.schedules[number].record(days)
        members, widths = source.model.member_sources, source.model.reads_widths
        each = {one.name: self._track(one, number, record, widths) for one in members}
        return [dict(zip(each, row, strict=True)) for row in zip(*each.values(), strict=True)]

    def _track(self, member: Source, number: int, record: Record, widths: bool) -> list[Track]:
        """A member's track at each of the record's origins."""
        absent = np.full(record.periods.shape[1], np.nan)
        if member.model is None:
            given = self.schedules[number].supplied(member.name, record)
            none = Failure(f"{member.name} had no recent forecast")
            made = [none if np.isnan(row).all() else Prediction(row) for row in given]
        else:
            by_day = self.made[member][number]
            pairs = zip(record.days.tolist(), record.periods, strict=True)
            made = [_on_steps(by_day.get(day, Failure("")), periods) for day, periods in pairs]
        latest = [made[place] for place in record.now.tolist()]
        if member.model and member.model.replays_itself:
            nothing = np.full(record.earlier.shape[1:], np.nan)
            past = np.array([getattr(one, "earlier", nothing) for one in latest])
        else:
            values = np.array([*(getattr(one, "values", absent) for one in made), absent])
            past = values[record.earlier, np.arange(len(absent))[:, None]]
        if not widths:
            return list(map(Track, latest, past, record.outturns))
        unbanded = np.full((len(absent), len(quantiles.LEVELS)), np.nan)
        own = (getattr(one, "quantiles", None) for one in made)
        bands = np.array([*(unbanded if one is None else one for one in own), unbanded])
        reach = np.abs(bands[..., quantiles.BAND_ENDS] - bands[..., quantiles.MEDIAN, None])
        then = reach[record.earlier, np.arange(len(absent))[:, None]]
        return list(map(Track, latest, past, record.outturns, then))

    def _pooled_cases(self, task: _Task, archive: Archive) -> Iterator[Case]:
        """A day's entities share its panel, and those of one target its request."""
        source = self.sources[task.source]
        own_series = not isinstance(source.model, BatchModel)
        for day, of_day in groupby(task.cases, key=itemgetter(1)):
            present = [(self.schedules[number], may_fit) for number, _, may_fit in of_day]
            panel = self._panel(task.source, archive, day, [one for one, _ in present])
            requests = {
                one.target: seeded(one, source.name, "", day, self.plan.explain)
                for one in self.plan.requests
            }
            for schedule, may_fit in present:
                series = archive.series_on(day, schedule.entity) if own_series else {}
                snapshot = Snapshot(day, schedule.entity, series, panel=panel)
                yield Case(snapshot, requests[schedule.request.target], may_fit)

    def _panel(
        self, place: int, archive: Archive, day: int, present: Sequence[Schedule]
    ) -> StackedPanel:
        """Models' forecasts are those of the day's own record, whatever else has been run."""
        source = self.sources[place]
        assert source.model
        run, rivals = (
            [one for one in source.model.member_sources if one.model],
            _pooled_rivals(source),
        )
        if place not in self._panels:
            given = self.plan.supplied
            own = [_table(one, self.schedules, self.made[one]) for one in run]
            forecasts = Forecasts.join([given.where(given.table["source"].isin(rivals)), *own])
            self._panels[place] = StackedPanel.of(archive, self.plan, forecasts)
        panel = self._panels[place].known_by(day)
        if self.plan.record is None or rivals:
            return panel
        recorded = np.concatenate([one.with_earlier(np.array([day])) for one in present])
        made = {k: one.where(np.isin(one.origin, recorded)) for k, one in panel.forecasts.items()}
        return replace(panel, forecasts=made)


def _on_steps(answer: Answer, periods: Ints) -> Answer:
    """A prediction for periods of its own choosing, as one value a step."""
    if isinstance(answer, Failure) or answer.periods is None:
        return answer
    rows = pd.Index(answer.periods).get_indexer(periods)

    def placed(given: Any) -> Any:
        return None if given is None else np.insert(given, len(given), np.nan, axis=0)[rows]

    values, bands = placed(answer.values), placed(answer.quantiles)
    return replace(answer, values=values, quantiles=bands, periods=None)


def _gathered(plan: Plan, schedules: Sequence[Schedule], made: Mapping[Source, Made]) -> Walk:
    """The plan's own sources, at its own origins."""
    lists: dict[str, list[tuple[str, ...]]] = {name: [] for name in LISTS}
    details: dict[str, list[dict[str, object]]] = defaultdict(list)
    shown: dict[Source, list[dict[int, Answer]]] = {source: [] for source in plan.sources}
    latest: dict[tuple[str, str], Prediction] = {}
    labels: dict[Calendar, Callable[[int], str]] = {}
    for number, schedule in enumerate(schedules):
        label = labels.setdefault(schedule.frequency, cache(schedule.frequency.day_label))
        for source in plan.sources:
            answers = made[plan.unbanded(source)][number] | made[source][number]
            by_day = {day: answers[day] for day in schedule.origins.tolist()}
            shown[source].append(by_day)
            if isinstance(last := by_day[schedule.last_origin], Prediction):
                latest[source.name, schedule.entity] = last
            for day, answer in by_day.items():
                if isinstance(answer, Failure):
                    failure = source.name, schedule.entity, label(day), answer.reason
                    lists["failures"].append(failure)
                    continue
                if answer.explosive:
                    lists["explosive"].append((source.name, schedule.entity, label(day), ""))
                if not answer.calibrated:
                    lists["uncalibrated"].append((source.name, schedule.entity, label(day), ""))
            pooled = bool(source.model and source.model.pooled)  # Its details are of no one entity.
            for day, answer in list(by_day.items())[0 if pooled else -1 :]:
                for name, records in getattr(answer, "details", {}).items():
                    entity = "" if pooled else schedule.entity
                    place = {"source": source.name, "entity": entity, "origin": label(day)}
                    place |= {"series": schedule.request.target} if len(plan.requests) > 1 else {}
                    details[name] += [{**place, **record} for record in records]
    columns = ["source", "entity", "origin", "reason"]
    by_name = sorted(shown, key=attrgetter("name"))
    return Walk(
        Forecasts.of(pd.concat([_rows(one, schedules, shown[one]) for one in by_name])),
        **{name: pd.DataFrame(rows, columns=columns) for name, rows in lists.items()},
        details={name: pd.DataFrame(rows) for name, rows in details.items()},
        latest=latest,
    )


def _table(source: Source, schedules: Sequence[Schedule], made: Made) -> Forecasts:
    return Forecasts.of(_rows(source, schedules, made))


def _rows(source: Source, schedules: Sequence[Schedule], made: Made) -> pd.DataFrame:
    """A row for each of a source's predictions and periods."""
    labels, periods, steps, predictions = [], [], [], []
    for schedule, by_day in zip(schedules, made, strict=True):
        given = {day: one for day, one in by_day.items() if isinstance(one, Prediction)}
        days, event = np.array(list(given), dtype=np.int64), schedule.request.event
        unit = event.unit if event else schedule.request.transform.value
        about = schedule.request.target, schedule.entity, unit, schedule.frequency.value
        usual = schedule.periods(days) if any(p.periods is None for p in given.values()) else days
        each = zip(given.items(), usual, schedule.last_observed(days).tolist(), strict=True)
        for (day, one), targets, observed in each:
            labels.append((*about, day, one.conditional))
            periods.append(targets if one.periods is None else one.periods)
            steps.append(periods[-1][0] - event.within if event and event.within else observed)
            predictions.append(one)
    if not predictions:
        return Forecasts.join([]).table
    sizes = [len(one) for one in periods]
    names = ["series", "entity", "unit", "frequency", "origin", "conditional"]
    columns = {
        name: pd.Index(column).repeat(sizes)
        for name, column in zip(names, zip(*labels, strict=True), strict=True)
    }
    columns["period"] = np.concatenate(periods)
    columns["steps"] = columns["period"] - np.repeat(steps, sizes)
    columns["value"] = np.concatenate([one.values for one in predictions])
    if any(one.quantiles is not None for one in predictions):
        absent = np.full((max(sizes), len(quantiles.LEVELS)), np.nan)
        bands = [
            absent[: len(p.values)] if p.quantiles is None else p.quantiles for p in predictions
        ]
        columns |= dict(zip(quantiles.COLUMNS, np.vstack(bands).T, strict=True))
    return pd.DataFrame({"source": source.name, "round": "", **columns})

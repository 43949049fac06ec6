"""One target's forecast: a backtest with one origin, its track record, and the news behind it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from vintagecast.api import modelling
from vintagecast.api.forecast.question import Round
from vintagecast.api.inputs import day_typed
from vintagecast.data.archive import Archive
from vintagecast.data.calendar import LATEST, iso
from vintagecast.data.forecasts import Forecasts
from vintagecast.data.quantiles import COLUMNS
from vintagecast.data.snapshot import Failure
from vintagecast.engine import origins as choose
from vintagecast.engine.news import News, news
from vintagecast.engine.plan import Plan
from vintagecast.engine.walk import Walk, by_groups, walk
from vintagecast.errors import FitError, InputError
from vintagecast.evaluation.pairing import pair
from vintagecast.evaluation.scoreboard import Scoreboard, score
from vintagecast.evaluation.settings import Scoring
from vintagecast.models.adapters import named_models
from vintagecast.models.base import Model, Request, Source
from vintagecast.models.sources import linked
from vintagecast.parallel import Workers, release_memory
from vintagecast.results.forecast import TargetForecast, TrackRecord
from vintagecast.results.study import Study

_LONGEST_NEWS_DAYS = 3 * 366


class Work(NamedTuple):
    """What every target's forecast shares."""

    study: Study
    asked: Round
    models: Mapping[str, Model]
    workers: Workers

    def plan(self, name: str) -> tuple[Plan, dict[str, Model]]:
        """Today's plan for a target, and its models with those that join a consensus."""
        study, asked, question = self.study, self.asked, self.asked.questions[name]
        models = {**self.models, **question.consensus_models(self.models)}
        benchmark = named_models([modelling.DEFAULT_BENCHMARK] if study.record else [])
        held = asked.archive.panel(name)
        origins = {entity: np.array([day]) for entity, day in asked.days.items() if entity in held}
        plan = question.plan(study, benchmark | models, origins, asked.steps[name])
        # The added benchmark is only scored, and bands would double its origins.
        scored = {one.name: one for one in linked(benchmark) if one.name not in models}
        sources = [scored.get(one.name, one) for one in plan.sources]
        request = replace(plan.requests[0], joint=self._joint())
        is_first = name == next(iter(asked.questions))
        return replace(plan, requests=[request], sources=sources, earlier_bands=is_first), models

    def plain(self, name: str) -> list[Source]:
        """The models that read no other source, without their bands."""
        sources = linked(self.models, self.asked.questions[name].rivals.sources)
        return [one for one in sources if one.model and not one.model.member_sources]

    def _joint(self) -> tuple[Request, ...]:
        questions = self.asked.questions
        if len(questions) == 1 or not any(one.fits_jointly for one in self.models.values()):
            return ()
        return tuple(
            questions[name].request(self.study, self.asked.steps[name])
            for name in sorted(questions)
        )


def forecast_target(work: Work, name: str) -> TargetForecast:
    study, asked, _, workers = work
    archive, days, (plan, models) = asked.archive, asked.days, work.plan(name)
    is_first = name == next(iter(asked.questions))
    since = _news_day(study, archive, days) if is_first else None
    today, earlier = _today_and_earlier(archive, plan, list(models), workers)
    modelling.require_forecasts(today, name)
    if len(days) > 1:
        release_memory()
    try:
        board, unscored = scored(archive, models, earlier, study.seed), ""
    except InputError as error:  # Levels across a rebase, say. The forecast itself stands.
        board, unscored = None, str(error)
    path = change = None
    made = today.forecasts, earlier
    source = next((one for one in work.plain(name) if one.name in today.forecasts.sources), None)
    if since is not None and source:
        path = _nowcast_path(archive, plan, source, since if study.news_since else None, workers)
        change = _change(archive, plan, source, since)
    return TargetForecast(
        plan=plan,
        walk=today,
        frequency=archive.frequency(name),
        chosen=asked.questions[name].chosen,
        first_origin=min(int(one.table["origin"].to_numpy().min(initial=LATEST)) for one in made),
        board=board if is_first else None,
        earlier=earlier if is_first and board and len(days) == 1 else None,
        record=TrackRecord(board.forecasts, board.accuracy, board.tests)
        if board and not is_first
        else None,
        unscored=unscored,
        nowcast_path=path,
        news_since=since,
        change=change,
    )


def _news_day(study: Study, archive: Archive, days: Mapping[str, int]) -> int | None:
    """The day from which news is counted. A panel has none."""
    (entity, day), *others = days.items()
    if (since := day_typed(study.news_since, "--news-since")) is None:
        return None if others else choose.usual_news_day(archive, entity)
    if not 0 < day - since <= _LONGEST_NEWS_DAYS:
        raise InputError(
            f"--news-since {study.news_since}: give a day in the three years before the "
            f"forecast's, {iso(day)}."
        )
    return since


def _today_and_earlier(
    archive: Archive, plan: Plan, sources: list[str], workers: Workers
) -> tuple[Walk, Forecasts]:
    """What the `sources` that were asked for gave on the day, and every source's track record."""
    groups = by_groups(partial(_of_group, sources), archive, plan, workers)
    today, earlier = zip(*groups, strict=True)
    return Walk.stack(today), Forecasts.stack(earlier)


def _of_group(
    sources: list[str], archive: Archive, plan: Plan, workers: Workers
) -> tuple[Walk, Forecasts]:
    walked = walk(archive, choose.with_track_record(archive, plan), workers)
    made, calendar = walked.forecasts, archive.frequency(plan.requests[0].target)
    days = {entity: int(own[-1]) for entity, own in plan.origins.items()}
    dates = {entity: calendar.day_label(day) for entity, day in days.items()}
    failures, explosive, uncalibrated = (
        rows[
            (rows["origin"] == rows["entity"].map(dates)) & rows["source"].isin(sources)
        ].reset_index(drop=True)
        for rows in (walked.failures, walked.explosive, walked.uncalibrated)
    )
    places, entities = pd.factorize(made.table["entity"])
    is_today = made.table["origin"] == np.array([days[one] for one in entities])[places]
    forecasts = made.where(is_today & made.table["source"].isin(sources))
    latest = {key: walked.latest[key] for key in walked.latest if key[0] in sources}
    earlier = made.where(~is_today)
    if not plan.earlier_bands:  # A model's own bands are not those that it would have shown.
        earlier = Forecasts(earlier.table.drop(columns=list(COLUMNS), errors="ignore"))
    return Walk(forecasts, failures, explosive, uncalibrated, walked.details, latest), earlier


def scored(
    archive: Archive, models: Mapping[str, Model], earlier: Forecasts, seed: int
) -> Scoreboard | None:
    """No other source shrinks the first one's sample."""
    first = next((name for name in models if name in earlier.sources), None)
    if first is None:
        return None
    benchmark = modelling.DEFAULT_BENCHMARK
    made = {name: model for name, model in models.items() if name in earlier.sources}
    scoring = Scoring(
        by="steps",
        benchmark=benchmark if benchmark in earlier.sources else None,
        nested=modelling.nested_pairs(made),
        added=[name for name in earlier.sources if name != first],
        seed=seed,
    )
    return score(pair(earlier, archive, scoring), scoring)


def _nowcast_path(
    archive: Archive, plan: Plan, source: Source, since: int | None, workers: Workers
) -> pd.DataFrame:
    """Earlier forecasts of the first unpublished period, by a source and by the rivals."""
    (request,), ((entity, today),) = plan.requests, plan.origins.items()
    days = np.union1d(choose.path_days(archive, request.target, entity, since), today)
    first, last = archive.panel(request.target)[entity].last_observed(days[[0, -1]])
    further = replace(request, steps=max(int(last + 1 - first), 1))
    made = walk(archive, Plan([further], [source], {entity: days}), workers).forecasts
    both = Forecasts.join([made, plan.supplied])
    rows = both.table
    wanted = (rows["period"] == last + 1) & (rows["entity"] == entity) & (rows["origin"] >= days[0])
    return both.where(wanted).to_frame()[["source", "entity", "origin", "period", "value"]]


def _change(archive: Archive, plan: Plan, source: Source, since: int) -> News | Failure:
    (request,), ((entity, today),) = plan.requests, plan.origins.items()
    try:
        with np.errstate(all="ignore"):
            return news(archive, source, request, entity, since, int(today[0]))
    except FitError as error:
        return Failure(str(error))

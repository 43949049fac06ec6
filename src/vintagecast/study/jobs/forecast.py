"""The forecast: a backtest with one origin, its track record, and the news behind it."""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from vintagecast.backtesting import live
from vintagecast.backtesting import origins as choose
from vintagecast.backtesting.plan import Plan
from vintagecast.backtesting.runner import Walk, target_frequency, walk
from vintagecast.core.archive import Archive
from vintagecast.core.findings import Findings
from vintagecast.core.forecasts import Forecasts
from vintagecast.core.names import readable
from vintagecast.core.periods import iso, parse_period
from vintagecast.core.transforms import Transform
from vintagecast.errors import InputError
from vintagecast.evaluation.scoreboard import scoreboard
from vintagecast.evaluation.settings import Scoring
from vintagecast.models.adapters import named_models
from vintagecast.models.combination import Combination
from vintagecast.study import modelling
from vintagecast.study.commands.forecast import Forecast
from vintagecast.study.forecasting import changes, sentences
from vintagecast.study.forecasting.scenario import conditional_forecasts
from vintagecast.study.forecasting.tables import Outlook
from vintagecast.study.loader import Loader
from vintagecast.study.result import Result

#: By periods in a year.
_USUAL_STEPS = {1: 2, 4: 5, 12: 6}
_LONGEST_NEWS_DAYS = 3 * 366


def run(study: Forecast) -> Result:
    loader = Loader(study)
    archive, plan, notes = _planned(study, loader)
    since = _news_day(study, plan)
    conditional = Forecasts.join([])
    if study.scenario:
        assumed = loader.load(study.scenario, "data").archive
        conditional, more = conditional_forecasts(archive, plan, assumed, study.workers)
        notes += more
    benchmark = modelling.DEFAULT_BENCHMARK
    added = named_models([benchmark] * (benchmark not in plan.models and plan.record > 0))
    tracked = live.with_track_record(archive, replace(plan, models={**plan.models, **added}))
    walked = walk(archive, tracked, study.workers)
    today = _on_the_day(walked, plan)
    if not conditional:
        modelling.require_forecasts(today, plan.target)
    made = walked.forecasts
    earlier = made.where(made.table["origin"] < made.table["entity"].map(_days(plan)))
    shown = _in_order([conditional, today.forecasts, _latest_rounds(archive, plan)], plan)

    findings = _track_record(archive, tracked, earlier, added)
    outlook = Outlook(archive, plan, shown, earlier)
    findings.tables |= {"forecasts": outlook.forecasts(), "annual": outlook.annual()}
    findings.tables |= {"failures": walked.failures} | walked.details
    findings.views |= {"history": outlook.history(), "labels": archive.labels()}
    findings.notes += notes + today.notes + loader.notes
    _add_changes(findings, archive, plan, today.forecasts, since, study)
    _describe(findings, archive, plan, study)
    return Result(study, findings, loader.fingerprints)


def _planned(study: Forecast, loader: Loader) -> tuple[Archive, Plan, list[str]]:
    """The archive and the rivals as they stood on the day, and a plan with that one origin."""
    models = named_models(study.models or ["bvar" if study.scenario else modelling.DEFAULT_MODEL])
    as_of = parse_period(str(study.as_of), "--as-of").last_day if study.as_of else None
    archive, target = modelling.prepared(loader.data(study.data), study)
    if as_of is not None:
        first = min(int(history.vintage.min()) for history in archive.panel(target).values())
        if as_of < first:
            raise InputError(
                f"--as-of {study.as_of}: no value of {target} was published until {iso(first)}. "
                "Choose a later day."
            )
        archive = archive.known_by(as_of)
    day = 2**30 if as_of is None else as_of
    rivals, transform, notes = modelling.rivals_and_unit(study, loader, archive, target, day)
    modelling.require_distinct(models, rivals)
    rivals = rivals.where(rivals.table["origin"] <= day)
    models |= modelling.with_consensus(models, rivals)
    origins = live.today(archive, target, as_of, choose.of_rival(rivals))
    steps = study.steps or _USUAL_STEPS[target_frequency(archive, target).per_year]
    plan = modelling.plan_of(study, archive, target, transform, models, origins, steps, rivals)
    return archive, plan, notes


def _news_day(study: Forecast, plan: Plan) -> int | None:
    if not study.news_since:
        return None
    since, day = (
        parse_period(str(study.news_since), "--news-since").last_day,
        max(_days(plan).values()),
    )
    if len(plan.origins) > 1:
        raise InputError("--news-since is for one entity at a time. Choose it with --entity.")
    if not 0 < day - since <= _LONGEST_NEWS_DAYS:
        raise InputError(
            f"--news-since {study.news_since}: give a day in the three years before the "
            f"forecast's, {iso(day)}."
        )
    return since


def _days(plan: Plan) -> dict[str, int]:
    return {entity: int(days[-1]) for entity, days in plan.origins.items()}


def _on_the_day(walked: Walk, plan: Plan) -> Walk:
    """What the plan's own sources gave at its own origin."""

    def kept(rows: pd.DataFrame, days: pd.Series) -> pd.Series:
        return (rows["origin"] == days) & rows["source"].isin(list(plan.models))

    table, spelled = walked.forecasts.table, {e: iso(day) for e, day in _days(plan).items()}
    lists = (walked.failures, walked.explosive, walked.uncalibrated)
    failures, explosive, uncalibrated = (r[kept(r, r["entity"].map(spelled))] for r in lists)
    forecasts = walked.forecasts.where(kept(table, table["entity"].map(_days(plan))))
    return Walk(forecasts, failures, explosive, uncalibrated, walked.details)


def _latest_rounds(archive: Archive, plan: Plan) -> Forecasts:
    """Each rival's last word on the periods being forecast."""
    assert plan.rivals is not None
    rows, panel = plan.rivals.table, archive.panel(plan.target)
    observed = {entity: panel[entity].last_observed(day)[0] for entity, day in plan.origins.items()}
    rows = rows.assign(steps=rows["period"] - rows["entity"].map(observed).astype(float))
    latest = rows["origin"] == rows.groupby(["source", "entity"])["origin"].transform("max")
    return Forecasts(rows[latest & rows["steps"].between(1, plan.steps)])


def _in_order(parts: list[Forecasts], plan: Plan) -> Forecasts:
    """Conditional forecasts first, then the models as they were asked for, then rivals."""
    table = Forecasts.join(parts).table
    rank = table["source"].map({name: n for n, name in enumerate(plan.models)})
    rank = rank.fillna(len(plan.models)).mask(table["conditional"], -1)
    return Forecasts(table.iloc[rank.argsort(kind="stable")].reset_index(drop=True))


def _track_record(
    archive: Archive, plan: Plan, earlier: Forecasts, added: Collection[str]
) -> Findings:
    if not earlier:
        return Findings()
    benchmark = modelling.DEFAULT_BENCHMARK
    scoring = Scoring(
        by="steps",
        benchmark=benchmark if benchmark in earlier.sources else None,
        nested=modelling.nested_pairs(plan.models),
        added=[*added, *(name for name, m in plan.models.items() if isinstance(m, Combination))],
        seed=plan.seed,
    )
    try:
        findings = scoreboard(earlier, archive, scoring)
    except InputError as error:
        return Findings(notes=[f"There is no track record. {error}"])
    findings.tables["track_record"] = findings.tables.pop("forecasts")
    findings.facts["Track record"] = findings.facts.pop("Target periods", "none yet")
    findings.conclusions = [f"Track record: {text}" for text in findings.conclusions]
    findings.notes.clear()
    return findings


def _add_changes(
    findings: Findings,
    archive: Archive,
    plan: Plan,
    today: Forecasts,
    since: int | None,
    study: Forecast,
) -> None:
    """The path and the news of the first fitted model, for a single entity."""
    fitted = [name for name, model in plan.models.items() if not isinstance(model, Combination)]
    source = next((name for name in fitted if name in today.sources), None)
    if source is None or len(plan.origins) > 1:
        return
    now = today.table[today.table["source"] == source].iloc[0]
    findings.tables["nowcast_path"] = changes.nowcast_path(archive, plan, now, study.workers)
    since = live.usual_news_day(archive, now["entity"]) if since is None else since
    changes.add_news(findings, archive, plan, now, since)


def _describe(findings: Findings, archive: Archive, plan: Plan, study: Forecast) -> None:
    name = readable(plan.target, next(iter(archive.panel(plan.target).values())).info.label)
    unit = "" if plan.transform is Transform.LEVEL else plan.transform.description
    findings.conclusions[:0] = sentences.conclusions(findings, name, unit)
    findings.facts = (
        {
            "Series": name,
            "Unit": plan.transform.description,
            "As of": iso(max(_days(plan).values())),
        }
        | findings.facts
        | modelling.data_facts(archive, plan, study.backfill)
    )

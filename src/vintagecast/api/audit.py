"""The audit: test a record, have the engine run its rivals and its repair, and score them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from vintagecast.api.audit_inputs import EARLIER, Evidence, evidence_of
from vintagecast.api.benchmarks import naive_rivals
from vintagecast.api.inputs import Loader
from vintagecast.api.modelling import workers_of
from vintagecast.api.scoring import scoring_of
from vintagecast.data.archive import Archive
from vintagecast.data.availability import Timing
from vintagecast.data.calendar import LATEST, Span, parse_period
from vintagecast.data.forecasts import Forecasts, spelled
from vintagecast.data.names import find_name
from vintagecast.data.transforms import Transform
from vintagecast.engine.origins import of_rival
from vintagecast.engine.panel import StackedPanel
from vintagecast.engine.plan import Plan
from vintagecast.engine.walk import walk
from vintagecast.errors import InputError
from vintagecast.evaluation import contests, copas
from vintagecast.evaluation.contests import LASSO, NULL_MODEL, REPAIRED, RIVALS, SHRUNK
from vintagecast.evaluation.pairing import Pairs, labelled_sources, pair, steps_ahead, with_added
from vintagecast.evaluation.predictor_weights import Bootstrap, Predictors, Weights, weigh
from vintagecast.evaluation.revisions import information_table
from vintagecast.evaluation.roles import FEW_SOURCES
from vintagecast.evaluation.rounds import with_rounds
from vintagecast.evaluation.settings import Scoring
from vintagecast.evaluation.trust import trust_table
from vintagecast.models.base import Request, Source
from vintagecast.models.pooled.predictors import predictors_of
from vintagecast.models.pooled.record import Record
from vintagecast.models.pooled.repair import Repair
from vintagecast.models.pooled.rivals import NullModel, PooledLasso, Shrunk
from vintagecast.report.notes import pairing_notes
from vintagecast.report.pages.audit_conclusions import with_advice
from vintagecast.report.pages.audit_weights import with_wording
from vintagecast.results.audit import AuditResult
from vintagecast.results.study import Study
from vintagecast.stats.bias_variance import simulate

_KEY = ["entity", "origin", "period"]
_WEIGHTS = ["round", "horizon", "origin", "n", "trust", "signal", "weight"]


def run(study: Study) -> AuditResult:
    """Every source gets slopes and revisions. One gets the contests, weights and repair."""
    scoring = scoring_of(study, {})
    null_start = parse_period(str(study.null_start), "--null-start") if study.null_start else None
    loader = Loader(study)
    evidence = evidence_of(study, loader)
    scoring = replace(scoring, groups=evidence.groups)
    record = pair(evidence.forecasts, evidence.actuals, scoring)
    source = _forecaster(record, scoring, study.source or (loader.desk and loader.desk.source))
    plan, rows = _plan(evidence, record, source, scoring)
    since, _ = Span(null_start).bounds(record.frequency)
    rivals, repair_weights = _rivals(study, evidence, plan, rows, since)

    others = sorted(set(record.scored["source"].unique()) - {source})
    contenders = others if len(others) <= FEW_SOURCES else []
    theirs = record.table[record.table["source"].isin(contenders)]
    forecasts = Forecasts.of(pd.concat([rows, rivals, theirs], ignore_index=True))
    benchmark = NULL_MODEL if NULL_MODEL in forecasts.sources else None
    contest = replace(scoring, round=None, added=[*RIVALS, *contenders], benchmark=benchmark)
    paired = pair(forecasts, evidence.actuals, contest)
    own = replace(paired, table=paired.table[paired.table["source"].isin([source, *contenders])])
    naive = naive_rivals(own, evidence.outturns, scoring.seed, workers_of(study))
    contest = replace(contest, added=[*contest.added, *naive.sources])
    board = contests.contest_board(with_added(paired, naive, contest), contest)
    contested = contests.contest_table(board)

    rules = copas.Rules(study.cumulate == "compound", study.slope_max_error, study.slope_trim)
    unclipped = replace(scoring, clip=None, max_error=None)
    sloped = pair(evidence.forecasts, evidence.actuals, unclipped) if rules.exclude else record
    slopes, outlying = copas.copas_tests(sloped, scoring, rules)
    tests = pd.concat([slopes, board.tests], ignore_index=True)
    weighed = (
        _weights(study, evidence, plan, record) if evidence.predictors and study.draws else None
    )

    first_origin = int(rows["origin"].min())
    return AuditResult(
        study=study,
        inputs=loader.fingerprints,
        reading_notes=loader.notes,
        forecaster=source,
        record=record,
        scoring=scoring,
        board=board,
        unit=next(iter(evidence.actuals)).info.unit,
        targets=evidence.targets,
        groups_year=evidence.groups_year,
        outturn_timing=loader.timing(evidence.outturns, first_origin),
        predictor_timing=Timing.of(given, first_origin) if (given := evidence.predictors) else None,
        outlying=outlying,
        unrepaired=len(rows) - int((rivals["source"] == REPAIRED).sum()),
        trust=with_advice(trust_table(source, board, tests, contested), source, board),
        tests=tests,
        contests=contested,
        errors_over_time=spelled(contests.errors_over_time(board.pairs, scoring)),
        revisions=information_table(record, scoring.groups),
        repair_weights=repair_weights,
        simulation=simulate(scoring.seed),
        predictor_faults=with_wording(weighed.faults, study.resample) if weighed else None,
        weights=weighed.weights if weighed else None,
        survival=weighed.survival if weighed else None,
    )


def _forecaster(record: Pairs, scoring: Scoring, wanted: str | None) -> str:
    if taken := set(RIVALS).intersection(record.table["source"].unique()):
        raise InputError(
            f"The forecasts have a source named '{min(taken)}', a name that the audit gives to one "
            "of its own. Rename or remove it."
        )
    counts = record.scored["source"].value_counts()
    if counts.empty:
        raise InputError(
            " ".join(["No forecast has an outturn to audit.", *pairing_notes(record, scoring)])
        )
    return counts.idxmax() if wanted is None else find_name(wanted, counts.index, "--source")


def _plan(
    evidence: Evidence, record: Pairs, source: str, scoring: Scoring
) -> tuple[Plan, pd.DataFrame]:
    """A plan without models, and the source's forecasts at its origins.

    Models also learn from forecasts before `--start`, and see revisions from other rounds.
    """
    every = evidence.forecasts.table.assign(horizon=evidence.forecasts.horizons())
    every["source"] = labelled_sources(every)
    every["steps"] = steps_ahead(every, evidence.actuals.panel(record.series))
    every = every[every["steps"] >= 1]
    rows = with_rounds(every, record.frequency, None)
    every, rows = (one[one["source"] == source] for one in (every, rows))
    if scoring.round is not None:
        rows = with_rounds(rows, record.frequency, scoring.round)
    earliest = rows.groupby(["entity", "origin"])["period"].transform("min")
    rows = rows[earliest <= scoring.span.bounds(record.frequency)[1]]
    plan = Plan(
        [Request(record.series, Transform(record.unit), int(rows["steps"].max()))],
        [Source(source)],
        of_rival(Forecasts(rows)),
        record=None,
        explain=True,
        supplied=Forecasts(every),
        release=scoring.release,
        groups=evidence.groups_by_day,
    )
    return plan, rows


def _rivals(
    study: Study, evidence: Evidence, plan: Plan, rows: pd.DataFrame, since: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Their forecasts, labelled as the forecaster's `rows`, and the repair's latest weights."""
    (forecaster,), clip, workers = plan.sources, study.clip, workers_of(study)
    lasso = Source(LASSO, PooledLasso(forecaster, clip))
    repaired = Source(REPAIRED, Repair(forecaster.name, clip).with_members([forecaster, lasso]))
    null = Source(NULL_MODEL, NullModel(forecaster, clip, since, EARLIER))
    simple = replace(plan, sources=[null, Source(SHRUNK, Shrunk(forecaster, clip))])
    related = evidence.related.table.assign(source=labelled_sources(evidence.related.table))
    supplied = Forecasts.join(
        [plan.supplied, Forecasts(related[related["source"] == forecaster.name])]
    )
    repairing = replace(plan, sources=[lasso, repaired], supplied=supplied)
    walks = [
        walk(Archive([*evidence.outturns, *evidence.earlier]), simple, workers),
        walk(evidence.with_predictors, repairing, workers),
    ]
    labels = ["round", "steps", "conditional"]
    made = pd.concat([one.forecasts.table for one in walks]).drop(columns=labels)
    weights = walks[1].details.get("repair_weights", pd.DataFrame(columns=_WEIGHTS))
    if (shown := weights["round"].isin(rows["round"])).any():  # Earlier origins had other names.
        weights = weights[shown]
    newest = weights.groupby(["round", "horizon"])["origin"].transform("max")
    weights = weights[weights["origin"] == newest].drop_duplicates(["round", "horizon", "signal"])
    weights = weights.sort_values(["round", "horizon"], kind="stable", ignore_index=True)
    return made.merge(rows[[*_KEY, *labels]], on=_KEY), weights[_WEIGHTS]


def _weights(study: Study, evidence: Evidence, plan: Plan, record: Pairs) -> Weights:
    """The in-sample comparison, on the predictors as the models read them at the very end."""
    (request,), (forecaster,) = plan.requests, plan.sources
    panel = StackedPanel.of(evidence.with_predictors, plan, plan.supplied).known_by(LATEST)
    whole = panel.forecasts[forecaster.name, request.target]
    rows = whole.where(np.isin(whole.origin, np.concatenate([*plan.origins.values()])))
    known = Record(panel, request, study.clip or np.inf, rows, rows.entity[:0])
    read = [one for part in predictors_of(known, in_sample=True) for one in part]
    entities, origins, _ = known.occasions
    predictors = Predictors(
        pd.MultiIndex.from_arrays([panel.entities[entities], origins]),
        [one.name for one in read],
        np.column_stack([one.values for one in read]),
        [one.name for one in read if one.hindsight],
    )
    own = replace(record, table=record.table[record.table["source"] == forecaster.name])
    settings = Bootstrap(study.draws, study.resample, study.seed, workers_of(study))
    return weigh(own, study.cumulate == "compound", predictors, evidence.groups, settings)

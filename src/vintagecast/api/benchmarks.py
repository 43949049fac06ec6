"""Real-time benchmarks at a forecaster's own origins."""

from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from vintagecast.data.archive import Archive
from vintagecast.data.calendar import Span
from vintagecast.data.events import Event
from vintagecast.data.forecasts import FALL, KEY, Forecasts
from vintagecast.data.names import match_name
from vintagecast.data.transforms import Transform
from vintagecast.engine import origins as choose
from vintagecast.engine.plan import Plan
from vintagecast.engine.walk import walk
from vintagecast.evaluation.pairing import Pairs, benchmark_targets
from vintagecast.evaluation.settings import Scoring
from vintagecast.models.bands import with_bands
from vintagecast.models.base import Request
from vintagecast.models.probability import BASE_RATE
from vintagecast.models.sources import linked
from vintagecast.models.specs import is_spec, parse_model, without_folders
from vintagecast.parallel import Workers
from vintagecast.report.assumptions import fit_notes
from vintagecast.results.evaluate import NoBenchmarks
from vintagecast.results.study import Study

_MODELS = ("ar", "mean", "random_walk")
#: Origins to fit at, with a hundred forecasts to score counting as one: a few seconds' work.
_MOST_WORK = 15_000
#: The earlier errors that a benchmark's bands are drawn from, as in a backtest.
_RECORD = 40


class Benchmarks(NamedTuple):
    """`notes` are the engine's, on the fits that failed."""

    forecasts: Forecasts
    missing: list[NoBenchmarks]
    notes: list[str]


def benchmarks_for(
    pairs: Pairs, actuals: Archive, scoring: Scoring, study: Study, series: int, workers: Workers
) -> Benchmarks:
    """`series` is how many the run holds, which `--benchmarks auto` weighs."""
    names, missing = _wanted(pairs, study, series)
    if not names:
        return Benchmarks(Forecasts.join([]), missing, [])
    targets = benchmark_targets(pairs, scoring.by)
    made, notes = _walked(names, targets, pairs, actuals, study.seed, workers)
    return Benchmarks(made, missing if made else [*missing, NoBenchmarks.TOO_LITTLE_KNOWN], notes)


def naive_rivals(pairs: Pairs, actuals: Archive, seed: int, workers: Workers) -> Forecasts:
    """No change and the autoregression, unless a source has the name."""
    taken = list(pairs.table["source"].unique())
    names = [name for name in ("random_walk", "ar") if not match_name(name, taken)]
    if not names or not pairs.frequency.months or pairs.scored.empty:
        return Forecasts.join([])
    return _walked(names, benchmark_targets(pairs, "horizon"), pairs, actuals, seed, workers)[0]


def _wanted(pairs: Pairs, study: Study, series: int) -> tuple[list[str], list[NoBenchmarks]]:
    """The usual benchmarks and any model that `--benchmark` names, unless a source has the name."""
    if not pairs.is_event and not pairs.frequency.months:
        return [], [NoBenchmarks.WEEKLY_OR_DAILY]
    usual = [BASE_RATE] if pairs.is_event else list(_MODELS)
    chosen, missing = study.benchmark or "", []
    named = [chosen] if chosen in usual or (not pairs.is_event and is_spec(chosen)) else []
    origins = pairs.scored.groupby(["entity", "origin"]).ngroups
    if study.benchmarks == "auto" and series * (origins + len(pairs.scored) / 100) > _MOST_WORK:
        missing.append(NoBenchmarks.TOO_MUCH_WORK)
    names = named if study.benchmarks == "none" or missing else [*usual, *named]
    taken = list(pairs.table["source"].unique())
    distinct = {n.casefold(): n for n in names if not match_name(without_folders(n), taken)}
    return list(distinct.values()), missing


def _walked(
    names: list[str],
    targets: pd.DataFrame,
    pairs: Pairs,
    actuals: Archive,
    seed: int,
    workers: Workers,
) -> tuple[Forecasts, list[str]]:
    steps = int(targets["steps"].max()) + 1  # The data may lag a period behind the forecaster.
    days = choose.of_rival(Forecasts(targets))
    origins = choose.reaching(actuals, pairs.series, days, steps, Span())
    models = {without_folders(name): parse_model(name) for name in names}
    if pairs.is_event:
        event = Event(pairs.series, pairs.frequency, pairs.unit == FALL)
        request = Request(pairs.series, event=event)
    else:
        request = Request(pairs.series, Transform(pairs.unit), steps, seed=seed)
    plan = Plan([request], linked(models), origins)
    if pairs.has_distributions and not pairs.is_event:
        plan = replace(plan, sources=with_bands(plan.sources), record=_RECORD)
    walked = walk(actuals, plan, workers)
    made = walked.forecasts
    if pairs.is_event:  # An origin's base rate serves every period, however late the labels come.
        rates = made.table[["source", "entity", "origin", "value"]]
        made = Forecasts.of(
            targets[[*KEY, "frequency", "steps"]].drop(columns="source").merge(rates)
        )
    return made, list(fit_notes(walked))

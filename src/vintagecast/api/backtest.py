"""The backtest: read, walk the origins, score."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from vintagecast import io as sources
from vintagecast.api import modelling
from vintagecast.api.blocks import with_blocks
from vintagecast.api.inputs import Loader
from vintagecast.api.modelling import workers_of
from vintagecast.api.scoring import scoring_of
from vintagecast.data.archive import Archive
from vintagecast.data.availability import begins_lately, replayed
from vintagecast.data.calendar import EARLIEST, Span
from vintagecast.data.forecasts import Forecasts
from vintagecast.data.names import match_name
from vintagecast.engine import origins as choose
from vintagecast.engine.walk import walk
from vintagecast.errors import InputError
from vintagecast.evaluation.pairing import pair
from vintagecast.evaluation.scoreboard import score
from vintagecast.models.adapters import named_models
from vintagecast.models.base import Model
from vintagecast.models.specs import is_spec, without_folders
from vintagecast.results.backtest import BacktestResult
from vintagecast.results.study import Study


def run(study: Study) -> BacktestResult:
    models = named_models(study.models or [modelling.DEFAULT_MODEL])
    span = Span.parse(*(None if end is None else str(end) for end in (study.start, study.end)))
    scoring_of(study, {})  # A mistyped option should not wait for the models to run.
    loader = Loader(study)
    question = modelling.Question.of(study, loader)
    target, groups = question.target, loader.groups(study.groups)
    seen, backfill = question.backfilled(replayed(question.archive, target), study.backfill)
    archive = question.archive
    if begins_lately(archive, target):
        archive = replayed(archive, target)
    rival = _inside(question.rivals, archive, target, span)
    study = study.with_sources(rival.sources)
    added = _added_benchmark(study, models, rival) | question.consensus_models(models)
    models = with_blocks(models | added, study, loader, archive)
    steps = study.steps or _usual_reach(rival, archive, target)
    origins = choose.reaching(archive, target, _origins(study, archive, target, rival), steps, span)
    if not origins:
        raise InputError(
            f"No origin has {target} observed and a target period between --start and --end. "
            "Check those options, and the span of the data with `vintagecast read`."
        )
    plan = replace(question.plan(study, models, origins, steps), groups={EARLIEST: groups})
    walked = walk(seen, plan, workers_of(study))
    modelling.require_forecasts(walked, target)
    first_origin = min(int(days[0]) for days in origins.values())
    timing = replace(loader.timing(seen, first_origin), backfill=backfill)

    forecasts = Forecasts.join([_inside(walked.forecasts, archive, target, span), rival])
    fitted = {name: models[name] for name in forecasts.sources if name in models}
    scoring = scoring_of(study, groups, added=list(added), nested=modelling.nested_pairs(fitted))
    scoring = replace(scoring, rivals=rival.sources)
    return BacktestResult(
        study=study.with_values(transform=question.transform.value),
        inputs=loader.fingerprints,
        reading_notes=loader.notes,
        plan=plan,
        walk=walked,
        timing=timing,
        frequency=archive.frequency(target),
        labels=archive.labels(),
        chosen=question.chosen,
        board=score(pair(forecasts, archive, scoring), scoring),
    )


def _added_benchmark(
    study: Study, models: Mapping[str, Model], rival: Forecasts
) -> dict[str, Model]:
    """The model that `--benchmark` names, or beside the default model an autoregression."""
    wanted = study.benchmark or (None if study.models else modelling.DEFAULT_BENCHMARK)
    taken = [*models, *rival.sources]
    if wanted and not match_name(without_folders(wanted), taken) and is_spec(wanted):
        return named_models([wanted])
    return {}


def _origins(study: Study, archive: Archive, target: str, rival: Forecasts) -> choose.Origins:
    if study.against and not study.origins:
        return choose.of_rival(rival)
    first = study.origins[0] if study.origins else "releases"
    word = first.casefold() if isinstance(first, str) else ""
    if word == "releases":
        return choose.at_releases(archive, target)
    if word == "vintages":
        return choose.at_vintages(archive, target)
    return choose.on_days(archive, target, sources.load_days(study.origins, study.dates))


def _inside(forecasts: Forecasts, archive: Archive, target: str, span: Span) -> Forecasts:
    first, last = span.bounds(archive.frequency(target))
    return forecasts.where(forecasts.table["period"].between(first, last))


def _usual_reach(rival: Forecasts, archive: Archive, target: str) -> int:
    """How many steps ahead the rival usually forecasts; 1 without a rival."""
    panel, reaches = archive.panel(target), [np.array([])]
    for entity, rows in rival.table.groupby("entity") if len(rival) else []:
        furthest = rows.groupby("origin")["period"].max()
        if entity in panel:
            observed = panel[entity].last_observed(furthest.index.to_numpy())
            reaches.append(furthest.to_numpy() - observed)
    known = np.concatenate(reaches)
    known = known[known >= 1]
    return int(np.ceil(np.median(known))) if len(known) else 1

"""The forecast: a backtest with one origin."""

import numpy as np

from vintagecast.backtesting.runner import walk
from vintagecast.core.findings import Findings
from vintagecast.core.periods import parse_period
from vintagecast.models.adapters import named_models
from vintagecast.study import modelling
from vintagecast.study.commands.forecast import Forecast
from vintagecast.study.loader import Loader
from vintagecast.study.result import Result


def run(study: Forecast) -> Result:
    models = named_models(study.models or [modelling.DEFAULT_MODEL])
    loader = Loader(study)
    archive, target = modelling.prepared(loader.data(study.data), study)
    days = {entity: archive.change_days(entity)[-1] for entity in archive.panel(target)}
    if study.as_of:
        days = dict.fromkeys(days, parse_period(str(study.as_of), "--as-of").last_day)
    first = min(days.values())
    rivals, transform, notes = modelling.rivals_and_unit(study, loader, archive, target, first)
    origins = {entity: np.array([day]) for entity, day in days.items()}
    steps = study.steps or 1
    plan = modelling.plan_of(study, archive, target, transform, models, origins, steps, rivals)
    walked = walk(archive, plan, study.workers)
    modelling.require_forecasts(walked, target)
    findings = Findings(
        {"forecasts": walked.forecasts.to_frame(), **walked.details},
        notes=notes + walked.notes + loader.notes,
        facts=modelling.data_facts(archive, plan, study.backfill),
    )
    return Result(study, findings, loader.fingerprints)

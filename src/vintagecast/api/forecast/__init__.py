"""The forecast round: each target's models, then identities, assumptions and judgement."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from vintagecast.api import modelling
from vintagecast.api.blocks import series_groups, with_blocks
from vintagecast.api.forecast import earlier, others, record
from vintagecast.api.forecast.judgement import judged, require_possible
from vintagecast.api.forecast.question import Round
from vintagecast.api.forecast.scenarios import Assumed, by_model, read_scenarios, under
from vintagecast.api.forecast.stored import each_target
from vintagecast.api.forecast.target import Work
from vintagecast.api.inputs import Loader
from vintagecast.atomic import check_creatable
from vintagecast.data.calendar import iso
from vintagecast.data.forecasts import JUDGED, Forecasts
from vintagecast.data.irregularities import mended
from vintagecast.data.names import match_name
from vintagecast.data.snapshot import Prediction, altered
from vintagecast.engine.conditioning import Assumption
from vintagecast.engine.paths import Outlook, Target, Targets, placed, placed_rows
from vintagecast.errors import InputError, listing, unknown
from vintagecast.io import rounds
from vintagecast.io.export import csv_bytes
from vintagecast.io.judgement import Judgement
from vintagecast.models.adapters import named_models
from vintagecast.results.forecast import (
    PREVIOUS,
    REPAIRED,
    ForecastResult,
    Scenario,
    TargetForecast,
)
from vintagecast.results.study import Study

_CONDITIONAL = " (conditional)"
#: The tables that a kept round holds for people to read.
_KEPT_TABLES = ("summary", "forecasts", "judgement", "differences", "changes")

#: By source and entity.
Outlooks = dict[tuple[str, str], Outlook]


def run(study: Study) -> ForecastResult:
    models = named_models(study.models or [_default_model(study)])
    folder, loader = _folder(study), Loader(study)
    asked = Round.of(study, loader)
    models = with_blocks(models, study, loader, asked.archive)
    work = Work(study, asked, models, modelling.workers_of(study))
    names, entity = list(asked.questions), asked.entity
    calendars = {name: asked.archive.frequency(name) for name in names}
    rows, scenarios = loader.judgement(study.judgement, calendars), read_scenarios(work, loader)
    groups = _groups(study, loader, asked)

    targets = _targets(work)
    require_possible(rows, targets[entity])
    each = each_target(work)
    own = _of_models(work, each, targets)
    model = _first_model(own, each, needed=bool(rows or scenarios or folder or study.identity))
    outlooks = {key: asked.constraints.met_by(one) for key, one in own.items()}

    central, accounts, judgement = _with_assumptions(work, outlooks, model, scenarios, rows)
    desk = JUDGED if rows else next((one.name for one in accounts if one.is_baseline), model)
    # The desk's own forecast comes first, or a model's one scenario where that is all there is.
    first = {k: v for k, v in central.items() if k[0] == desk or k[0].endswith(_CONDITIONAL)}
    outlooks = first | outlooks | central
    theirs = pd.concat([others.latest_rounds(asked, one, study.forecasts_in) for one in names])
    _require_new(theirs["source"].unique(), outlooks, "--against or --compare")
    result = ForecastResult(
        study=study.with_values(**_settled(asked)),
        inputs=loader.fingerprints,
        reading_notes=loader.notes,
        each=each,
        timing=replace(
            loader.timing(asked.archive, min(one.first_origin for one in each.values())),
            backfill=asked.backfill,
        ),
        labels=_told_apart(asked.archive.labels(), names),
        days=asked.days,
        published={
            (name, one.info.entity): series
            for name in names
            for one in asked.archive.panel(name).values()
            if (series := one.latest())
        },
        outlooks=outlooks | _of_others(theirs, targets),
        origins=dict(theirs.groupby(["source", "series", "entity"])["origin"].max().items()),
        model=model,
        desk=desk,
        constraints=asked.constraints,
        years=asked.years,
        judgement=judgement,
        scenarios=accounts,
    )
    ours = {key[1]: one for key, one in outlooks.items() if key[0] == desk}
    compared = pd.DataFrame(others.consensus(asked, ours, study.forecasts_in))
    result.consensus = compared if len(compared) else None
    if folder or asked.kept:
        assumed = next((central[one.name, entity] for one in accounts if one.is_baseline), None)
        stages = [own[model, entity], assumed or outlooks[model, entity], outlooks[desk, entity]]
        work = work._replace(study=result.study)
        files = record.files_of(work, result.kept_forecasts(stages), rows, scenarios, groups)
        _continue_record(work, result, folder, stages, files, groups)
    return result


def _is_plain(study: Study) -> bool:
    """One target, with no judgement and no record."""
    several = len(study.target) > 1 or study.identity
    return not (several or study.judgement or study.rounds or rounds.is_round(study.data[0]))


def _default_model(study: Study) -> str:
    return "bvar" if study.scenario and _is_plain(study) else modelling.DEFAULT_MODEL


def _folder(study: Study) -> Path | None:
    """Of `--rounds`. One that cannot be written, or holds a damaged round, stops the work early."""
    if not study.rounds:
        return None
    if len(study.rounds) > 1 or not isinstance(study.rounds[0], str | Path):
        raise InputError("--rounds takes one folder.")
    folder = Path(study.rounds[0]).expanduser()
    if rounds.is_round(folder):
        raise InputError(f"--rounds {folder} is itself a round. Name the folder that holds it.")
    check_creatable(folder)
    rounds.editions(folder)
    return folder


def _groups(study: Study, loader: Loader, asked: Round) -> dict[str, str]:
    """By the data's names. A table may list more series than the round has."""
    given, names = series_groups(study.groups, loader), asked.archive.names
    groups = {found: given[name] for name in given if (found := match_name(name, names))}
    if given and not groups:
        raise unknown("series in --groups", next(iter(given)), names)
    return groups


def _settled(asked: Round) -> dict[str, object]:
    """The targets and their units, as a study file holds them."""
    units = {name: one.transform.value for name, one in asked.questions.items()}
    if len(units) == 1:
        return {"target": min(units), "transform": min(units.values())}
    return {"target": tuple(units), "transform": tuple(map("=".join, units.items()))}


def _targets(work: Work) -> dict[str, Targets]:
    found: dict[str, dict[str, Target]] = defaultdict(dict)
    asked = work.asked
    for name, question in asked.questions.items():
        request = question.request(work.study, asked.steps[name])
        for entity, history in asked.archive.panel(name).items():
            if entity in asked.days and (series := history.latest()):
                found[entity][name] = Target(request, mended(series).series)
    return {entity: Targets(own) for entity, own in found.items()}


def _of_models(
    work: Work, each: Mapping[str, TargetForecast], targets: Mapping[str, Targets]
) -> Outlooks:
    """In the order in which the models were asked for."""
    made: dict[tuple[str, str], dict[str, Prediction]] = defaultdict(dict)
    for name, one in each.items():
        for key, own in one.walk.latest.items():
            last = targets[key[1]].each[name].levels.end
            at = None if own.periods is None else own.periods - last
            full = placed(one.request.steps, own.values, own.quantiles, at)
            made[key][name] = altered(own, values=full.values, quantiles=full.quantiles)
    rank = {name: place for place, name in enumerate(work.models)}
    order = sorted(made, key=lambda key: (rank.get(key[0], len(rank)), key))
    return {key: Outlook(targets[key[1]], made[key]) for key in order}


def _of_others(rows: pd.DataFrame, targets: Mapping[str, Targets]) -> Outlooks:
    made: dict[tuple[str, str], dict[str, Prediction]] = defaultdict(dict)
    for (source, entity, name), own in rows.groupby(["source", "entity", "series"]):
        made[source, entity][name] = placed_rows(targets[entity].each[name].request.steps, own)
    return {key: Outlook(targets[key[1]], one) for key, one in made.items()}


def _first_model(own: Outlooks, each: Mapping[str, TargetForecast], needed: bool) -> str:
    """The first that has every forecast. A round that builds on it `needed` one."""
    whole = [source for (source, _), one in own.items() if np.isfinite(one.centre).all()]
    if needed and not whole:
        failures = pd.concat([one.walk.failures.assign(series=name) for name, one in each.items()])
        said = [f"{row.source} for {row.series}: {row.reason}" for row in failures.itertuples()]
        raise InputError(f"No model has forecast every period of every target. {listing(said, 4)}")
    return (whole or [next(iter(own))[0]])[0]


def _require_new(names: Sequence[str], outlooks: Outlooks, option: str) -> None:
    taken = {source for source, _ in outlooks} | {PREVIOUS, REPAIRED}
    if clashing := taken.intersection(names):
        raise InputError(f"{option}: '{min(clashing)}' is the name of another source. Rename it.")


def _with_assumptions(
    work: Work,
    outlooks: Outlooks,
    model: str,
    scenarios: Sequence[Assumed],
    rows: Sequence[Judgement],
) -> tuple[Outlooks, list[Scenario], pd.DataFrame | None]:
    """The desk's own forecast, unless it is the model's, and then each scenario's."""
    entity, made, accounts, table = work.asked.entity, {}, [], None
    if not (scenarios or rows):
        return {}, [], None
    before = outlooks[model, entity]
    if _is_plain(work.study) and len(scenarios) == 1 and not scenarios[0].named:
        (scenario,) = scenarios
        able = [
            source
            for (source, _), one in outlooks.items()
            if not scenario.shocked and by_model(work, source, scenario.values, None, one)
        ]
        for source in able or [model]:
            after, account, _ = under(work, scenario, None, outlooks[source, entity], source)
            made[source + _CONDITIONAL, entity] = after
            accounts.append(replace(account, name=source + _CONDITIONAL))
        return made, accounts, None
    _require_new([one.name for one in scenarios], outlooks | {(JUDGED, ""): before}, "--scenario")
    baseline = next((one for one in scenarios if one.is_baseline), None)
    held: list[Assumption] = []
    if baseline:
        before, account, held = under(work, baseline, None, before, model)
        made[baseline.name, entity] = before
        accounts.append(replace(account, is_baseline=True))
    if rows:
        _require_new([JUDGED], outlooks, "--judgement")
        before, table = judged(rows, before, held, work.asked.constraints)
        made = {(JUDGED, entity): before} | made
    for scenario in (one for one in scenarios if one is not baseline):
        made[scenario.name, entity], account, _ = under(work, scenario, baseline, before, model)
        accounts.append(account)
    return made, accounts, table


def _continue_record(
    work: Work,
    result: ForecastResult,
    folder: Path | None,
    stages: Sequence[Outlook],
    files: dict[str, bytes],
    groups: Mapping[str, str],
) -> None:
    """Add what earlier rounds tell, and keep this one. A round that is read back is not kept."""
    asked, entity = work.asked, work.asked.entity
    every = rounds.editions(folder or (asked.kept and asked.kept.folder.resolve().parent))
    before = rounds.final([one for one in every if one.day < asked.day])
    today = [one for one in every if one.day == asked.day]
    if asked.kept and not folder:
        names = [one.folder.name for one in today]
        own = asked.kept.folder.resolve().name
        today = today[: names.index(own)] if own in names else []
    elif rounds.same_as(today, files):
        today = today[:-1]
    if kept := (before or today)[-1:]:
        targets = stages[0].targets
        previous = earlier.Previous(kept[0], targets, entity)
        result.previous, result.previous_day = previous.outlook, kept[0].day
        result.changes = earlier.changes(work, previous, stages, result.model, groups)
        result.outlooks[PREVIOUS, entity] = previous.on_steps_of(targets)
        result.origins |= {(PREVIOUS, name, entity): kept[0].day for name in targets.each}
    desk = result.table_of([(result.desk, entity)])
    if repaired := earlier.repaired(work, before, Forecasts.of(desk)):
        result.outlooks[REPAIRED, entity] = Outlook(stages[0].targets, repaired)
    result.earlier_rounds = len(before)
    if folder:
        tables = {name: getattr(result, name) for name in _KEPT_TABLES}
        files |= {f"{name}.csv": csv_bytes(one) for name, one in tables.items() if one is not None}
        timing = rounds.timing_of(asked.archive)
        about = rounds.Description(
            iso(asked.day),
            list(asked.questions),
            result.desk,
            result.model,
            timing,
            asked.backfill,
            replayed=bool(work.study.as_of)
            and not set(result.timing.undated).isdisjoint(asked.questions),
        )
        result.kept_in = rounds.keep(folder, about, files)


def _told_apart(labels: dict[str, str], targets: Sequence[str]) -> dict[str, str]:
    """A predictor that shares its label with another series has its name added."""
    counts = Counter(labels.values())
    return {
        name: label if counts[label] == 1 or name in (*targets, label) else f"{label} ({name})"
        for name, label in labels.items()
    }

"""A round's scenarios: what their assumed values would add to its baseline."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from vintagecast.api.forecast.judgement import set_against
from vintagecast.api.forecast.target import Work
from vintagecast.api.inputs import Loader
from vintagecast.data.arrays import Floats
from vintagecast.data.calendar import Calendar, Period
from vintagecast.data.names import find_name
from vintagecast.data.snapshot import Prediction, Series, Snapshot
from vintagecast.data.transforms import Transform
from vintagecast.engine.conditioning import Assumption
from vintagecast.engine.paths import Figure, Outlook, Target, Targets, placed
from vintagecast.engine.summary import Span, calendars_of, unit_on
from vintagecast.engine.walk import walk
from vintagecast.errors import FitError, InputError, listing
from vintagecast.models.base import Request
from vintagecast.models.design.alignment import last_period_by, period_reaching, to_monthly
from vintagecast.models.network import Network
from vintagecast.results.forecast import Scenario

#: A scenario of one of these names holds the assumptions of the central forecast.
BASELINES = ("baseline", "base", "central")
MOST_SCENARIOS = 50
_RESPONSE_YEARS = 4


@dataclass(frozen=True, eq=False)
class Assumed:
    """A scenario's values, by series, and those series whose own shocks bring them about."""

    name: str
    values: Mapping[str, Series]
    shocked: Sequence[str]
    #: Whether a column names it, and not just its file.
    named: bool

    @property
    def is_baseline(self) -> bool:
        return self.name.casefold() in BASELINES


def read_scenarios(work: Work, loader: Loader) -> list[Assumed]:
    archive, study = work.asked.archive, work.study
    calendars = {one.info.name: one.info.frequency for one in archive if one.info.frequency.months}
    read = loader.scenarios(study.scenario, calendars)
    if len(read) > MOST_SCENARIOS:
        raise InputError(f"There are {len(read)} scenarios, past the limit of {MOST_SCENARIOS}.")
    shocks: dict[str, list[str]] = {name: [] for name in read}
    named = {
        name: {archive.find(series, "--scenario"): one for series, one in values.items()}
        for name, values in read.items()
    }
    for text in study.shock:
        scenario, _, series = (part.strip() for part in text.rpartition("="))
        series = archive.find(series, "--shock")
        chosen = [find_name(scenario, read, "scenario in --shock")] if scenario else read
        if not (driven := [name for name in chosen if scenario or series in named[name]]):
            raise InputError(
                f"--shock {text}: no scenario gives a path of {series}. Add one with --scenario, "
                "or name the scenario, as SCENARIO=SERIES."
            )
        for name in driven:
            shocks[name].append(series)
    if study.order and not study.shock:
        raise InputError("--order is the order of the series for --shock. Give both, or neither.")
    unnamed = loader.unnamed_scenarios
    return [Assumed(name, named[name], shocks[name], name not in unnamed) for name in named]


def under(
    work: Work, scenario: Assumed, baseline: Assumed | None, before: Outlook, model: str
) -> tuple[Outlook, Scenario, list[Assumption]]:
    """The outlook in a scenario, an account of it, and what it assumes of the targets.

    The `model` answers it where it can. Otherwise, and for a shock, the spillovers do.
    """
    held = {} if baseline is None or scenario.shocked else baseline.values
    values = {**held, **scenario.values}
    order = [work.asked.archive.find(name, "--order") for name in work.study.order]
    wider = _with_series(
        work, before, [*values, *scenario.shocked, *order * bool(scenario.shocked)]
    )
    every = [one for name in values for one in _assumptions(scenario, name, values[name], wider)]
    own = [one for one in every if one.figure.series in scenario.values]
    if not own:
        raise InputError(
            f"--scenario '{scenario.name}' has no value for a period after the data end and within "
            "--steps. Give future values, or raise --steps."
        )
    rules, cells, responses = work.asked.constraints, len(before.centre), None
    on_targets = [one for one in every if one.figure.series in before.targets.each]
    moved = None if scenario.shocked else by_model(work, model, values, baseline, before)
    if moved is None:
        if baseline:  # The baseline's own values for other series are where those start from.
            start = [_assumptions(baseline, *one, wider) for one in baseline.values.items()]
            wider = _starting_from(wider, [one for rows in start for one in rows], cells, work)
        ranked = list(dict.fromkeys([*order, *(n for n in wider.targets.each if n not in order)]))
        ranked.sort(key=lambda name: name in scenario.shocked and name not in order)
        allowed = wider.targets.responses_to(scenario.shocked, ranked)
        by, share = rules.difference(wider, every, allowed)
        if scenario.shocked:
            responses = pd.DataFrame(_impulse_responses(scenario, wider.targets, ranked))
    else:
        by, share = moved
    after = rules.shifting(before, by[:cells], share[:cells], on_targets)
    free = wider.targets.figures(wider.paths(), [one.figure for one in own])
    assumed = set_against(own, free, np.array([one.value for one in own]))
    account = Scenario(
        name=scenario.name,
        carried_by=model if moved else None,
        shocked=scenario.shocked,
        order=ranked if scenario.shocked else (),
        assumed=assumed.rename(columns={"model": "baseline"}),
        differences=pd.DataFrame(_differences(before, after, work.asked.years)),
        impulse_responses=responses,
    )
    return after, account, on_targets


def by_model(
    work: Work, model: str, values: Mapping[str, Series], baseline: Assumed | None, before: Outlook
) -> tuple[Floats, Floats] | None:
    """By cell, what the model itself adds for assumed values, and the share of its bands left.

    None if it takes no scenario, or cannot take this one.
    """
    by, share, used = np.zeros(len(before.centre)), np.ones(len(before.centre)), False
    for name, cells in before.targets.cells.items():
        if (given := conditional(work, model, name, values)) is None or not given.conditional:
            continue
        free = conditional(work, model, name, baseline.values if baseline else {})
        if free is None:
            return None
        by[cells], used = given.values - free.values, True
        if given.quantiles is not None and free.quantiles is not None:
            narrow, wide = (np.ptp(one, axis=1) for one in (given.quantiles, free.quantiles))
            np.divide(narrow, wide, out=share[cells], where=wide > 0)
    return (by, share) if used else None


def conditional(
    work: Work, model: str, target: str, values: Mapping[str, Series]
) -> Prediction | None:
    """The model's own forecast of a target, given other series' values."""
    asked, (plan, _) = work.asked, work.plan(target)
    (request,), calendar = plan.requests, asked.archive.frequency(target)
    sources = [one for one in work.plain(target) if one.name == model]
    own = sources[0].model if sources else None
    if not (own and own.uses_predictors) or (request.joint and own.fits_jointly):
        return None
    known = asked.archive.select(values).series_on(asked.day, asked.entity)
    others = {name: one for name, one in values.items() if name != target}
    if any(
        one.frequency.months > max(calendar.months, known[name].frequency.months)
        for name, one in others.items()
    ):
        return None
    filled = {name: _filled(one, known[name], calendar) for name, one in others.items()}
    plan = replace(plan, requests=[replace(request, scenario=filled)], sources=sources)
    return walk(asked.archive, plan, work.workers).latest.get((model, asked.entity))


def _filled(given: Series, known: Series, calendar: Calendar) -> Series:
    """Values for periods shorter than the target's are joined by straight lines."""
    own = given.frequency
    if own is not known.frequency or not 0 < own.months < calendar.months or given.end <= known.end:
        return given
    last = last_period_by(own, calendar, period_reaching(own, calendar, given.end))
    values = np.append(known.values[-1], given.between(known.end + 1, last))
    held = np.flatnonzero(~np.isnan(values))
    return replace(
        given, start=known.end + 1, values=np.interp(range(1, len(values)), held, values[held])
    )


def _with_series(work: Work, before: Outlook, names: Sequence[str]) -> Outlook:
    """The outlook with further series, each forecast from its own past to the same date."""
    each, predictions, asked = dict(before.targets.each), dict(before.predictions), work.asked
    until = max(one.levels.frequency.first_month(one.periods.stop) for one in each.values()) - 1
    extra = [name for name in dict.fromkeys(names) if name not in each]
    for name, known in asked.archive.select(extra).series_on(asked.day, asked.entity).items():
        series = to_monthly(known)
        steps = max(series.frequency.period_of_month(until) - series.end, 1)
        each[name] = Target(Request(name, steps=steps, seed=work.study.seed), series)
        predictions[name] = placed(steps, np.full(steps, series.values[-1]), None)
        with suppress(FitError):
            snapshot = Snapshot(asked.day, asked.entity, {name: series})
            predictions[name] = Network().fit(snapshot, each[name].request).predict(snapshot)
    return Outlook(Targets(each), predictions) if extra else before


def _starting_from(wider: Outlook, start: Sequence[Assumption], cells: int, work: Work) -> Outlook:
    """Only the further series move: the targets already allow for those values."""
    further = [one for one in start if wider.targets.cells[one.figure.series].start >= cells]
    by, share = np.zeros(len(wider.centre)), np.ones(len(wider.centre))
    return work.asked.constraints.shifting(wider, by, share, further) if further else wider


def _assumptions(scenario: Assumed, name: str, given: Series, wider: Outlook) -> list[Assumption]:
    """For the periods that are unpublished, and inside the forecast."""
    given, target = to_monthly(given), wider.targets.each[name]
    calendar, own = given.frequency, target.levels.frequency
    if calendar.months < own.months or (calendar.shift - own.shift) % own.months:
        raise InputError(
            f"--scenario '{scenario.name}': {name} is {calendar} there, but {own} in the data. "
            "Give it for its own periods, or as averages over longer ones."
        )
    periods = Span.of(target, calendar).periods[1:]
    values = given.between(periods.start, periods.stop - 1).tolist()
    figures = (Figure(name, Period(calendar, one), Transform.LEVEL) for one in periods)
    return [
        Assumption(one, f"{name} in {one.period} of the scenario '{scenario.name}'", value, width=0)
        for one, value in zip(figures, values, strict=True)
        if not np.isnan(value)
    ]


def _differences(before: Outlook, after: Outlook, years: Calendar) -> Iterator[dict[str, object]]:
    both = np.vstack([before.centre, after.centre])
    for name, target in before.targets.each.items():
        own = target.levels.frequency
        for calendar in dict.fromkeys([own, calendars_of(target, years)[0]]):
            span, unit = Span.of(target, calendar), unit_on(target, calendar)
            figures = target.figures(both[:, before.targets.cells[name]], *span, unit)
            for period, (base, value) in zip(span.periods[1:], figures.T[1:], strict=True):
                place = {
                    "series": name,
                    "frequency": calendar.value,
                    "period": calendar.label(period),
                }
                numbers = {"baseline": base, "value": value, "difference": value - base}
                yield place | {"unit": unit.value} | numbers


def _impulse_responses(
    scenario: Assumed, targets: Targets, order: Sequence[str]
) -> Iterator[dict[str, object]]:
    """To a shock that raises its series by one unit, or 1% if that is in logs, on impact."""
    spillovers, names = targets.spillovers, list(targets.each)
    if not spillovers.linked:
        raise InputError(
            f"--shock: {listing(names)} share too short a history to tell how they move together."
        )
    scale = np.array([100 if one.logged else 1 for one in spillovers.variables])
    periods = _RESPONSE_YEARS * spillovers.calendar.per_year + 1
    for shock in map(names.index, scenario.shocked):
        found = scale * spillovers.impulse_responses(shock, [*map(names.index, order)], periods)
        for (after, place), response in np.ndenumerate(found / found[0, shock]):
            unit = "% of the level" if scale[place] > 1 else "the series' own"
            yield {"shock": names[shock], "series": names[place], "unit": unit} | {
                "frequency": spillovers.calendar.value,
                "periods_after": after,
                "response": response,
            }

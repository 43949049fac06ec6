"""The evaluation: read, pair, add benchmarks, score."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from vintagecast.api.benchmarks import benchmarks_for
from vintagecast.api.inputs import Loader
from vintagecast.api.modelling import workers_of
from vintagecast.api.scoring import dated, scoring_of, targets_of, without_needless_name
from vintagecast.data.aggregation import at_frequency_of
from vintagecast.data.archive import Archive
from vintagecast.data.availability import Timing, begins_lately, replayed
from vintagecast.data.forecasts import Forecasts
from vintagecast.data.names import find_name, match_name
from vintagecast.data.transforms import Transform
from vintagecast.errors import InputError, listing
from vintagecast.evaluation import significance
from vintagecast.evaluation.alignment import (
    align,
    changes_in_outturns,
    denominators,
    implied_transform,
    split_events,
    with_variables,
)
from vintagecast.evaluation.changes import adjusted, with_changes
from vintagecast.evaluation.pairing import Pairs, outturns_by_release, pair, with_added
from vintagecast.evaluation.revisions import RELEASES, revisions_table, with_revisions
from vintagecast.evaluation.scoreboard import Scoreboard, score
from vintagecast.evaluation.settings import OUTTURN, Scoring
from vintagecast.evaluation.shares import as_shares
from vintagecast.evaluation.units import count_unconverted
from vintagecast.parallel import Workers, run_tasks
from vintagecast.report.notes import pairing_notes
from vintagecast.results.evaluate import MOST_DESCRIBED, EvaluateResult, Evaluation
from vintagecast.results.study import Study


class _Shared(NamedTuple):
    """`variables` holds the forecasts that `--errors-on` may name."""

    study: Study
    scoring: Scoring
    actuals: Archive
    variables: Forecasts
    changes: Forecasts
    series_count: int
    workers: Workers


class _Series(NamedTuple):
    target: str
    rows: pd.DataFrame


def run(study: Study) -> EvaluateResult:
    scoring_of(study, {})  # A mistyped option should not wait for the files to be read.
    loader = Loader(study)
    forecasts, actuals, groups = _read(study, loader)
    study = study.with_sources(forecasts.sources)
    scoring = scoring_of(study, groups | loader.groups(study.groups))
    if (desk := loader.desk) and {desk.source, desk.model} <= set(forecasts.sources):
        scoring = replace(scoring, rivals=[desk.model] * (desk.source != desk.model))
    by_series = forecasts.table.groupby("series").indices
    targets = targets_of(study.target, list(by_series), actuals)
    if desk:  # Its first target leads.
        targets = dict(sorted(targets.items(), key=lambda one: one[0] != desk.target))
    tasks = [
        _Series(target, forecasts.table.take(np.concatenate([by_series[n] for n in names])))
        for target, names in targets.items()
    ]
    # Workers take whole series where there are many, and otherwise the benchmarks' origins.
    outer, inner = Workers(jobs=1), workers_of(study)
    if len(tasks) > MOST_DESCRIBED:
        outer, inner = inner, outer
    variables = forecasts if study.errors_on else Forecasts.join([])
    changes = _changes(study, loader, targets)
    shared = _Shared(study, scoring, actuals, variables, changes, len(tasks), inner)
    judged = run_tasks(_judged, shared, tasks, outer, "Evaluating")
    evaluations = [one for of_series in judged for one in of_series]
    return EvaluateResult(
        study=study,
        evaluations=evaluations,
        inputs=loader.fingerprints,
        reading_notes=loader.notes,
        timing=loader.timing(actuals.select(targets)),
    )


def _judged(shared: _Shared, series: _Series) -> list[Evaluation]:
    study, scoring, actuals, variables, changes, count, workers = shared
    target = series.target
    own = Forecasts(series.rows.assign(series=target).reset_index(drop=True))
    outturns, notes = at_frequency_of(own, Archive(actuals.panel(target).values()), target)
    evaluations: list[Evaluation] = []
    for aligned, unconverted in _aligned(study, own, outturns, target):
        aligned, tested = with_variables(aligned, study.errors_on, variables, actuals)
        unit = aligned.table["unit"].iloc[0]
        later = changes_in_outturns(changes, outturns, target, unit, scoring.release)
        pairs = pair(with_revisions(with_changes(aligned, later)), outturns, scoring)
        if pairs.scored.empty:
            reasons = pairing_notes(pairs, scoring)
            raise InputError(" ".join([f"No forecast of {target} can be scored.", *reasons]))
        seen = replayed(outturns, target) if begins_lately(outturns, target) else outturns
        timing = Timing.of(seen, int(pairs.scored["origin"].min()))
        added = benchmarks_for(pairs, seen, scoring, study, count, workers)
        name = f"{target} (probability)" if evaluations else target
        published = with_added(pairs, with_changes(added.forecasts, later), scoring)
        measured = adjusted(published)
        if scoring.share_of and not pairs.is_event:
            measured = as_shares(measured, *denominators(measured, actuals, scoring), scoring)
        board = _scored(measured, replace(scoring, added=added.forecasts.sources), name)
        releases = outturns_by_release(pairs, outturns, [*RELEASES.values()])
        revisions = revisions_table(name, releases, pairs.frequency.per_year)
        evaluations.append(
            Evaluation(
                board,
                published,
                revisions,
                tested,
                unconverted,
                added.missing,
                added.notes + notes,
                timing,
            )
        )
    return evaluations


def _scored(pairs: Pairs, scoring: Scoring, name: str) -> Scoreboard:
    """With every test, run here and now: this may be one of several workers."""
    alone = [] if pairs.share_of == OUTTURN else [significance.efficiency]
    alone += [significance.nordhaus, significance.blanchard_leigh]
    alone += [] if pairs.is_event else [significance.direction]
    together = [significance.fluctuation, significance.confidence_set, significance.crps]
    board = score(pairs, scoring, alone, together, name)
    _ = board.accuracy, board.tests, board.claims, board.skipped, board.head_starts
    return board


def _read(study: Study, loader: Loader) -> tuple[Forecasts, Archive, dict[str, str]]:
    actuals = loader.data(study.actuals) if study.actuals else None
    wanted = study.target.split("=") if study.target else actuals.names if actuals else None
    if wanted and study.share_of and not actuals:
        wanted.append(study.share_of)
    loaded = loader.forecasts(study.forecasts, None if study.errors_on else wanted)
    if actuals is None:  # A side-by-side table, or a publisher's workbook, holds its own.
        own = loaded.archive or loader.load(study.forecasts, "any", wanted).archive
        actuals = loader.dated(own)
    if not len(actuals):
        raise InputError("The forecasts come without outturns. Give those with --actuals DATA.")
    forecasts = dated(loaded, study.steps)
    for column, names in (("source", study.source), ("entity", study.entity)):
        if names:
            given = forecasts.table[column]
            kept = [find_name(name, given.unique(), f"--{column}") for name in names]
            forecasts = forecasts.where(given.isin(kept))
    forecasts = without_needless_name(forecasts, actuals, loader.fingerprints)
    return forecasts, actuals, dict(loaded.groups)


def _changes(study: Study, loader: Loader, targets: dict[str, list[str]]) -> Forecasts:
    """The table of `--changes`, read as forecasts are, under the names of the outturns."""
    if not study.changes:
        return Forecasts.join([])
    try:
        table = loader.forecasts(study.changes).forecasts.table
    except InputError as error:
        raise InputError(
            "--changes takes a table of date, period and a column for each kind, with one row for "
            f"each date and period. It is read as forecasts are: {error}"
        ) from None
    spellings: dict[str, str] = {}
    for target, names in targets.items():
        spellings |= dict.fromkeys([target, *names], target)
    given = table["series"].unique()
    if "" in given and len(targets) > 1:
        raise InputError("--changes does not name its series. Add a column 'series', or --target.")
    found = {one: match_name(one or next(iter(targets)), spellings) for one in given}
    if not any(found.values()):
        raise InputError(
            f"--changes is for {listing(given)}, not for {listing(targets)}. Use one name in both."
        )
    series = table["series"].map({one: spellings[name] for one, name in found.items() if name})
    return Forecasts(table.assign(series=series).dropna(subset="series"))


def _aligned(
    study: Study, given: Forecasts, actuals: Archive, target: str
) -> Iterator[tuple[Forecasts, int]]:
    """A series' point forecasts, with how many could not be converted; then its probabilities."""
    points, events = split_events(given, actuals, target)
    if len(points):
        transform = Transform(study.transform or implied_transform(points, target) or "level")
        aligned = align(points, actuals, target, transform, study.forecasts_in)
        yield aligned, count_unconverted(points, aligned)
    yield from ((one, 0) for one in events)

"""The evaluation: read, pair, add benchmarks, judge."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath

from vintagecast import sources
from vintagecast.core.archive import Archive
from vintagecast.core.findings import Findings
from vintagecast.core.forecasts import Forecasts
from vintagecast.core.names import find_name, match_name, readable
from vintagecast.core.transforms import Transform
from vintagecast.errors import InputError, listing
from vintagecast.evaluation.aggregation import at_frequency_of
from vintagecast.evaluation.alignment import align, implied_transform, split_events
from vintagecast.evaluation.foreknowledge import with_revisions, with_variables
from vintagecast.evaluation.judgement import judge, merged
from vintagecast.evaluation.pairing import pair
from vintagecast.evaluation.settings import Scoring
from vintagecast.study.benchmarks import with_benchmarks
from vintagecast.study.commands.evaluate import Evaluate
from vintagecast.study.loader import Loader
from vintagecast.study.result import Result
from vintagecast.study.scoring import scoring_of


def run(study: Evaluate) -> Result:
    scoring = scoring_of(study, {})
    loader = Loader(study)
    forecasts, actuals, groups = _read(study, loader)
    scoring = replace(scoring, groups=groups | loader.groups(study.groups))
    parts = [
        part
        for target in _targets(study, forecasts, actuals)
        for part in _judged(study, forecasts, actuals, target, scoring)
    ]
    findings = merged(parts)
    findings.notes += loader.notes
    return Result(study, findings, loader.fingerprints)


def _read(study: Evaluate, loader: Loader) -> tuple[Forecasts, Archive, dict[str, str]]:
    actuals = loader.data(study.actuals) if study.actuals else None
    wanted = [study.target] if study.target else actuals.names if actuals else None
    loaded = loader.forecasts(study.forecasts, None if study.errors_on else wanted)
    if actuals is None:  # A side-by-side table, or a publisher's workbook, holds its own.
        own = loaded.archive or loader.load(study.forecasts, "any", wanted).archive
        actuals = loader.lagged(own)
    if not len(actuals):
        raise InputError("The forecasts come without outturns. Give those with --actuals DATA.")
    if study.steps and not loaded.undated:
        raise InputError(
            "--steps is for side-by-side tables, but these state their origins. Remove it."
        )
    forecasts = sources.steps_ahead(loaded, study.steps) if study.steps else loaded.forecasts
    for column, names in (("source", study.source), ("entity", study.entity)):
        if names:
            given = forecasts.table[column]
            kept = [find_name(name, given.unique(), f"--{column}") for name in names]
            forecasts = forecasts.where(given.isin(kept))
    return _without_needless_name(forecasts, actuals, loader), actuals, dict(loaded.groups)


def _without_needless_name(forecasts: Forecasts, actuals: Archive, loader: Loader) -> Forecasts:
    """A lone series on each side is the same one, if either is only named after its file."""
    forecast, names = list(forecasts.table["series"].unique()), actuals.names
    unnamed = {"value", "actual", *(PurePath(one.name).stem for one in loader.fingerprints)}
    unnamed = {name for name in unnamed if readable(name) == name}
    if len(forecast) == len(names) == 1 and unnamed & {*forecast, *names}:
        return Forecasts(forecasts.table.assign(series=""))
    return forecasts


def _targets(study: Evaluate, forecasts: Forecasts, actuals: Archive) -> list[str]:
    """The series named, or else every one that has both forecasts and outturns."""
    forecast = list(forecasts.table["series"].unique())
    if study.target or "" in forecast:
        return [actuals.find(study.target)]
    names = actuals.names
    shared = sorted({match_name(name, names) or "" for name in forecast} - {""})
    if not shared:
        raise InputError(
            f"The forecasts are of {listing(forecast)}, but the outturns of {listing(names)}. "
            "Use the same name for a series in both."
        )
    return shared


def _judged(
    study: Evaluate, given: Forecasts, data: Archive, target: str, scoring: Scoring
) -> Iterator[Findings]:
    """The findings on a series' point forecasts, then on its probabilities."""
    actuals, notes = at_frequency_of(given, data.select([target]), target)
    points, events = split_events(given, actuals, target)
    if len(points):
        transform = Transform(study.transform or implied_transform(points, target) or "level")
        points = align(points, actuals, target, transform, study.forecasts_in)
    for forecasts in filter(len, [points, *events]):
        forecasts, explained = with_variables(forecasts, study.errors_on, given, data)
        pairs = pair(with_revisions(forecasts), actuals, scoring)
        if pairs.scored.empty:
            raise InputError(" ".join([f"No forecast of {target} can be scored.", *pairs.notes]))
        pairs, settings = with_benchmarks(pairs, actuals, scoring, study)
        findings = judge(pairs, actuals, settings)
        findings.notes += notes + explained
        yield findings

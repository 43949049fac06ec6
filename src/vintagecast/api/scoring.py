"""What the scorer needs from a study: its settings, and the record matched to the outturns."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath

from vintagecast import io as sources
from vintagecast.data.archive import Archive
from vintagecast.data.calendar import Span, match_period
from vintagecast.data.forecasts import Forecasts
from vintagecast.data.names import find_name, match_name, readable
from vintagecast.data.outturns import Release
from vintagecast.errors import InputError, listing
from vintagecast.evaluation.settings import Scoring
from vintagecast.models.specs import without_folders
from vintagecast.results.study import Study


def scoring_of(
    study: Study,
    groups: Mapping[str, str],
    added: Collection[str] = (),
    nested: Sequence[tuple[str, str]] = (),
) -> Scoring:
    start, end, chosen_round = (
        None if one is None else str(one) for one in (study.start, study.end, study.round)
    )
    for flag, limit in (("--clip", study.clip), ("--max-error", study.max_error)):
        if limit == 0:
            raise InputError(f"{flag} cannot be 0. Give a positive number.")
    scoring = Scoring(
        release=Release.parse(str(study.release)),
        span=Span.parse(start, end),
        round=chosen_round,
        clip=study.clip,
        max_error=study.max_error,
        nested=nested,
        added=added,
        groups=groups,
        seed=getattr(study, "seed", 0),
        share_of=getattr(study, "share_of", None),
        sign=-1 if getattr(study, "sign", "") == "forecast-minus-outturn" else 1,
    )
    if "method" not in study.values:
        return scoring
    return replace(
        scoring,
        by=study.by,
        benchmark=study.benchmark and without_folders(study.benchmark),
        nested=[*nested, *map(_nested_pair, study.nested)],
        subperiods=[parse_subperiod(text) for text in study.subperiod],
        method=study.method,
    )


def _nested_pair(text: str) -> tuple[str, str]:
    small, _, big = (part.strip() for part in text.partition(":"))
    if not small or not big:
        raise InputError(f"--nested '{text[:100]}': name two sources, as SMALL:BIG.")
    return small, big


def parse_subperiod(text: str) -> Span:
    """The colon that splits two periods, either of which may be missing or hold a colon."""
    for place in (place for place, letter in enumerate(text[:60]) if letter == ":"):
        ends = text[:place].strip(), text[place + 1 :].strip()
        first, last = map(match_period, ends)
        understood = (first or not ends[0]) and (last or not ends[1]) and (first or last)
        if understood and not (first and last and first.is_after(last)):
            return Span(first, last)
    raise InputError(
        f"--subperiod '{text[:60]}': write the first and last target period, like 2000Q1:2007Q4."
    )


def dated(loaded: sources.Loaded, steps: int | None) -> Forecasts:
    """The forecasts, with those of side-by-side tables made `steps` ahead."""
    if steps and not loaded.undated:
        raise InputError(
            "--steps is for side-by-side tables, but these state their origins. Remove it."
        )
    return sources.steps_ahead(loaded, steps) if steps else loaded.forecasts


def without_needless_name(
    forecasts: Forecasts, actuals: Archive, inputs: Iterable[sources.Fingerprint]
) -> Forecasts:
    """A lone series on each side is the same one, if either is only named after its file."""
    forecast, names = list(forecasts.table["series"].unique()), actuals.names
    unnamed = {"value", "actual", *(PurePath(one.name).stem for one in inputs)}
    unnamed = {name for name in unnamed if readable(name) == name}
    if len(forecast) == len(names) == 1 and unnamed & {*forecast, *names}:
        return Forecasts(forecasts.table.assign(series=""))
    return forecasts


def targets_of(wanted: str | None, forecast: list[str], actuals: Archive) -> dict[str, list[str]]:
    """The series named, or else all that have outturns, each with its names in the forecasts."""
    names, targets = actuals.names, defaultdict(list)
    if wanted and "=" in wanted and wanted not in names:
        own, _, outturn = (part.strip() for part in wanted.partition("="))
        return {actuals.find(outturn): [find_name(own, forecast, "--target forecast series")]}
    if wanted or "" in forecast:
        names = [actuals.find(wanted)]
    for name in forecast:
        if target := match_name(name or names[0], names):
            targets[target].append(name)
    if not targets:
        raise InputError(
            f"The forecasts are of {listing(forecast)}, but the outturns of {listing(names)}. "
            "If two of these are one series, pair them with --target FORECAST=OUTTURN."
        )
    return targets

"""Sentences on what a run's models were given, what was assumed, and where they failed."""

from collections.abc import Iterable, Iterator

import pandas as pd

from vintagecast.data.availability import Lag, Timing
from vintagecast.data.calendar import Calendar, iso
from vintagecast.data.transforms import Transform
from vintagecast.engine.plan import Plan
from vintagecast.engine.walk import Walk
from vintagecast.errors import listing
from vintagecast.models.bands import FEWEST_ERRORS
from vintagecast.results.backtest import ModelResult

_MOST_NAMED = 6


def kind_of_time(timing: Timing) -> str:
    if timing.is_real:
        return "real time"
    partly = timing.true_from is not None and not timing.undated
    return f"pseudo real time before {iso(timing.true_from or 0)}" if partly else "pseudo real time"


def information(timing: Timing) -> str:
    """The fact that says whether the models saw true vintages."""
    text = "True real time: every series as published at each origin"
    replay = f"before {iso(timing.true_from or 0)}, when the vintages begin"
    lagged = "revised values, counted as known after a publication lag"
    if timing.undated:
        which = "" if timing.undated == timing.series else f" for {_named(timing.undated)}"
        others = "" if timing.true_from is None else f", and for others {replay}"
        text = f"Pseudo real time{which}{others}: {lagged}"
    elif timing.true_from is not None:
        text = f"Pseudo real time {replay}: {lagged}. True real time from then on"
    return text + (
        f"; early history borrowed from {timing.backfill.series}" if timing.backfill else ""
    )


def model_facts(plan: Plan, timing: Timing, frequency: Calendar) -> dict[str, str]:
    """What the models saw."""
    (request,) = plan.requests
    predictors = [name for name in timing.series if name != request.target]
    window = f"the last {request.window} periods" if request.window else "all history"
    if request.since is not None:
        window += f" from {frequency.label(request.since)}"
    refit = {1: "every origin", None: "each year's first origin"}.get(
        plan.refit, f"one origin in {plan.refit}"
    )
    return {
        "Information": information(timing),
        "Predictors": f"{len(predictors)} ({listing(predictors, 8)})" if predictors else "None",
        "Estimation": f"On {window}, at {refit}",
    }


def model_notes(result: ModelResult) -> Iterator[str]:
    (request,) = result.plan.requests
    if result.chosen and request.transform is Transform.GROWTH:
        yield (
            f"{request.target} is positive and trending, so its growth on the period before is "
            "forecast. Use --transform to choose another unit."
        )
    yield from (*timing_notes(result.timing), *fit_notes(result.walk), *_pretraining(result.plan))


def _pretraining(plan: Plan) -> Iterator[str]:
    """A live forecast's track record reaches back before any release, so this is always said."""
    for source in (source for stage in plan.stages for source in stage):
        if source.model and source.model.released:
            yield (
                f"{source.name} was pretrained on real data and released on "
                f"{iso(source.model.released)}. It may have seen the outturns of earlier periods, "
                "so its errors there may be smaller than they would have been in real time."
            )


def timing_notes(timing: Timing) -> Iterator[str]:
    if timing.projected:
        first = (f"{name} from {period}" for name, period in timing.projected.items())
        yield f"Left out as projections, since the period was not over: {_named(first)}."
    if late := timing.lags.get(Lag.LATE):
        days = (f"{name} ({count} days)" for name, count in late.items())
        yield (
            "These series end earlier than the rest, so throughout the past they count as "
            f"published that long after each period: {_named(days)}. --lag sets other delays."
        )
    if early := timing.lags.get(Lag.EARLY):
        yield (
            "These series were out sooner than usual when the data were saved, and count as "
            f"equally prompt throughout the past: {_named(early)}. --vintage gives the day of "
            "saving."
        )
    if copies := timing.lags.get(Lag.NBER):
        yield (
            f"The recession dates in {_named(copies)} were settled afterwards, so each counts as "
            "known when the NBER announced it."
        )
    if labels := timing.lags.get(Lag.LABEL):
        series = next((name for name in labels if name in timing.series), "SERIES")
        yield (
            f"The 0/1 values of {_named(labels)} have no announcement dates, so each counts as "
            "known two years after its period. If they are known sooner, give "
            f"--lag {series}=DAYS."
        )
    if timing.hidden:
        hidden = (f"{name} for {period} (from {iso(day)})" for name, period, day in timing.hidden)
        yield (
            "--as-of hides values whose periods were over, on an assumed day of publication: "
            f"{_named(hidden)}. --lag sets other delays."
        )
    if done := timing.backfill:
        yield (
            f"For {done.first} to {done.last}, before {done.target} begins, models learn from "
            f"{'revised values of ' * done.revised}{done.series} ({done.transform.description}). "
            "No forecast is scored against them."
        )


def fit_notes(walk: Walk) -> Iterator[str]:
    """Failures and explosive forecasts, once for each source."""
    for source, rows in walk.failures.groupby("source"):
        yield (
            f"{source} gave no forecast at {_origins(rows)}: {rows['reason'].iloc[-1]}. "
            "No other model's number stands in."
        )
    for source, rows in walk.explosive.groupby("source"):
        yield (
            f"{source} gave an explosive forecast at {_origins(rows)}, far outside anything "
            "the series had done. It is kept as it came."
        )
    if len(few := walk.uncalibrated):
        yield (
            f"At {_origins(few.drop_duplicates(['entity', 'origin']))}, fewer than {FEWEST_ERRORS} "
            f"earlier errors of {listing(few['source'].unique(), 4)} were known. Bands there rest "
            "mostly on the model's own distribution, or on the target's past variability."
        )


def _named(names: Iterable[str]) -> str:
    return listing(names, _MOST_NAMED)


def _origins(rows: pd.DataFrame) -> str:
    first, last = rows["origin"].min(), rows["origin"].max()
    return f"the origin {first}" if first == last else f"{len(rows)} origins ({first} to {last})"

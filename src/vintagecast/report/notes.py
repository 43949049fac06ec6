"""A scoreboard's notes on what was left out or cannot be compared, and its facts."""

from collections.abc import Iterator, Mapping, Sequence

from vintagecast.data.availability import Timing
from vintagecast.data.calendar import iso
from vintagecast.evaluation.pairing import LeftOut, Pairs
from vintagecast.evaluation.samples import OWN
from vintagecast.evaluation.scoreboard import Scoreboard
from vintagecast.evaluation.settings import Scoring
from vintagecast.report.wording import (
    counted,
    distinct,
    joined,
    scored_unit,
    series_name,
)

_MOST_SENTENCES = 4
#: Skipped targets count as hard if the others' errors on them were this much larger.
_HARDER = 1.5
_REASONS = {
    LeftOut.NO_ENTITY: "the outturns lack the entity",
    LeftOut.NO_OUTTURN: "the outturn ({release}) is not in the data, or not out yet",
    LeftOut.RELEASE_TOO_OLD: "{release} of the period predates the earliest vintage; "
    "--release latest would score them",
    LeftOut.SUPERSEDED: "the same source made another for the same period and {by}",
    LeftOut.ERROR_TOO_LARGE: "the error exceeds {max_error:g} (--max-error)",
    LeftOut.NO_DENOMINATOR: "the denominator is missing or zero (--share-of {share_of})",
}
_METHODS = {
    "robust": "cosine long-run variance, which keeps its size in short samples",
    "textbook": "textbook variants, which reject too often in short samples",
    "newey_west": "Newey-West, which rejects too often in short samples",
}


def notes(board: Scoreboard) -> list[str]:
    said = [*pairing_notes(board.pairs, board.scoring), *_common_sample(board)]
    said += [
        f"{one.later} had later information than {one.earlier} in {one.n:,} of "
        f"{counted(one.pairs, 'pair')}, typically by {counted(one.days, 'day')}."
        for one in board.head_starts[:_MOST_SENTENCES]
    ]
    if board.roles.conditional:
        said.append(
            f"Conditional, not ex ante: {joined(board.roles.conditional)} used realised or assumed "
            "future values. Such forecasts are never ranked against ex ante ones."
        )
    said += [
        f"No forecast that can be scored lies in --subperiod {name}."
        for name in board.empty_subperiods
    ]
    return said


def pairing_notes(pairs: Pairs, scoring: Scoring) -> list[str]:
    """What was clipped, and what is not scored and why."""
    said = []
    if scoring.clip is not None:
        said.append(
            f"Forecasts and outturns are clipped to plus or minus {scoring.clip:g} (--clip), "
            f"which changes {counted(pairs.clipped, 'pair')}."
        )
    said += [
        f"Not scored: {counted(pairs.left_out[reason], 'forecast')}, because "
        f"{why.format(**vars(scoring))}."
        for reason, why in _REASONS.items()
        if pairs.left_out[reason] or (reason is LeftOut.ERROR_TOO_LARGE and scoring.max_error)
    ]
    if past := pairs.left_out[LeftOut.ALREADY_PUBLISHED]:
        said.append(
            f"Left out: {counted(past, 'value')} for periods already published at their origin."
        )
    rows = pairs.table
    if scoring.by == "horizon" and rows["steps"].nunique() < rows["horizon"].nunique():
        said.append("Forecasts equally many steps ahead differ in horizon; --by steps pools them.")
    return said


def facts(board: Scoreboard) -> dict[str, str]:
    pairs, scoring = board.pairs, board.scoring
    outturn = str(scoring.release)
    if not pairs.real:
        outturn = "the one vintage given (pseudo real time: the data have no vintages)"
    elif pairs.true_from is not None:
        outturn += f", or for periods before the vintages begin, that of {iso(pairs.true_from)}"
    said = {
        "Series": series_name(pairs),
        "Unit": scored_unit(pairs),
        "Outturn": outturn,
    }
    if len(periods := pairs.scored_in("period")["period"]):
        first, last = map(pairs.frequency.label, (periods.min(), periods.max()))
        said["Target periods"] = f"{first} to {last}"
    if board.roles.benchmark:
        said["Benchmark"] = board.roles.benchmark
    return said | {"Tests": f"at 5%; {_METHODS[scoring.method]}"}


def what_was_known(timing: Timing, subject: str) -> str:
    """The method's sentence on what a `subject`, such as `every model`, saw at each origin."""
    published = f"At each origin, {subject} was given only what had been published by that day."
    revised = "as later revised, which can flatter a model: this is pseudo real time."
    if timing.is_real and not (timing.backfill and timing.backfill.revised):
        return published
    if timing.is_real and timing.backfill:
        return f"{published[:-1]}, except for early history of {timing.backfill.series}, {revised}"
    periods = f"At each origin, {subject} was given only the periods that would have been out"
    if timing.undated and set(timing.undated) == set(timing.series):
        return f"{periods}, but with their values {revised}"
    which = [f"of {joined(timing.undated, 4)}"] if timing.undated else []
    which += [] if timing.true_from is None else [f"at origins before {iso(timing.true_from)}"]
    return f"{periods}. The values {', and some '.join(which)} were {revised}"


def combined_facts(of_each: Sequence[Mapping[str, str]]) -> dict[str, str]:
    """The facts of several series, label by label."""
    labels = dict.fromkeys(label for one in of_each for label in one)
    combined = {label: distinct(one[label] for one in of_each if label in one) for label in labels}
    return combined | {"Series": joined(dict.fromkeys(one["Series"] for one in of_each), 4)}


def _common_sample(board: Scoreboard) -> Iterator[str]:
    if board.lacks_common_sample:
        yield (
            "Without a common sample, each source is scored on its own, so compare their ratios "
            "to the benchmark rather than their errors. --source picks a few to rank."
        )
    elif board.skipped:
        counts = joined(f"{lost.n:,} by {name}" for name, lost in board.skipped.items())
        yield (
            "Sources are compared only on the targets that all of them forecast, which leaves "
            f"out other forecasts: {counts}. The sample '{OWN}' scores each on all of its own."
        )
        for name, lost in list(board.skipped.items())[:_MOST_SENTENCES]:
            if lost.rmse > _HARDER * lost.common_rmse > 0:
                yield (
                    f"The targets that other sources skipped were hard ones: {name}'s errors on "
                    f"them were {lost.rmse / lost.common_rmse:.1f} times as large as on the rest."
                )

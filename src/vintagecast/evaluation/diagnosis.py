"""The further verdicts of an evaluation, as sentences."""

from collections.abc import Iterator

import pandas as pd

from vintagecast.evaluation import conclusions
from vintagecast.evaluation.board import Board
from vintagecast.evaluation.conclusions import chance_caveat, significant
from vintagecast.evaluation.wording import figure, joined


def diagnosis(board: Board, revisions: pd.DataFrame) -> list[str]:
    """On the one or two sources that matter most: the first in full."""
    sources = conclusions.leading_sources(board)
    sentences = []
    for source in sources if len(board.roles.supplied) <= len(sources) else sources[:1]:
        sentences += [*conclusions.biases(board, source), *_efficiency(board, source)]
        if len(sources) <= 2:
            sentences += [*_events(board, source), *_foreseeable(board, source)]
            sentences += conclusions.bands(board, source)
    return [*sentences, *_confidence_set(board), *_revisions(revisions)]


def _efficiency(board: Board, source: str) -> Iterator[str]:
    rows = board.results("efficiency", source)
    found, tested = significant(rows), rows.dropna(subset="p_value")
    if len(found):
        worst = found.loc[[found["p_value"].idxmin()]]
        row = worst.iloc[0]
        why = "the fault is in the level of its forecasts, not clearly in their swings"
        if not row["low"] < 1 < row["high"]:
            why = (
                f"{board.at(worst)}, outturns moved {row['estimate']:.2f} for each unit that its "
                f"forecasts moved, so it {'over' if row['estimate'] < 1 else 'under'}reacted"
            )
        yield f"{source} was inefficient {board.at(found)}{chance_caveat(found)}: {why}."
    elif len(tested):
        row = tested.iloc[0]
        yield (
            f"{source} showed no significant inefficiency. The slope of outturns on its forecasts "
            f"{board.at(tested.iloc[:1])} was {row['estimate']:.2f} ({row['low']:.2f} to "
            f"{row['high']:.2f}), where 1 is ideal."
        )


def _foreseeable(board: Board, source: str) -> Iterator[str]:
    found = significant(board.results("nordhaus", source))
    if len(found):
        habit = "took in news too slowly" if found["estimate"].mean() > 0 else "overreacted to news"
        yield (
            f"The revisions of {source} could be predicted from earlier ones {board.at(found)}"
            f"{chance_caveat(found)}: it {habit}."
        )
    for variable, rows in board.results("blanchard_leigh", source).groupby("benchmark"):
        found, tested = significant(rows), rows.dropna(subset="p_value")
        if len(found):
            slopes = joined(map(figure, found["estimate"]))
            yield (
                f"The errors of {source} could have been foreseen from {variable} "
                f"{board.at(found)} (slope {slopes}){chance_caveat(found)}."
            )
        else:
            first = (tested if len(tested) else rows).iloc[:1]
            yield f"The errors of {source} {board.at(first)}: {first['verdict'].iloc[0]}."
    found = significant(board.results("giacomini_rossi", source))
    steady = significant(board.results("diebold_mariano", source))
    if len(found) and board.roles.benchmark not in set(steady["benchmark"]):
        yield (
            f"For part of the sample, {source} and {board.roles.benchmark} did differ in accuracy "
            f"{board.at(found)}{chance_caveat(found)}."
        )


def _events(board: Board, source: str) -> Iterator[str]:
    rows = board.headline[board.headline["source"] == source]
    if "auroc" in rows and len(rows := rows.dropna(subset="auroc")):
        ends = dict.fromkeys(
            f"{row['auroc'].iloc[0]:.2f} {board.at(row)}" for row in (rows.iloc[:1], rows.iloc[-1:])
        )
        yield (
            f"The skill of {source} at telling events from non-events (AUROC: 0.5 is a coin, 1 is "
            f"perfect) was {joined(ends)}."
        )


def _confidence_set(board: Board) -> Iterator[str]:
    rows = significant(board.results("model_confidence_set"))
    places = {source: board.at(one) for source, one in rows.groupby("source")}
    if places and len(board.roles.supplied) > 1:
        excluded = "; ".join(f"{source} {where}" for source, where in list(places.items())[:4])
        rest = f"; and {len(places) - 4} more" if len(places) > 4 else ""
        yield f"Ruled out as the best, at 95% confidence: {excluded}{rest}."


def _revisions(revisions: pd.DataFrame) -> Iterator[str]:
    for row in revisions[revisions["release"] == "latest"].itertuples():
        yield (
            f"The outturns are uncertain too: first releases have since been revised by "
            f"{figure(row.mean_absolute)} on average, up or down."
        )

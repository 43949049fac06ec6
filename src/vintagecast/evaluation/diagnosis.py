"""The further verdicts of an evaluation, as sentences."""

from collections.abc import Iterator

import pandas as pd

from vintagecast.evaluation import conclusions
from vintagecast.evaluation.board import Board
from vintagecast.evaluation.cells import LABELS
from vintagecast.evaluation.conclusions import fullest, significant, strength
from vintagecast.evaluation.wording import figure, joined


def diagnosis(board: Board, revisions: pd.DataFrame) -> list[str]:
    """On the few sources that matter most. Lesser tests speak only on strong evidence."""
    sources = conclusions.leading_sources(board)
    if board.is_crowd:
        return [*_crowd(board), *_revisions(revisions)]
    sentences = [text for source in sources[:1] for text in _beaten(board, source)]
    for source in sources if len(board.roles.supplied) <= len(sources) else sources[:1]:
        sentences += [*conclusions.biases(board, source), *_efficiency(board, source)]
        sentences += [*_events(board, source), *_variables(board, source)]
        sentences += [*_lesser(board, source), *conclusions.bands(board, source)]
    return [*sentences, *_confidence_set(board), *_revisions(revisions)]


def _crowd(board: Board) -> Iterator[str]:
    for test, fault in (("bias", "biased"), ("efficiency", "inefficient")):
        rows = board.results(test).dropna(subset="p_value")
        rows = rows[rows["source"].isin(board.roles.supplied)]
        if len(rows):
            yield (
                f"Of {len(rows):,} tests of one source at one horizon, "
                f"{len(significant(rows)) / len(rows):.0%} found it {fault}; chance would give 5%."
            )


def _beaten(board: Board, source: str) -> Iterator[str]:
    """The best of several rivals may still lose to a naive forecast."""
    if board.roles.benchmark in board.roles.added:
        return
    rows = significant(board.results("diebold_mariano"), "p_adjusted")
    loser = rows["source"].where(rows["estimate"] > 0, rows["benchmark"])
    winner = rows["benchmark"].where(rows["estimate"] > 0, rows["source"])
    naive = winner[(loser == source) & winner.isin(board.roles.added)]
    for name in naive.mode()[:1]:
        yield (
            f"Even {source} was significantly less accurate than the naive benchmark {name} "
            f"{board.at(rows.loc[naive.index[naive == name]])}."
        )


def _efficiency(board: Board, source: str) -> Iterator[str]:
    rows = board.results("efficiency", source)
    found, tested = significant(rows), rows.dropna(subset="p_value")
    if tested.empty:
        return
    shown = found.nsmallest(1, "p_value") if len(found) else fullest(tested)
    slope, low, high = shown[["estimate", "low", "high"]].iloc[0]
    verdict = "showed no significant inefficiency"
    if len(found):
        verdict = f"was inefficient {board.at(found)}{strength(found)}"
    habit = ": it overreacted" if high < 1 else ": it underreacted" if low > 1 else ""
    if not habit and len(significant(board.results("bias", source)).merge(shown[LABELS])):
        habit = ", so the fault is its bias"
    yield (
        f"{source} {verdict}. The slope of outturns on its forecasts {board.at(shown)} was "
        f"{slope:.2f} ({low:.2f} to {high:.2f}), where 1 is ideal{habit if len(found) else ''}."
    )


def _variables(board: Board, source: str) -> Iterator[str]:
    for variable, rows in board.results("blanchard_leigh", source).groupby("benchmark"):
        found, shown = significant(rows), fullest(rows)
        if len(found):
            slopes = joined(map(figure, found["estimate"]))
            yield (
                f"The errors of {source} could have been foreseen from {variable} "
                f"{board.at(found)}: slope {slopes}{strength(found)}."
            )
        else:
            yield f"The errors of {source} {board.at(shown)}: {shown['verdict'].iloc[0]}."


def _lesser(board: Board, source: str) -> Iterator[str]:
    found = significant(board.results("nordhaus", source), "p_adjusted")
    if len(found):
        habit = "took in news too slowly" if found["estimate"].mean() > 0 else "overreacted to news"
        yield (
            f"The revisions of {source} could be predicted from earlier ones {board.at(found)}: "
            f"it {habit}."
        )
    found = significant(board.results("giacomini_rossi", source), "p_adjusted")
    steady = significant(board.results("diebold_mariano", source))
    if len(found) and board.roles.benchmark not in set(steady["benchmark"]):
        yield (
            f"For part of the sample, {source} and {board.roles.benchmark} did differ in accuracy "
            f"{board.at(found)}."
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
    rows = rows[rows["source"].isin(board.roles.supplied)]
    places = {source: board.at(one) for source, one in rows.groupby("source")}
    if places:
        excluded = "; ".join(f"{source} {where}" for source, where in list(places.items())[:4])
        rest = f"; and {len(places) - 4} more" if len(places) > 4 else ""
        yield f"Ruled out as the best, at 95% confidence: {excluded}{rest}."


def _revisions(revisions: pd.DataFrame) -> Iterator[str]:
    for size in revisions.loc[revisions["release"] == "latest", "mean_absolute"]:
        yield (
            f"The outturns are uncertain too: first releases have since been revised by "
            f"{figure(size)} on average, up or down."
        )

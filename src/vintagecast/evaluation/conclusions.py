"""The scoreboard's verdicts, as sentences."""

from collections.abc import Iterator
from math import sqrt
from typing import Any

import pandas as pd

from vintagecast.evaluation.board import Board
from vintagecast.evaluation.cells import ALL, OWN
from vintagecast.evaluation.wording import counted, figure, joined
from vintagecast.stats.result import LEVEL

_MOST_SOURCES = 3


def comparative(board: Board) -> list[str]:
    """Who was most accurate, whether significantly, and whether a few periods decide it."""
    if board.headline.empty:
        return ["No forecast has an outturn yet, so none could be scored."]
    sentences = [_ranking(board), *_without_dominant(board)]
    for source in leading_sources(board, board.roles.benchmark):
        sentences += [*_against_benchmark(board, source), *_added_value(board, source)]
    return [*sentences, *list(_nested(board))[:_MOST_SOURCES]]


def leading_sources(board: Board, besides: str | None = None) -> list[str]:
    """The few supplied sources to write about: the most accurate, or else those seen most."""
    rows = board.headline[board.headline["source"].isin(set(board.roles.supplied) - {besides})]
    merit = -rows["n"] if (rows["sample"] == OWN).any() else rows["rmse_ratio"].fillna(1)
    return list(merit.groupby(rows["source"]).mean().nsmallest(_MOST_SOURCES).index)


def significant(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["p_value"] < LEVEL]


def chance_caveat(rows: pd.DataFrame) -> str:
    """A clause for significant rows of which none survives the adjustment for many tests."""
    survives = (rows["p_adjusted"] < LEVEL).any()
    return "" if survives else ", though among so many tests that could be chance"


def biases(board: Board, source: str) -> Iterator[str]:
    rows = board.results("bias", source)
    found, tested = significant(rows), rows.dropna(subset="p_value")
    for word, side in (
        ("high", found[found["estimate"] < 0]),
        ("low", found[found["estimate"] > 0]),
    ):
        if len(side):
            worst = side.loc[[side["estimate"].abs().idxmax()]]
            yield (
                f"{source} was biased {board.at(side)}{chance_caveat(side)}: too {word} by "
                f"{'up to ' * (len(side) > 1)}{figure(abs(worst['estimate'].iloc[0]))} on average."
            )
    if found.empty and len(tested):
        first = tested.iloc[0]
        yield (
            f"{source} showed no significant bias. Its mean error {board.at(tested.iloc[:1])} was "
            f"{figure(first['estimate'])}, and could be anywhere from {figure(first['low'])} to "
            f"{figure(first['high'])}."
        )
    elif tested.empty and len(rows):
        yield f"The bias of {source} has no verdict ({rows['verdict'].iloc[0]})."


def bands(board: Board, source: str) -> Iterator[str]:
    rows = board.results("coverage_90", source)
    if len(rows):
        held = (rows["estimate"] * rows["n"]).sum() / rows["n"].sum()
        narrow = significant(rows).loc[lambda tests: tests["estimate"] < 0.9]
        flaw = f", and were significantly too narrow {board.at(narrow)}" if len(narrow) else ""
        yield f"The 90% bands of {source} held {held:.0%} of outturns{flaw}."


def _ranked(board: Board, accuracy: pd.DataFrame) -> pd.DataFrame:
    """In each cell, the ex ante sources that cover its whole sample, most accurate first."""
    slot = accuracy.groupby(["round", board.scoring.by], sort=False)
    rows = accuracy.assign(slot=slot.ngroup())[accuracy["n"] == slot["n"].transform("max")]
    ex_ante = rows[~rows["source"].isin(board.roles.conditional)]
    return (ex_ante if len(ex_ante) else rows).sort_values(["slot", "rmse"])


def _first_cell(ranked: pd.DataFrame) -> pd.DataFrame:
    """The nearest cell among those with the most sources and a full-sized sample."""
    sizes = ranked.groupby("slot")["n"].agg(["size", "max"])
    sizes = sizes[sizes["max"] >= sizes["max"].max() / 2]
    return ranked[ranked["slot"] == sizes["size"].idxmax()]


def _scores(board: Board, rows: pd.DataFrame) -> str:
    power = 2 if board.pairs.is_event else 1
    return joined(f"{row.source} {figure(row.rmse**power)}" for row in rows.itertuples())


def _ranking(board: Board) -> str:
    if (board.headline["sample"] == OWN).any():
        return _without_common_sample(board)
    ranked = _ranked(board, board.headline)
    first = _first_cell(ranked)
    score = "Brier score" if board.pairs.is_event else "RMSE"
    sample = counted(first["n"].iloc[0], "forecast")
    figures = f"{score} {board.at(first)}, over {sample}: {_scores(board, first)}."
    contested = ranked[ranked.duplicated("slot", keep=False)].drop_duplicates("slot")
    if contested.empty:
        return figures
    winners = contested.groupby("source", sort=False)
    if len(winners) == 1:
        winner = contested["source"].iloc[0]
        return f"{winner} had the smallest errors {board.at(contested)}. {figures}"
    wins = "; ".join(f"{name} {board.at(rows)}" for name, rows in list(winners)[:4])
    return f"The smallest errors were those of {wins}. {figures}"


def _without_common_sample(board: Board) -> str:
    roles = board.roles
    others = board.headline[board.headline["source"].isin(set(roles.supplied) - {roles.benchmark})]
    ratios = others.groupby("source")["rmse_ratio"].mean().dropna()
    sentence = f"The {len(roles.supplied)} sources have no target in common, so cannot be ranked."
    if ratios.empty:
        return sentence
    return (
        f"{sentence} Of the {len(ratios)} that overlap with {roles.benchmark}, "
        f"{(ratios < 1).sum()} had the lower RMSE there, on average over horizons."
    )


def _without_dominant(board: Board) -> Iterator[str]:
    if board.dominant is None:
        return
    rest = board.accuracy.loc[
        lambda t: (t["sample"] == board.dominant.sample) & (t["group"] == ALL)
    ]
    several = len(board.dominant.periods) > 1
    sentence = (
        f"{board.dominant.names} alone {'make' if several else 'makes'} up "
        f"{board.dominant.share:.0%} of the squared error."
    )
    if rest.empty:
        yield sentence
        return
    before, after = _ranked(board, board.headline), _ranked(board, rest)
    slot, first = ["round", board.scoring.by], _first_cell(after)
    sentence += (
        f" Without {'them' if several else 'it'}, the RMSE {board.at(first)} is: "
        f"{_scores(board, first)}."
    )
    leaders = after.drop_duplicates(slot).merge(
        before.drop_duplicates(slot)[[*slot, "source"]], on=slot
    )
    changed = leaders[leaders["source_x"] != leaders["source_y"]]
    yield sentence + (f" The leader changes {board.at(changed)}." if len(changed) else "")


def _against_benchmark(board: Board, source: str) -> Iterator[str]:
    benchmark, slot = board.roles.benchmark, ["round", board.scoring.by]
    if {(source, benchmark), (benchmark, source)} & set(board.roles.nested):
        return
    rows = _between(board, "diebold_mariano", source)
    scores = board.headline.loc[board.headline["source"] == source]
    rows = rows.merge(scores[[*slot, "benchmark_rmse", "rmse_ratio"]], on=slot)
    found, tested = significant(rows), rows.dropna(subset="p_value")
    for word, side in (
        ("more", found[found["estimate"] < 0]),
        ("less", found[found["estimate"] > 0]),
    ):
        if len(side):
            gaps = dict.fromkeys(
                f"{gap:.0%}" for gap in (side["rmse_ratio"] - 1).abs().agg(["min", "max"])
            )
            yield (
                f"{source} was significantly {word} accurate than {benchmark} {board.at(side)} "
                f"(RMSE {' to '.join(gaps)} {'lower' if word == 'more' else 'higher'})"
                f"{chance_caveat(side)}."
            )
    if found.empty and len(tested):
        yield (
            f"{source} and {benchmark} did not differ significantly in accuracy. "
            f"The RMSE of {source} {board.at(tested.iloc[:1])} was {_ratio(tested.iloc[0])}."
        )
    elif tested.empty and len(rows):
        yield f"{source} against {benchmark} has no verdict ({rows['verdict'].iloc[0]})."


def _ratio(row: Any) -> str:
    low, high = (sqrt(max(1 + row[end] / row["benchmark_rmse"] ** 2, 0)) for end in ("low", "high"))
    return (
        f"{row['rmse_ratio']:.2f} times that of {row['benchmark']}, and the data allow anything "
        f"from {low:.2f} to {high:.2f}"
    )


def _added_value(board: Board, source: str) -> Iterator[str]:
    rows = _between(board, "encompassing", source).dropna(subset="p_value")
    if rows.empty or board.roles.benchmark in board.roles.added:
        return
    found, benchmark = significant(rows), board.roles.benchmark
    if len(found):
        yield f"{source} adds information to {benchmark} {board.at(found)}{chance_caveat(found)}."


def _nested(board: Board) -> Iterator[str]:
    for (big, small), rows in board.results("clark_west").groupby(["source", "benchmark"]):
        found, tested = significant(rows), rows.dropna(subset="p_value")
        if len(found):
            yield (
                f"What {big} adds to {small} has predictive content {board.at(found)} "
                f"(Clark-West){chance_caveat(found)}."
            )
        elif len(tested):
            first = tested.iloc[0]
            yield (
                f"{big} did not significantly improve on {small}, which it nests (Clark-West p = "
                f"{first['p_value']:.2f} {board.at(tested.iloc[:1])}; the gain in MSE could be "
                f"from {figure(first['low'])} to {figure(first['high'])})."
            )


def _between(board: Board, test: str, source: str) -> pd.DataFrame:
    rows = board.results(test, source)
    return rows[rows["benchmark"] == board.roles.benchmark]

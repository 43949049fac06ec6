"""A scoreboard's sentences on who had the smallest errors, and on what that rests."""

from collections import defaultdict
from collections.abc import Iterator

from vintagecast.evaluation.ranking import CellRanking, Standing, best_overall
from vintagecast.evaluation.scoreboard import Scoreboard
from vintagecast.io.countries import country_name
from vintagecast.report.verdicts import FEWEST_CITED
from vintagecast.report.wording import ahead, at, called, counted, figures, joined, score_name

_MOST_WINNERS = 4
_FEW_GAPS = 0.05


def ranking(board: Scoreboard) -> str:
    cells = board.ranking
    if board.lacks_common_sample or not cells:
        return _without_common_sample(board)
    first = _first_cell(cells)
    if max(cell.n for cell in cells) < FEWEST_CITED:
        return (
            "The record is too short to judge: no horizon has more than "
            f"{counted(max(cell.n for cell in cells), 'outturn')}."
        )
    scores = f"The {score_name(board)} {ahead(board, first)} {_scores(board, first)}."
    if (best := best_overall(cells)) is None:
        return scores
    wins = defaultdict(list)
    for cell in (cell for cell in cells if cell.winner):
        wins[cell.winner].append(cell)
    ranked = {one.source for cell in cells for one in cell.standings}
    unranked = board.roles.added and not ranked & set(board.roles.added)
    text = f"{_subject(board, best)} had the smallest errors"
    text += " among the forecasters" * bool(unranked)
    if list(wins) == [best]:
        where = "at every horizon" if len(wins[best]) == len(cells) > 1 else at(board, wins[best])
        return f"{text} {where}. {scores}"
    others = [f"{called(board, n)} {at(board, won)}" for n, won in wins.items() if n and n != best]
    return (
        f"{text} over all horizons together, but was beaten by "
        f"{'; and by '.join(others[:_MOST_WINNERS])}. {scores}"
    )


def outliers(board: Scoreboard) -> Iterator[str]:
    if found := board.outliers:
        names = joined(sorted(map(country_name, found.entities)))
        share = "over 99%" if found.share > 0.99 else f"{found.share:.0%}"
        yield (
            f"The worst {found.worst:,} of {counted(found.n, 'forecast')}, above all those for "
            f"{names}, make up {share} of the squared error. "
            "Averages such as the RMSE describe only them, so these conclusions use medians and "
            "counts. --clip or --max-error would let averages describe the rest."
        )


def gaps(board: Scoreboard) -> Iterator[str]:
    """A common sample is no remedy where a winner left out the targets that it got wrong."""
    if board.lacks_common_sample or all(cell.common.all() for cell in board.cells):
        return
    winners = dict.fromkeys(cell.winner for cell in board.ranking)
    for source in [name for name in board.roles.supplied if name in winners][:_MOST_WINNERS]:
        missing, held = board.gaps(source)
        if missing > _FEW_GAPS * held:
            yield (
                f"The record of {source} has gaps: {counted(missing, 'target')} that others "
                "forecast. If those would have been its worst, its lead is overstated."
            )


def without_dominant(board: Scoreboard) -> Iterator[str]:
    if (dominant := board.dominant) is None:
        return
    make, them = ("make", "them") if len(dominant.periods) > 1 else ("makes", "it")
    sentences = [
        f"{dominant.names} alone {make} up {dominant.share:.0%} of the squared error of "
        f"{called(board, dominant.source)}."
    ]
    calm = {(one.round, one.lead): one for one in board.ranking_in(dominant.sample)}
    pairs = [(one, calm[key]) for one in board.ranking if (key := (one.round, one.lead)) in calm]
    if pairs and not board.lacks_common_sample:
        quoted = _first_cell([whole for whole, _ in pairs])
        first = calm[quoted.round, quoted.lead]
        score = f"{score_name(board)} {ahead(board, first)}"
        sentences.append(f"Without {them}, the {score} {_scores(board, first)}.")
        leaders = defaultdict(list)
        for whole, part in pairs:
            if whole.winner and part.winner and whole.winner != part.winner:
                leaders[part.winner].append(whole)
        if places := [f"{called(board, name)} {at(board, won)}" for name, won in leaders.items()]:
            sentences.append(f"The lead then passes to {'; and to '.join(places[:_MOST_WINNERS])}.")
    yield " ".join(sentences)


def _subject(board: Scoreboard, source: str) -> str:
    name = called(board, source)
    return name if name == source else name.capitalize()


def _first_cell(cells: list[CellRanking]) -> CellRanking:
    """The nearest cell among those with the most sources."""
    return max(cells, key=lambda cell: len(cell.standings))


def _scores(board: Scoreboard, cell: CellRanking) -> str:
    """`was 1.2 for a and 1.4 for b, over 30 forecasts`, and the best rival on a shorter sample."""

    def named(one: Standing) -> str:
        return called(board, one.source) + " (explosive at times)" * one.explosive

    whole = [one for one in cell.standings if one.n == cell.n]
    scores = zip(figures(*(one.score for one in whole)), map(named, whole), strict=True)
    text = f"was {joined(map(' for '.join, scores))}, over {counted(cell.n, 'forecast')}"
    rivals = (one for one in cell.standings if one.source in board.roles.added)
    rival = next(rivals, None)
    if rival is None or rival in whole:
        return text
    theirs, own = figures(rival.score, rival.reference_score)
    return (
        f"{text}. On {rival.n:,} of them it was {own} for {cell.reference} and {theirs} for "
        f"{named(rival)}"
    )


def _without_common_sample(board: Scoreboard) -> str:
    roles = board.roles
    others = board.headline[board.headline["source"].isin(set(roles.supplied) - {roles.benchmark})]
    ratios = others.groupby("source")["rmse_ratio"].mean().dropna()
    sentence = f"The {len(roles.supplied)} sources share too few targets to be ranked."
    if ratios.empty:
        return sentence
    return (
        f"{sentence} Of the {len(ratios)} that overlap with {roles.benchmark}, "
        f"{(ratios < 1).sum()} had smaller errors than it there, on average over horizons."
    )

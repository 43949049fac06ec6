"""The frames behind a scoreboard's tables and charts."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import compress, product
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from vintagecast.data.calendar import Calendar
from vintagecast.data.forecasts import spelled
from vintagecast.evaluation import accuracy
from vintagecast.evaluation.claims import Question
from vintagecast.evaluation.error_sign import signed
from vintagecast.evaluation.pairing import LeftOut
from vintagecast.evaluation.rounds import round_order
from vintagecast.evaluation.samples import ALL, FULL, Cell, Record, Rows
from vintagecast.evaluation.scoreboard import Scoreboard, joined_tables
from vintagecast.evaluation.settings import OUTTURN
from vintagecast.report.verdicts import verdict

_MOST_LINES = 8
_MOST_RIVALS = 3
#: A calibration curve needs two bins of ten forecasts.
_TWO_BINS = 20
_MOST_ENTITIES = 12
_MOST_POINTS = 20_000
_LONGEST_LINE = 1_000
_TARGET = ["series", "entity", "period", "frequency"]
#: Several charts draw the same rows, which take a while to choose from a large panel.
_CHARTED: WeakKeyDictionary[Scoreboard, pd.DataFrame] = WeakKeyDictionary()


def stacked(
    boards: Sequence[Scoreboard], frame: Callable[[Scoreboard], pd.DataFrame]
) -> pd.DataFrame:
    """One of the frames below, for several series."""
    return joined_tables([frame(board) for board in boards])


def scores(board: Scoreboard) -> pd.DataFrame:
    """Accuracy beside the verdict against the benchmark: Clark-West's where the two nest."""
    if board.accuracy.empty:
        return board.accuracy.assign(ratio=np.nan, p_value=np.nan, verdict="")
    benchmark, said = board.roles.benchmark, {}
    for claim in board.claims.all:  # A nested pair's claim comes after that on its accuracy.
        turned, nested = claim.source == benchmark, claim.question is Question.NESTED
        if (nested or claim.question is Question.ACCURACY) and (turned or claim.rival == benchmark):
            text = verdict(claim.turned() if turned and not nested else claim, board)
            if nested:
                text = f"Clark-West: {'the benchmark ' * (turned and claim.is_significant)}{text}"
            source = claim.rival if turned else claim.source
            said[source, claim.group, claim.sample, claim.round, claim.lead] = claim.p_value, text
    table = signed(board.accuracy, board.scoring.sign)
    keys = zip(
        *(table[n] for n in ("source", "group", "sample", "round", board.scoring.by)), strict=True
    )
    p_values, words = zip(
        *(said.get(key, (np.nan, "benchmark" * (key[0] == benchmark))) for key in keys), strict=True
    )
    return table.assign(ratio=table["rmse_ratio"] ** board.power, p_value=p_values, verdict=words)


def charted_scores(board: Scoreboard) -> pd.DataFrame:
    rows = board.accuracy[board.accuracy["source"].isin(_charted_sources(board))]
    return signed(rows, board.scoring.sign)


def verdicts(board: Scoreboard) -> pd.DataFrame:
    """The claims about the sources shown, each with its verdict in words."""
    shown, claims = set(_supplied(board)), board.claims.all
    kept = [one.source in shown or one.question is Question.BEST for one in claims]
    words = [verdict(one, board, interval=True) for one in compress(claims, kept)]
    firm = np.array([one.is_firm for one in compress(claims, kept)], dtype=bool)
    return board.verdicts.loc[kept].assign(verdict=words, firm=firm)


def tracks(board: Scoreboard) -> pd.DataFrame:
    """Forecasts, by round. A source with no rounds of its own stands in every round."""
    by = board.scoring.by
    rows = _charted_rows(board).assign(thin=lambda own: own[by].isin(_thin_leads(board)))
    rows = rows.sort_values(["thin", by, "entity", "period"], kind="stable")
    rounds = sorted(set(rows["round"].unique()) - {""}, key=round_order) or [""]
    rows = joined_tables([rows[rows["round"].isin([one, ""])].assign(round=one) for one in rounds])
    return spelled(in_samples(rows[[*_TARGET, "source", "round", by, "value"]], board))


def outturns(board: Scoreboard) -> pd.DataFrame:
    """What the `tracks` aimed at."""
    rows = _charted_rows(board).dropna(subset="actual").drop_duplicates(["entity", "period"])
    return spelled(in_samples(rows.sort_values(["entity", "period"])[[*_TARGET, "actual"]], board))


def paths(board: Scoreboard) -> pd.DataFrame:
    """Each origin's forecasts."""
    rows = _charted_rows(board)
    rows = rows.loc[rows["source"].isin(_supplied(board)), [*_TARGET, "source", "origin", "value"]]
    return spelled(in_samples(rows, board))


def in_samples(rows: pd.DataFrame, board: Scoreboard) -> pd.DataFrame:
    """Each row under the full `sample`, and again under every other that holds its period."""
    periods: dict[str, set[object]] = defaultdict(set)
    is_spelled = rows["period"].dtype.kind == "O"
    for cell in board.cells:
        if cell.labels["group"] == ALL and cell.labels["sample"] != FULL:
            held = np.unique(cell.period)
            labels = board.pairs.frequency.labels(held) if is_spelled else held
            periods[cell.labels["sample"]].update(labels)
    parts = [rows[rows["period"].isin(own)].assign(sample=name) for name, own in periods.items()]
    return joined_tables([rows.assign(sample=FULL), *parts])


def uncharted_entities(board: Scoreboard) -> int:
    return board.pairs.table["entity"].nunique() - _charted_rows(board)["entity"].nunique()


def errors(board: Scoreboard) -> pd.DataFrame:
    return signed(_own_lines(board, accuracy.errors_by_period), board.scoring.sign)


def calibration(board: Scoreboard) -> pd.DataFrame:
    if board.pairs.share_of == OUTTURN:
        return pd.DataFrame()
    if board.pairs.is_event:
        return _own_lines(board, accuracy.reliability)
    return _own_lines(
        board, lambda rows: accuracy.calibration(rows) if len(rows) >= _TWO_BINS else {}
    )


def pit(board: Scoreboard) -> pd.DataFrame:
    return _own_lines(board, accuracy.pit_distribution)


def relative_losses(board: Scoreboard) -> pd.DataFrame:
    """Each source against the benchmark through time."""
    contests = _contests(board, list(filter(None, [board.roles.benchmark])))
    return _frame(board, [(line, accuracy.relative_loss(*rows)) for line, rows in contests])


def years(board: Scoreboard) -> pd.DataFrame:
    """Each source's `gain` in the headline score, by year, on the benchmark and on each `rival`."""
    roles, frequency = board.roles, board.pairs.frequency
    yearly = frequency if frequency.per_year == 1 else Calendar.ANNUAL
    plain = [name for name in roles.sources if name == "ar"]
    rivals = list(dict.fromkeys(filter(None, [roles.benchmark, *roles.rivals, *plain])))
    lines = []
    for line, (rows, base) in _contests(board, rivals[:_MOST_RIVALS]):
        periods = rows["period"]
        of = periods if yearly is frequency else yearly.period_of(frequency.first_day(periods))
        lines.append((line, accuracy.yearly_losses(rows, base, of)))
    if (table := _frame(board, lines, yearly)).empty:
        return table
    power = board.power / 2
    return table.assign(gain=table["rival_mse"] ** power - table["mse"] ** power)


def _contests(board: Scoreboard, rivals: list[str]) -> Iterator[tuple[Record, list[Rows]]]:
    """Each line's labels, and the rows of its source and rival for the same targets."""
    roles = board.roles
    sources = [name for name in _supplied(board) if name != roles.benchmark]
    sources.sort(key=lambda name: (name in roles.rivals, name in rivals))
    for cell in board.cells:
        shared = cell.comparable()
        for source, rival in product(sources, rivals):
            if source != rival and source in cell.rows and rival in cell.rows:
                rows = shared.shared(source, rival)
                if len(rows[0]):
                    yield _labels(board, cell, source) | {"rival": rival}, rows


def _own_lines(board: Scoreboard, points: Callable[[Rows], Record]) -> pd.DataFrame:
    sources = _supplied(board)
    lines = [
        (_labels(board, cell, source), points(cell.own(source)))
        for cell in board.cells
        for source in sources
        if source in cell.rows
    ]
    return _frame(board, lines)


def _labels(board: Scoreboard, cell: Cell, source: str) -> Record:
    by = board.scoring.by
    return cell.labels | {"source": source, by: cell.own(source).leads[by]}


def _frame(
    board: Scoreboard, lines: list[tuple[Record, Record]], frequency: Calendar | None = None
) -> pd.DataFrame:
    """The lines' labels and points in one frame, thinned where a line is very long."""
    labels, sizes, parts, thin = [], [], [], _thin_leads(board)
    for line, points in sorted(lines, key=lambda one: one[0][board.scoring.by] in thin):
        if points:
            size = len(next(iter(points.values())))
            step = size // _LONGEST_LINE + 1
            labels.append(line)
            sizes.append(len(range(0, size, step)))
            parts.append({name: np.asarray(column)[::step] for name, column in points.items()})
    if not parts:
        return pd.DataFrame()
    columns: Record = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    rows = pd.DataFrame(labels).take(np.repeat(np.arange(len(sizes)), sizes)).reset_index(drop=True)
    return spelled(rows.assign(**columns, frequency=(frequency or board.pairs.frequency).value))


def _thin_leads(board: Scoreboard) -> set[int]:
    """The horizons with few forecasts, which come last so that no page opens on one."""
    counts = board.headline.groupby(board.scoring.by)["n"].max()
    return set(counts.index[2 * counts < counts.max()])


def _charted_sources(board: Scoreboard) -> list[str]:
    """As many sources as a chart can hold, the most important first."""
    roles = board.roles
    if len(roles.sources) <= _MOST_LINES:
        return roles.sources
    ordered = [*board.leading(), roles.benchmark, *roles.sources]
    return list(dict.fromkeys(filter(None, ordered)))[:_MOST_LINES]


def _charted_rows(board: Scoreboard) -> pd.DataFrame:
    if board not in _CHARTED:
        _CHARTED[board] = _fitting_rows(board)
    return _CHARTED[board]


def _fitting_rows(board: Scoreboard) -> pd.DataFrame:
    """The forecasts to draw: of a large panel, the entities with the most."""
    table = board.pairs.table.assign(series=board.name)
    drawn = table["source"].isin(_charted_sources(board)) & (
        table["left_out"] != LeftOut.SUPERSEDED
    )
    sizes = table[["entity", "actual"]][drawn].groupby("entity")["actual"].agg(["count", "size"])
    sizes = sizes.sort_values("count", ascending=False, kind="stable")
    fitting = max(int((sizes["size"].cumsum() <= _MOST_POINTS).sum()), 1)
    rows = table[drawn & table["entity"].isin(sizes.index[: min(fitting, _MOST_ENTITIES)])]
    return rows.nlargest(_MOST_POINTS, "period").sort_index() if len(rows) > _MOST_POINTS else rows


def _supplied(board: Scoreboard) -> list[str]:
    return [source for source in _charted_sources(board) if source in board.roles.supplied]

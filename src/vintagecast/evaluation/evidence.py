"""The frames behind an evaluation's charts."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from vintagecast import stats
from vintagecast.core.forecasts import spelled
from vintagecast.evaluation.board import Board
from vintagecast.evaluation.cells import Cell, Rows
from vintagecast.evaluation.scores import quantiles_of, with_quantiles
from vintagecast.evaluation.verdicts import overlapping
from vintagecast.evaluation.views import charted_rows, charted_sources
from vintagecast.stats.fluctuation import window_length

_MOST_POINTS = 1_000


def evidence(board: Board) -> dict[str, pd.DataFrame]:
    charted = charted_sources(board)
    cells = [cell for cell in board.cells if cell.is_headline]
    supplied = [source for source in board.roles.supplied if source in charted]
    own = [(cell, s, cell.own(s)) for cell in cells for s in supplied if s in cell.rows]
    frames = {
        "error_paths": [_labelled(board, c, s, _error_path(rows)) for c, s, rows in own],
        "calibration": [_labelled(board, c, s, _calibration(board, rows)) for c, s, rows in own],
        "pit": [_labelled(board, c, s, _quantile_hits(rows)) for c, s, rows in own],
        "races": [race for cell in cells for race in _races(board, cell.comparable(), supplied)],
    }
    views = {name: _joined(parts) for name, parts in frames.items()}
    tests = board.tests[
        board.tests["source"].isin(supplied) | board.tests["test"].eq("model_confidence_set")
    ]
    return views | {"hedgehog": _hedgehog(board, supplied), "tests": tests}


def _labelled(board: Board, cell: Cell, source: str, frame: pd.DataFrame) -> pd.DataFrame:
    lead = cell.own(source).leads[board.scoring.by]
    labels = {"source": source, "round": cell.labels["round"], board.scoring.by: lead}
    thinned = frame.iloc[:: len(frame) // _MOST_POINTS + 1]
    return thinned.assign(
        series=board.pairs.series, frequency=board.pairs.frequency.value, **labels
    )


def _joined(parts: list[pd.DataFrame]) -> pd.DataFrame:
    parts = [part for part in parts if len(part)]
    return spelled(pd.concat(parts, ignore_index=True)) if parts else pd.DataFrame()


def _by_period(rows: Rows, **values: np.ndarray) -> pd.DataFrame:
    """Means over the entities of a panel."""
    period, index, counts = np.unique(rows["period"], return_inverse=True, return_counts=True)
    means = {name: np.bincount(index, column) / counts for name, column in values.items()}
    return pd.DataFrame({"period": period, **means})


def _error_path(rows: Rows) -> pd.DataFrame:
    return _by_period(rows, error=rows["actual"] - rows["value"])


def _calibration(board: Board, rows: Rows) -> pd.DataFrame:
    """The mean outturn for forecasts of each size."""
    if board.pairs.is_event:
        n, value, actual = stats.reliability(rows["actual"], rows["value"], bins=5)
        return pd.DataFrame({"n": n, "value": value, "actual": actual})
    bins = np.array_split(np.argsort(rows["value"], kind="stable"), np.clip(len(rows) // 10, 1, 10))
    means = {name: [rows[name][one].mean() for one in bins] for name in ("value", "actual")}
    return pd.DataFrame({"n": list(map(len, bins)), **means})


def _quantile_hits(all_rows: Rows) -> pd.DataFrame:
    """The distribution of the PIT: the share of outturns at or below each quantile."""
    rows, levels = with_quantiles(all_rows)
    if not len(rows):
        return pd.DataFrame()
    actual, quantiles, at = quantiles_of(rows, levels)
    return pd.DataFrame({"level": at, "share": (actual[:, None] <= quantiles).mean(axis=0)})


def _races(board: Board, cell: Cell, sources: list[str]) -> Iterator[pd.DataFrame]:
    """Each source against the benchmark through time."""
    for source, benchmark, rows, base in overlapping(cell, board.roles):
        if source in sources and benchmark == board.roles.benchmark:
            own, rival = ((one["actual"] - one["value"]) ** 2 for one in (rows, base))
            losses = _by_period(rows, own=own, rival=rival)
            rolling = losses.rolling(window_length(len(losses))).sum()
            race = losses[["period"]].assign(
                gain=(losses["rival"] - losses["own"]).cumsum(),
                ratio=np.sqrt(rolling["own"] / rolling["rival"].where(rolling["rival"] > 0)),
            )
            yield _labelled(board, cell, source, race)


def _hedgehog(board: Board, sources: list[str]) -> pd.DataFrame:
    """Each origin's path."""
    rows = charted_rows(board)
    rows = rows[rows["source"].isin(sources)]
    return spelled(rows[["series", "source", "entity", "origin", "period", "value", "frequency"]])

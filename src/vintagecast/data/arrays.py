"""Array types, and the array helpers that every layer needs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.signedinteger[Any]]
Bools = NDArray[np.bool_]


def lagged(values: Floats, by: int) -> Floats:
    """Values moved `by` places later along the last axis (earlier if negative), NaN-padded."""
    moved = np.full(values.shape, np.nan)
    kept = values.shape[-1] - abs(by)
    if kept > 0 and by >= 0:
        moved[..., by:] = values[..., :kept]
    elif kept > 0:
        moved[..., :kept] = values[..., -by:]
    return moved


def stacked(rows: Sequence[Floats], width: int) -> Floats:
    """The last `width` values of each row, with NaN before its first."""
    table = np.full((len(rows), width), np.nan)
    for padded, row in zip(table, rows, strict=True):
        padded[max(width - len(row), 0) :] = row[-width:]
    return table

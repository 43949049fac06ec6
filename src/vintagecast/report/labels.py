"""Column names and numbers as a reader should see them."""

import math
from typing import Any

import numpy as np
import pandas as pd

_HEADINGS = {
    "n": "n",
    "mae": "MAE",
    "rmse": "RMSE",
    "mse": "MSE",
    "mape": "MAPE",
    "crps": "CRPS",
    "auroc": "AUROC",
    "p_value": "p-value",
    "entity": "Country or entity",
    "actual": "Outturn",
}
_MOST_DECIMALS = 8


def heading(column: str) -> str:
    words = str(column).replace("_", " ")
    return _HEADINGS.get(column, words[:1].upper() + words[1:])


def text_of(value: Any) -> str:
    """A key or label as text: `2.0` is `2`, and a missing value is empty."""
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else f"{value:.10g}"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    return "" if value is None or value is pd.NA else str(value)


def is_number_column(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def cells(column: pd.Series, decimals: int | None = None) -> list[str]:
    """A column as text, its numbers all rounded alike: about three figures for a typical one."""
    if column.dtype.kind != "f":
        return [text_of(value) for value in column.tolist()]
    values = column.to_numpy(dtype=float, na_value=np.nan)
    if decimals is None and str(column.name).startswith(("p_value", "p_adj", "adjusted_p")):
        return ["" if p != p else "<0.001" if p < 0.001 else f"{p:.3f}" for p in values.tolist()]
    places = decimals_for(values) if decimals is None else decimals
    style = "z.2e" if places > _MOST_DECIMALS else f"z,.{places}f"
    return ["" if value != value else format(value, style) for value in values.tolist()]


def decimals_for(values: np.ndarray) -> int:
    sizes = np.abs(values[np.isfinite(values)])
    if (sizes == np.round(sizes)).all():
        return 0
    typical = max(np.median(sizes), sizes.max() / 100)
    return 1 if typical >= 100 else 2 if typical >= 0.3 else 2 - math.floor(math.log10(typical))

"""Forecasts as one validated long table, whoever made them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from vintagecast.data.arrays import Ints
from vintagecast.data.calendar import Calendar, iso
from vintagecast.data.histograms import HISTOGRAM, from_bins
from vintagecast.data.quantiles import quantile_columns
from vintagecast.errors import InputError

#: The `unit` of a probability (0 to 1) that the series falls on the period before.
FALL = "fall"
#: The `unit` of a probability (0 to 1) that a 0/1 series equals 1.
PROBABILITY = "probability"

#: The source that holds a desk's judgement.
JUDGED = "judged"

KEY = ["source", "series", "entity", "unit", "origin", "period"]
#: The columns that every command's forecasts.csv starts with.
RESULT_COLUMNS = [
    *("source", "series", "entity", "origin", "period"),
    *("horizon", "steps", "value", "actual"),
]
_TYPES = {
    **dict.fromkeys(["source", "series", "entity", "unit"], "str"),
    **dict.fromkeys(["origin", "period"], "int64"),
    **dict.fromkeys(["frequency", "round"], "str"),
    **{"steps": "float64", "conditional": "bool", "value": "float64"},
}
_EMPTY = pd.DataFrame({name: pd.Series(dtype=kind) for name, kind in _TYPES.items()})
_DEFAULTS: dict[str, Any] = {
    "source": "forecast",
    "series": "",
    "entity": "",
    "unit": "",
    "round": "",
    "steps": np.nan,
    "conditional": False,
}


@dataclass(frozen=True, eq=False)
class Forecasts:
    """Rows sorted by `KEY`, each key once. Build one with `of`.

    | Column | Holds |
    |---|---|
    | source, series, entity | Text; series and entity may be empty |
    | frequency | A `Calendar` value |
    | origin, period | A day and an ordinal, as in `data.calendar` |
    | value | A finite number |
    | unit | A `Transform` value, `FALL` or `PROBABILITY`; empty where the file does not say |
    | round | The publisher's name for the round (`spring`), or empty |
    | steps | Periods past the last observation, NaN where the source does not say |
    | conditional | Whether it used realised or assumed future regressors |
    | q05, q10, ... | Optional quantiles, NaN for rows without |
    | histogram | Optional, as `data.histograms` spells it; empty for rows without |

    Rows may hold periods already past at the origin: the base of a forecast in levels.
    """

    table: pd.DataFrame

    @classmethod
    def of(cls, rows: pd.DataFrame, place: str = "the forecasts") -> "Forecasts":
        """Validate rows that hold at least frequency, origin, period and value."""
        quantiles = list(quantile_columns(rows.columns))
        types = _TYPES | dict.fromkeys(quantiles, "float64")
        missing = rows["value"].isna().to_numpy()
        given = rows[~missing] if missing.any() else rows
        columns = {
            name: given[name].astype(kind).array if name in given else _DEFAULTS[name]
            for name, kind in types.items()
        }
        texts = [HISTOGRAM] if HISTOGRAM in given else []
        columns |= {name: given[name].fillna("").astype("str").array for name in texts}
        table, repeated = _in_key_order(pd.DataFrame(columns, index=range(len(given))))
        if repeated:
            table = table.drop_duplicates([*KEY, "value", *quantiles, *texts], ignore_index=True)
            _refuse(table, table.duplicated(KEY), place, "is given twice, with different values")
        numbers = np.column_stack([table[name] for name in ("value", *quantiles)])
        _refuse(table, np.isinf(numbers).any(axis=1), place, "is infinite")
        crossing = numbers[:, 1:] < np.fmax.accumulate(numbers[:, 1:], axis=1)
        _refuse(table, crossing.any(axis=1), place, "has quantiles that cross")
        return cls(table)

    @classmethod
    def of_bins(cls, bins: pd.DataFrame, place: str = "the forecasts") -> "Forecasts":
        """Histograms, from a row for each bin with its `lower`, `upper` and `probability`.

        An open end is NaN or infinite. Probabilities are fractions or percentages, and a forecast
        that has none is dropped. `value` is the histogram's mean, unless the rows give one.
        """
        bins = bins.assign(**{name: _DEFAULTS[name] for name in KEY if name not in bins})
        rows = from_bins(bins, KEY, lambda one, faulty, fault: _refuse(one, faulty, place, fault))
        return cls.of(rows, place)

    @classmethod
    def join(cls, parts: Iterable["Forecasts"], place: str = "the forecasts") -> "Forecasts":
        given = [part for part in parts if len(part)]
        if len(given) < 2:
            return given[0] if given else cls(_EMPTY.copy(deep=False))
        return cls.of(pd.concat([part.table for part in given], ignore_index=True), place)

    @classmethod
    def stack(cls, groups: Iterable["Forecasts"]) -> "Forecasts":
        """Groups of one series' entities, in their order. Unlike `join`, it copies them once."""
        runs = [
            (source, one.table.iloc[at[0] : at[-1] + 1])
            for one in groups
            for source, at in one.table.groupby("source").indices.items()
        ]
        tables = [table for _, table in sorted(runs, key=lambda run: run[0])]
        return cls(pd.concat(tables or [_EMPTY], ignore_index=True))

    def __len__(self) -> int:
        return len(self.table)

    @property
    def sources(self) -> list[str]:
        return list(self.table["source"].unique())

    def where(self, kept: Any) -> "Forecasts":
        """The rows picked by a boolean mask."""
        return Forecasts(self.table[kept].reset_index(drop=True))

    def horizons(self) -> Ints:
        """The target period minus the origin's period."""
        origin_period = by_frequency(self.table, "origin", Calendar.period_of, np.int64)
        ahead = self.table["period"].to_numpy() - origin_period
        return np.where(self.table["frequency"] == Calendar.WEEKLY.value, ahead // 7, ahead)

    def to_frame(self) -> pd.DataFrame:
        return spelled(self.table.assign(horizon=self.horizons()))


def by_frequency(
    table: pd.DataFrame, column: str, method: Callable[[Calendar, Any], Any], dtype: Any
) -> Any:
    """Apply a `Calendar` method to a column, each row at its own frequency."""
    values = table[column].to_numpy()
    result = np.empty(len(table), dtype=dtype)
    codes, frequencies = pd.factorize(table["frequency"])
    for code, frequency in enumerate(frequencies):
        result[codes == code] = method(Calendar(frequency), values[codes == code])
    return result


def spelled(table: pd.DataFrame) -> pd.DataFrame:
    """A table for users: `period` and `origin` as text, and no `frequency` column."""
    texts = {}
    if "period" in table:
        texts["period"] = by_frequency(table, "period", Calendar.labels, object)
    if "origin" in table:
        days, fiscal = table["origin"].to_numpy(), Calendar.FISCAL
        texts["origin"] = Calendar.DAILY.labels(days)
        if "frequency" in table and (unplaced := table["frequency"] == fiscal.value).any():
            texts["origin"][unplaced] = fiscal.labels(fiscal.period_of(days[unplaced]))
    return table.assign(**texts).drop(columns="frequency", errors="ignore")


def _in_key_order(table: pd.DataFrame) -> tuple[pd.DataFrame, bool]:
    """The sorted table, and whether any key is repeated."""
    keys = np.array([pd.factorize(table[name], sort=True)[0] for name in reversed(KEY)])
    order = np.lexsort(keys)
    repeated = bool((np.diff(keys[:, order]) == 0).all(axis=0).any())
    in_order = bool((np.diff(order) == 1).all())
    return table if in_order else table.take(order).reset_index(drop=True), repeated


def _refuse(table: pd.DataFrame, faulty: Any, place: str, fault: str) -> None:
    if faulty.any():
        row = table[faulty].iloc[0]
        subject = " ".join(filter(None, [row["series"], row["entity"]]))
        period = Calendar(row["frequency"]).label(row["period"])
        raise InputError(
            f"{place}: the forecast by '{row['source']}' for {f'{subject} {period}'.strip()}, "
            f"made on {iso(row['origin'])}, {fault}. Correct or remove it."
        )

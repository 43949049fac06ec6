"""Changing the unit of forecasts, and catching those in the wrong one."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from vintagecast.core.arrays import Floats, Ints
from vintagecast.core.history import History
from vintagecast.core.outturns import Release, outturns
from vintagecast.core.periods import Frequency
from vintagecast.core.quantiles import quantile_columns
from vintagecast.core.transforms import Transform
from vintagecast.errors import InputError
from vintagecast.stats.inputs import hundredfold

Panel = Mapping[str, History]

_PATH = ["source", "entity", "origin"]
_COMPOUNDED = {Transform.GROWTH, Transform.ANNUALISED}
#: A forecast and an outturn whose typical sizes differ by this factor are in different units.
_ANOTHER_SCALE = 25


def converted(rows: pd.DataFrame, panel: Panel, transform: Transform) -> pd.DataFrame:
    """The rows in the unit of `transform`. A forecast stated in it beats one converted to it."""
    units = sorted(map(Transform, rows["unit"].unique()), key=lambda unit: unit is not transform)
    parts = [_converted(rows[rows["unit"] == unit.value], panel, unit, transform) for unit in units]
    joined = pd.concat(parts).assign(unit=transform.value).dropna(subset="value")
    if joined.empty:
        raise InputError(
            f"No forecast in levels could be turned into {transform}: the earlier level is in "
            "neither the forecast nor the data known at its origin. Add it to the forecasts."
        )
    return joined.drop_duplicates([*_PATH, "period"]) if len(parts) > 1 else joined


def by_entity(rows: pd.DataFrame, panel: Panel, look: Callable[[History, Ints], Floats]) -> Floats:
    """`look(history, positions)` for each entity's rows; NaN where the panel lacks the entity."""
    found = np.full(len(rows), np.nan)
    for entity, positions in rows.groupby("entity").indices.items():
        if entity in panel:
            found[positions] = look(panel[entity], positions)
    return found


def transformed_as_of(history: History, transform: Transform, periods: Ints, days: Ints) -> Floats:
    """Each period's transformed value in the vintage of its day."""
    frequency = history.info.frequency
    base = history.values_at(periods - transform.reach(frequency), days)
    return transform.between(history.values_at(periods, days), base, frequency)


def require_same_scale(rows: pd.DataFrame, panel: Panel, transform: Transform) -> None:
    """Refuse percent against fractions, and levels against rates."""
    periods, values = rows["period"].to_numpy(), rows["value"].to_numpy()
    actual = by_entity(
        rows, panel, lambda history, at: outturns(history, transform, Release()).at(periods[at])
    )
    for source, positions in rows.groupby("source").indices.items():
        held = positions[~np.isnan(actual[positions])]
        if len(held) and (advice := _scale_advice(actual[held], values[held], transform)):
            sizes = [np.median(np.abs(one[held])) for one in (values, actual)]
            raise InputError(
                f"The forecasts of {rows['series'].iloc[0]} by '{source}' are typically about "
                f"{sizes[0]:.3g}, but the outturns ({transform.description}) about "
                f"{sizes[1]:.3g}. {advice}"
            )


def _scale_advice(actual: Floats, forecast: Floats, transform: Transform) -> str | None:
    outturn_size, forecast_size = np.abs(actual).mean(), np.median(np.abs(forecast))
    if forecast_size > _ANOTHER_SCALE * outturn_size > 0 and transform is not Transform.LEVEL:
        return "If they are levels, add --forecasts-in levels; otherwise give both in one unit."
    is_level = actual.min() > 0 and np.median(actual) > _ANOTHER_SCALE * np.abs(forecast).mean() > 0
    percent = "If one is in percent and the other in fractions, multiply the fractions by 100."
    if is_level and transform is Transform.LEVEL:
        return f"If they are growth rates, add --transform growth, annualised or yoy. {percent}"
    if hundredfold(actual, forecast) or forecast_size > _ANOTHER_SCALE * outturn_size > 0:
        return f"Give both in one unit. {percent}"
    return None


def _converted(rows: pd.DataFrame, panel: Panel, unit: Transform, to: Transform) -> pd.DataFrame:
    if unit is to or to is Transform.LEVEL:  # The outturns may be rates already.
        return rows
    frequency = Frequency(rows["frequency"].iloc[0])
    quantiles = list(quantile_columns(rows.columns))
    numbers = rows[["value", *quantiles]].to_numpy()
    if {unit, to} == _COMPOUNDED:
        one = np.ones(1)
        numbers = to.between(unit.undo(numbers[..., None], one, frequency)[..., 0], one, frequency)
    elif unit is Transform.LEVEL:
        base, observed = _bases(rows, panel, to.reach(frequency))
        numbers = to.between(numbers, base[:, None], frequency)
        # Quantiles of two uncertain levels do not give the quantiles of the change between them.
        numbers[~observed, 1:] = np.nan
    else:
        raise InputError(
            f"The forecasts by '{rows['source'].iloc[0]}' are in the unit {unit}, which cannot "
            f"be turned into {to}. Use --transform {unit}."
        )
    return rows.assign(**dict(zip(["value", *quantiles], numbers.T, strict=True)))


def _bases(rows: pd.DataFrame, panel: Panel, reach: int) -> tuple[Floats, np.ndarray]:
    """The level `reach` periods before each row, and whether it had been observed.

    It comes from the same origin's path, or else from the data known then. Where a path starts
    from an observed period, the data are put on the path's own base year.
    """
    periods, origins = rows["period"].to_numpy(), rows["origin"].to_numpy()

    def known(back: int) -> Floats:
        return by_entity(rows, panel, lambda h, at: h.values_at(periods[at] - back, origins[at]))

    earlier = rows[[*_PATH, "period"]].assign(period=periods - reach)
    own = earlier.merge(rows[[*_PATH, "period", "value"]], how="left")["value"].to_numpy()
    published, overlap = known(reach), known(0)
    ratios = rows["value"] / np.where(overlap == 0, np.nan, overlap)
    rescale = ratios.groupby([rows[name] for name in _PATH]).transform("last").fillna(1)
    base = np.where(np.isnan(own), published * rescale.to_numpy(), own)
    return base, ~np.isnan(published) | (reach == 0)

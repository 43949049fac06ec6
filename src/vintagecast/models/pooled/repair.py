"""The repaired forecast: the original plus as much of its error as could be foreseen."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from vintagecast.data.arrays import Floats, Ints
from vintagecast.data.quantiles import LEVELS
from vintagecast.errors import InputError
from vintagecast.models.base import Prediction, Source, Sources
from vintagecast.models.pooled.habits import habits_of
from vintagecast.models.pooled.record import FEWEST_PERIODS, FEWEST_ROWS, Clip, Record, RecordModel
from vintagecast.models.pooled.rivals import PooledLasso
from vintagecast.models.pooled.signals import signals
from vintagecast.stats.correction import Correction, Errors, correction
from vintagecast.stats.correction_bands import band_offsets
from vintagecast.stats.outliers import median

#: A panel of this many entities, without groups, is cut into thirds by volatility.
_WIDE = 30


@dataclass(frozen=True)
class Repair(RecordModel):
    """Another source's latest round, plus as much of its error as its record could foresee.

    Args:
        source: A rival's name, a model or its spec. Without it, the only other source in the run.
        clip: Learn from forecasts and outturns clipped to plus or minus this.

    Example:
        >>> Repair("spf").spec
        'repair(spf)'
    """

    spec_name: ClassVar[str] = "repair"
    has_own_bands: ClassVar[bool] = True
    pools_rounds: ClassVar[bool] = True

    source: str = ""
    clip: Clip = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "source", getattr(self.source, "spec", None) or self.source)
        super().__post_init__()

    def linked(self, name: str, sources: Sources) -> "Repair":
        found = [sources.find(self.source)] if self.source else sources.plain()
        if len(found) != 1:
            raise InputError(
                f"--model '{name}' must name the source to repair: a model, as in repair(ar), or "
                "a source of --against."
            )
        lasso = Source(f"the LASSO of {name}", PooledLasso(found[0], self.clip))
        return self.with_members([found[0], lasso])

    def predict_rows(self, record: Record) -> Prediction:
        rows, new, target = record.rows, record.new, record.request.target
        outturns = record.panel.outturns(target, rows.entity, rows.period)
        past = record.by_target[np.isfinite(outturns[record.by_target])]
        repaired, bands = np.full(len(outturns), np.nan), np.empty((len(outturns), len(LEVELS)))
        if len(past) < FEWEST_ROWS or len(np.unique(rows.period[past])) < FEWEST_PERIODS:
            return Prediction(repaired)
        lasso = record.panel.forecasts.get((self.member_sources[1].name, target))
        used, actual = np.append(past, new), record.clipped(outturns[past])
        names, values, volatility = signals(record, lasso, actual, used)
        groups, group = _groups(record, used, volatility)
        about = rows.entity[past], rows.period[past], rows.horizon[past], rows.steps[past]
        errors = Errors(actual - record.forecast[past], *about, record.lead[used], volatility)
        habits = habits_of(record, self.member_sources[0].name, used) if errors.is_narrow else None
        fit = correction(errors, values, group, rows.entity[used], habits)
        repaired[new] = record.forecast[new] + fit.change[len(past) :]

        # A forecast beyond the clip keeps the share of its excess that such forecasts have kept.
        excess = rows.value - record.forecast
        beyond = excess[past] != 0
        kept = (outturns[past] - actual)[beyond] / excess[past][beyond]
        repaired[new] += excess[new] * (np.clip(median(kept), 0, 1) if len(kept) else 1)
        stretch = np.maximum(np.abs(repaired[new, None]) / record.limit, 1)
        offsets = band_offsets(errors, fit.change, record.recent_length, LEVELS)
        bands[new] = repaired[new, None] + stretch * offsets
        table = _weights(record, fit, names, groups, group) if record.request.explain else ()
        return Prediction(repaired, bands, {"repair_weights": [*table]} if table else {})


def _groups(record: Record, used: Ints, volatility: Floats) -> tuple[list[str], Ints]:
    """The names of the groups in force, and each used row's place among them."""
    entity, known = record.rows.entity[used], record.panel.groups
    held = np.bincount(entity) > 0
    of_entity = [known.get(one, "ungrouped") for one in record.panel.entities[: len(held)][held]]
    names, place = np.unique(of_entity, return_inverse=True)
    if len(names) == 1 and held.sum() >= _WIDE:
        thirds = np.searchsorted(np.quantile(volatility, [1 / 3, 2 / 3]), volatility)
        return ["calm", "middling", "volatile"], thirds
    return names.tolist(), place[np.cumsum(held) - 1][entity]


def _weights(
    record: Record, fit: Correction, names: list[str], groups: list[str], group: Ints
) -> Iterator[dict[str, Any]]:
    """At each horizon, the means over the new forecasts, or over those of a constant's group."""
    rows, new, n = record.rows, record.new, len(group) - len(record.new)
    suffixes = [f", {one}" for one in groups] if len(groups) > 1 else [""]
    names = [*names, *(name + one for one in suffixes if one for name in names)]
    for horizon in sorted(set(rows.horizon[new].tolist())):
        at = rows.horizon[new] == horizon
        own = group[n:][at]
        weights = {f"Constant{suffixes[g]}": fit.bias[at][own == g].mean() for g in set(own)}
        weights |= zip(names, fit.weights[at].mean(axis=0), strict=True)
        slot = {"round": str(rows.round[new[at][0]]), "horizon": horizon}
        slot |= {"n": n, "trust": float(fit.trust[at].mean())}
        yield from (slot | {"signal": name, "weight": float(one)} for name, one in weights.items())

"""Bridge equations and unrestricted MIDAS."""

from dataclasses import dataclass, replace
from typing import ClassVar

from vintagecast.data.arrays import Floats
from vintagecast.data.snapshot import Series, Snapshot
from vintagecast.models.base import Fitted, FittedFunction, Model, Request
from vintagecast.models.design.alignment import last_period_by, period_reaching, to_monthly
from vintagecast.models.design.direct import Estimate, fit_direct, least_squares, penalised
from vintagecast.models.design.matrix import Layout
from vintagecast.models.ragged_edge import Completion, live_predictors, stationary
from vintagecast.models.settings import Lags

_ROWS_PER_COLUMN = 8


@dataclass(frozen=True)
class Bridge(Model):
    """A bridge equation: the target on its indicators' averages for the same period.

    Months not yet out are forecast by each indicator's autoregression.

    Args:
        midas: Forecast and average nothing: each month that is out has its own coefficient.
        lags: Earlier periods of each indicator.
        own_lags: Values of the target, from its newest.

    Example:
        >>> Bridge(midas=True).spec
        'bridge(midas=true)'
    """

    spec_name: ClassVar[str] = "bridge"

    midas: bool = False
    lags: Lags = 1
    own_lags: Lags = 1

    def fit(self, snapshot: Snapshot, request: Request) -> Fitted:
        predictors = live_predictors(snapshot, request)
        codes = {series.name: series.code for series in predictors}
        completion = Completion.learn([] if self.midas else predictors)

        def seen(current: Snapshot) -> Snapshot:
            if self.midas:
                return month_by_month(current, request.target, codes)
            return completion.through(current, request.target, request.steps)

        layout = Layout(self.lags + 1, self.own_lags)
        fitted = fit_direct(seen(snapshot), request, layout, _estimate, common_shocks=True)
        return FittedFunction(lambda current: fitted.predict(seen(current)))


def month_by_month(snapshot: Snapshot, target: str, codes: dict[str, int | None]) -> Snapshot:
    """Each faster predictor made stationary, then split by its place in the target's period."""
    frequency = snapshot[target].frequency
    split = {target: snapshot[target]}
    for name in (name for name in codes if name in snapshot):
        series = stationary(replace(to_monthly(snapshot[name]), code=codes[name]))
        parts = frequency.months // series.frequency.months
        if parts < 2:
            split[name] = series
            continue
        for offset in range(min(parts, len(series.values))):
            start = period_reaching(series.frequency, frequency, series.start + offset)
            place = series.start + offset - last_period_by(series.frequency, frequency, start - 1)
            label = f"{name} ({series.frequency.noun} {place})"
            split[label] = Series(label, frequency, start, series.values[offset::parts], 1)
    return replace(snapshot, series=split)


def _estimate(x: Floats, y: Floats, step: int) -> Estimate:
    """Least squares where the columns are few, and otherwise ridge, validated forward."""
    if _ROWS_PER_COLUMN * x.shape[1] <= len(y):
        return least_squares(x, y, step)
    return penalised(x, y, step, l1_ratio=0.0)

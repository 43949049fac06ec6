"""Autoregressions with an intercept, iterated."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from operator import mul
from typing import ClassVar

import numpy as np

from vintagecast.data.arrays import Floats, Ints, stacked
from vintagecast.data.snapshot import Series, Snapshot
from vintagecast.errors import FitError
from vintagecast.models.base import Fitted, FittedFunction, Model, Prediction, Request
from vintagecast.models.design.outliers import OutlierRule
from vintagecast.models.naive import Mean, RandomWalk
from vintagecast.models.settings import Lags

_FEWEST_FOR_SELECTION = 10
_OBSERVATIONS_PER_LAG = 10
#: A history is padded to a multiple of this, so that no other history can change a bit of its fit.
_PADDING = 64
_NUMBERS_AT_ONCE = 500_000


@dataclass(frozen=True)
class AutoregressionFit:
    """`slopes[0]` multiplies the latest value."""

    intercept: float
    slopes: Floats
    outliers: OutlierRule | None = None

    def predict(self, request: Request, snapshot: Snapshot) -> Prediction:
        values = request.full_history(snapshot).values
        if self.outliers:
            values = self.outliers.cleaned(values)
        return Prediction(self.continued(values, request.steps))

    def continued(self, values: Floats, steps: int) -> Floats:
        """The next `steps` values. A recent gap is bridged by the model's own forecasts."""
        order, slopes = len(self.slopes), self.slopes[::-1].tolist()
        start = len(values)
        while start >= order and np.isnan(values[start - order : start]).any():
            start -= 1
        if start < order:
            raise FitError(f"no {order} consecutive observations to start from")
        path = values[start - order :].tolist() + steps * [np.nan]
        for place in range(order, len(path)):
            if path[place] != path[place]:
                path[place] = self.intercept + sum(map(mul, slopes, path[place - order : place]))
        return np.array(path[len(path) - steps :])


@dataclass(frozen=True)
class AR(Model):
    """An autoregression with an intercept, iterated.

    Args:
        p: The order, estimated by plain least squares. Unset, outliers are set aside and the
            order is chosen by BIC.

    Example:
        >>> AR(2).spec
        'ar(2)'
    """

    spec_name: ClassVar[str] = "ar"
    uses_predictors: ClassVar[bool] = False
    worth_caching: ClassVar[bool] = False

    p: Lags | None = None

    @property
    def is_textbook(self) -> bool:
        return self.p is not None

    def fit(self, snapshot: Snapshot, request: Request) -> Fitted:
        (fitted,) = fit_each([request.history(snapshot)], self.p)
        if isinstance(fitted, FitError):
            raise fitted
        return FittedFunction(partial(fitted.predict, request))

    def has_shortcut(self, request: Request) -> bool:
        return type(self) is AR

    def shortcut(
        self, snapshots: Sequence[Snapshot], requests: Sequence[Request]
    ) -> dict[int, Prediction]:
        histories, made = {}, {}
        for place, (snapshot, request) in enumerate(zip(snapshots, requests, strict=True)):
            with suppress(FitError):
                histories[place] = request.history(snapshot)
        fits = fit_each(list(histories.values()), self.p)
        for place, fitted in zip(histories, fits, strict=True):
            with suppress(FitError):
                if not isinstance(fitted, FitError):
                    made[place] = fitted.predict(requests[place], snapshots[place])
        return made

    def nests(self, smaller: Model) -> bool:
        if isinstance(smaller, AR):
            return self.p is not None and smaller.p is not None and smaller.p < self.p
        return isinstance(smaller, Mean | RandomWalk) and self.p != 0


def fit_each(
    histories: Sequence[Series], order: int | None = None
) -> list[AutoregressionFit | FitError]:
    """Each history's own fit, or why it has none.

    Without an `order`, BIC chooses up to a year of lags (two for annual data), and the rows that
    outliers touch are left out.
    """
    fits: dict[int, AutoregressionFit | FitError] = {}
    alike: dict[tuple[int, int], list[int]] = defaultdict(list)
    for place, history in enumerate(histories):
        if order is not None:
            longest = order
        else:
            count = len(history.values) - int(np.count_nonzero(np.isnan(history.values)))
            longest = min(max(history.frequency.per_year, 2), count // _OBSERVATIONS_PER_LAG)
            if count < _FEWEST_FOR_SELECTION:
                fits[place] = FitError(
                    f"too short a history: {count} observations, {_FEWEST_FOR_SELECTION} needed"
                )
                continue
        alike[longest, (max(len(history.values), longest) // _PADDING + 1) * _PADDING].append(place)
    for (longest, width), places in alike.items():
        size = max(_NUMBERS_AT_ONCE // (width * (longest + 1)), 1)
        for some in (places[first : first + size] for first in range(0, len(places), size)):
            values = stacked([histories[place].values for place in some], width)
            fits.update(zip(some, _fits(values, longest, order is None), strict=True))
    return [fits[place] for place in range(len(histories))]


def _fits(values: Floats, longest: int, robust: bool) -> Iterator[AutoregressionFit | FitError]:
    """Of `values[history, period]`."""
    rules: Sequence[OutlierRule | None] = [None] * len(values)
    if robust:
        rules, flags = OutlierRule.learn_each(values)
        values = np.where(flags, np.nan, values)
    # `[history, column, row]`: the lags from the first to the longest, then the value itself.
    places = np.arange(values.shape[1]) - np.array([*range(1, longest + 1), 0])[:, None]
    table = values.take(places.clip(0), axis=1)  # The first place is padding.
    orders = _orders_by_bic(table) if robust else np.full(len(values), longest)
    table[:, :-1][np.arange(longest) >= orders[:, None]] = 0
    counts, means, triangles = _triangles(table)
    slopes = _slopes(means, triangles)
    intercepts = means[:, -1] - (means[:, :-1] * slopes).sum(axis=1)
    each = zip(counts.tolist(), orders.tolist(), intercepts.tolist(), slopes, rules, strict=True)
    for count, order, intercept, own, rule in each:
        if count < order + 2:
            yield FitError(f"too short a history: {count} usable rows for {order + 1} coefficients")
        else:
            yield AutoregressionFit(intercept, own[:order], rule)


def _triangles(table: Floats) -> tuple[Ints, Floats, Floats]:
    """The count of complete rows, their means, and the R of a QR of their deviations."""
    complete = np.isnan(table).sum(axis=1, keepdims=True) == 0
    counts = complete.sum(axis=2, keepdims=True)
    means = np.where(complete, table, 0).sum(axis=2, keepdims=True) / counts.clip(1)
    deviations = np.where(complete, table - means, 0)
    return counts[:, 0, 0], means[..., 0], np.asarray(np.linalg.qr(deviations.mT, mode="r"))


def _orders_by_bic(table: Floats) -> Ints:
    """One QR gives the residual sum of squares of every order on the same rows."""
    counts, _, triangles = _triangles(table)
    squares = np.cumsum(triangles[:, ::-1, -1] ** 2, axis=1)[:, ::-1]
    residual = squares[:, 1:] + 1e-20 * squares[:, :1] + 1e-300
    orders, rows = np.arange(1, table.shape[1]), counts[:, None].clip(1)
    best = orders[np.argmin(rows * np.log(residual) + orders * np.log(rows), axis=1)]
    return np.where(counts < 2 * table.shape[1], 1, best)


def _slopes(means: Floats, triangles: Floats) -> Floats:
    """Scaled, so that the unit cannot change the rank. Collinear lags share their slope."""
    lags = np.nan_to_num(triangles[:, :-1, :-1])
    scale = np.sqrt((lags * lags).sum(axis=1))
    scale[scale <= 1e-12 * np.abs(means[:, :-1])] = np.inf
    inverse = np.linalg.pinv(lags / scale[:, None], 1e-13)
    return (inverse * triangles[:, None, :-1, -1]).sum(axis=2) / scale

"""Filling the ragged edge: predictors continued past their last value by autoregressions."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from vintagecast.data.arrays import Floats
from vintagecast.data.snapshot import Series, Snapshot
from vintagecast.data.stationarity import code_of
from vintagecast.data.transforms import CHAIN_OF_CODE, apply_code
from vintagecast.errors import FitError
from vintagecast.models.ar import AutoregressionFit, fit_each
from vintagecast.models.base import Request
from vintagecast.models.design.alignment import (
    carried_forward,
    is_discontinued,
    is_late_label,
    to_monthly,
)
from vintagecast.models.memory import Memory, content

_YEARS = 25
#: The targets of a round ask the same of their predictors.
_CODES = Memory[int](most=50_000)
_CONTINUATIONS = Memory["Continuation"](most=20_000)
_PATHS = Memory[Floats](most=50_000)


def live_predictors(snapshot: Snapshot, request: Request) -> list[Series]:
    """Those not discontinued, at most monthly, each with its transformation code settled."""
    target = request.full_history(snapshot)
    monthly = map(to_monthly, request.predictors(snapshot))
    return [_with_code(one) for one in monthly if not is_discontinued(one, target)]


def _with_code(series: Series) -> Series:
    if series.code is not None:
        return series
    code = _CODES.recall(content(series), lambda: code_of(series))
    return Series(series.name, series.frequency, series.start, series.values, code)


def stationary(series: Series) -> Series:
    return replace(series, values=apply_code(series.values, code_of(series)), code=1)


@dataclass(frozen=True, eq=False)
class Continuation:
    code: int
    fit: AutoregressionFit

    def through(self, series: Series, last: int) -> Series:
        """The series in its own unit, continued to the period `last`."""
        values, steps = series.values, last - series.end
        if steps > 0:
            path = _PATHS.recall((self, content(series), steps), lambda: self._path(series, steps))
            values = np.concatenate([values, path])
        return Series(series.name, series.frequency, series.start, values, self.code)

    def _path(self, series: Series, steps: int) -> Floats:
        levels = carried_forward(_recent(series).values)
        changes = apply_code(levels, self.code)
        if self.fit.outliers:
            changes = self.fit.outliers.cleaned(changes)
        return CHAIN_OF_CODE[self.code].undo(self.fit.continued(changes, steps), levels[-2:])


@dataclass(frozen=True)
class Completion:
    """The continuations of the predictors that are long enough to have one."""

    by_name: dict[str, Continuation]

    @classmethod
    def learn(cls, predictors: list[Series]) -> "Completion":
        keys = [content(one) for one in predictors]
        learned = list(map(_CONTINUATIONS.get, keys))
        new = [place for place, one in enumerate(learned) if one is None]
        fits = fit_each([stationary(_recent(predictors[place])) for place in new])
        for place, fit in zip(new, fits, strict=True):
            if not isinstance(fit, FitError):
                made = Continuation(code_of(predictors[place]), fit)
                learned[place] = _CONTINUATIONS.keep(keys[place], made)
        return cls({s.name: one for s, one in zip(predictors, learned, strict=True) if one})

    def through(self, snapshot: Snapshot, target: str, steps: int) -> Snapshot:
        """The target, and those predictors completed to `steps` periods past its last.

        A late label keeps its delay: its autoregression would give a stale guess to an equation
        that was estimated on its true values.
        """
        own, given = snapshot[target], snapshot.series
        last_month, completed = own.frequency.first_month(own.end + steps + 1) - 1, {target: own}
        for name in (name for name in self.by_name if name in given):
            series = to_monthly(given[name])
            late = is_late_label(series, own)
            last = series.end if late else series.frequency.period_of_month(last_month)
            with suppress(FitError):
                completed[name] = self.by_name[name].through(series, last)
        return replace(snapshot, series=completed)


def _recent(series: Series) -> Series:
    return series.since(series.end - _YEARS * series.frequency.per_year)

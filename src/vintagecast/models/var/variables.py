"""The variables of a VAR: the target, and predictors made stationary at its frequency."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from vintagecast.core.arrays import Bools, Floats
from vintagecast.core.snapshot import Series, Snapshot
from vintagecast.errors import FitError, InputError
from vintagecast.models.base import Request
from vintagecast.models.design.alignment import to_monthly
from vintagecast.models.design.completion import LOGS_AND_DIFFERENCES, Completion, live_predictors
from vintagecast.models.design.screening import centred, closeness

#: Rows before the first period, from which the earliest differences are taken.
BASE_ROWS = 2
_FEWEST_VALUES = 12


class Table(NamedTuple):
    """`[period, variable]`, up to the last step: the (log) `levels`, and their `changes`."""

    levels: Floats
    changes: Floats
    assumed: Bools


@dataclass(frozen=True, eq=False)
class Variables:
    request: Request
    codes: dict[str, int]
    completion: Completion
    first: int

    @classmethod
    def of(cls, snapshot: Snapshot, request: Request, most: int | None) -> "Variables":
        """The scenario's series, then those closest to the target, up to `most` predictors."""
        target = request.history(snapshot)
        months = target.frequency.months
        live = [one for one in live_predictors(snapshot, request) if one.frequency.months <= months]
        codes = {one.name: one.code or 1 for one in live}
        every = cls(replace(request, scenario={}), codes, Completion({}), target.start)
        changes = every.table(snapshot).changes[BASE_ROWS : -request.steps]
        scaled = centred(changes)
        rank = closeness(scaled[:, 1:], scaled[:, 0]) + [name in request.scenario for name in codes]
        usable = scaled[:, 1:].any(axis=0) & (np.isfinite(changes[:, 1:]).sum(0) >= _FEWEST_VALUES)
        ranked = [n for n in np.argsort(-rank, kind="stable") if usable[n]]
        kept = [live[n] for n in sorted(ranked[: most and max(most, len(request.scenario))])]
        if not kept:
            raise FitError("no predictor has a long enough history; give other series, or use ar")
        faster = Completion.learn([one for one in kept if one.frequency.months < months], request)
        return cls(request, {one.name: codes[one.name] for one in kept}, faster, target.start)

    @property
    def differences(self) -> list[int]:
        return [0, *(LOGS_AND_DIFFERENCES[code][1] for code in self.codes.values())]

    def table(self, snapshot: Snapshot) -> Table:
        target = self.request.full_history(snapshot)
        first, last = self.first - BASE_ROWS, target.end + self.request.steps
        levels = np.full((last - first + 1, len(self.codes) + 1), np.nan)
        assumed = np.zeros(levels.shape, dtype=bool)
        levels[:, 0] = target.between(first, last)
        for column, (name, code) in enumerate(self.codes.items(), 1):
            if name not in snapshot:
                continue
            series, months = to_monthly(snapshot[name]), target.frequency.months
            values = _means(self._whole_periods(series, months), months, first, last)
            future = (
                np.arange(first + 1, last + 2) * months > (series.end + 1) * series.frequency.months
            )
            if name in self.request.scenario:
                given = self._assumed(series, months, first, last)
                assumed[:, column] = future & ~np.isnan(given)
                values = np.where(assumed[:, column], given, values)
            logs = LOGS_AND_DIFFERENCES[code][0]
            if logs and (values[assumed[:, column]] <= 0).any():
                raise InputError(
                    f"--scenario: {name} is modelled in logs, but a value is not positive. "
                    "Give its future levels, in the unit of the data."
                )
            levels[:, column] = np.log(np.where(values > 0, values, np.nan)) if logs else values
        changes = [
            np.diff(column, order, prepend=np.full(order, np.nan))
            for column, order in zip(levels.T, self.differences, strict=True)
        ]
        return Table(levels, np.column_stack(changes), assumed)

    def _whole_periods(self, series: Series, months: int) -> Series:
        """A target period that has begun is completed by the series' own autoregression."""
        parts, continuation = (
            months // series.frequency.months,
            self.completion.by_name.get(series.name),
        )
        if continuation is None:
            return series
        return continuation.through(series, (series.end // parts + 1) * parts - 1)

    def _assumed(self, series: Series, months: int, first: int, last: int) -> Floats:
        """The scenario at the target's frequency. Published values count before assumed ones."""
        given = to_monthly(self.request.scenario[series.name])
        if given.frequency is series.frequency:
            future = given.between(series.end + 1, given.end)
            given = replace(series, values=np.concatenate([series.values, future]))
        elif given.frequency.months > months:
            raise InputError(
                f"--scenario: {series.name} is {given.frequency}. Give it at the frequency of "
                "its data, or of the target."
            )
        return _means(given, months, first, last)


def _means(series: Series, months: int, first: int, last: int) -> Floats:
    parts = months // series.frequency.months
    return series.between(first * parts, (last + 1) * parts - 1).reshape(-1, parts).mean(axis=1)

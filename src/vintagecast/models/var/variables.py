"""The variables of a VAR: the targets, and predictors made stationary at their frequency."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from vintagecast.data.arrays import Bools, Floats
from vintagecast.data.calendar import Calendar
from vintagecast.data.snapshot import Series, Snapshot, altered
from vintagecast.data.transforms import CHAIN_OF_CODE, Chain
from vintagecast.errors import FitError, InputError
from vintagecast.models.base import Request
from vintagecast.models.design.alignment import (
    last_period_by,
    parts_of,
    period_reaching,
    to_monthly,
)
from vintagecast.models.design.columns import NO_PREDICTORS, centred, ranked
from vintagecast.models.joint import joint_predictors
from vintagecast.models.ragged_edge import Completion

#: Rows before the first period, from which the earliest differences are taken.
BASE_ROWS = 2
_FEWEST_VALUES = 12


class Table(NamedTuple):
    """`[period, variable]`, up to the last step: the (log) `levels`, and their `changes`.

    `ends` holds the row of each target's first step.
    """

    levels: Floats
    changes: Floats
    assumed: Bools
    ends: list[int]

    @property
    def observed(self) -> Floats:
        """The published changes, as far as every target goes."""
        return np.where(self.assumed, np.nan, self.changes)[BASE_ROWS : min(self.ends)]


@dataclass(frozen=True, eq=False)
class Variables:
    """The targets of the `requests`, all of one frequency, then the predictors in `codes`."""

    requests: Sequence[Request]
    codes: dict[str, int]
    completion: Completion
    first: int

    @classmethod
    def of(
        cls, snapshot: Snapshot, requests: Sequence[Request], most: int | None
    ) -> tuple["Variables", Floats]:
        """The variables and their observed changes.

        The scenario's series come first among the `most` predictors, then those closest to the
        targets.
        """
        targets, scenario = [one.history(snapshot) for one in requests], requests[0].scenario
        months, first = targets[0].frequency.months, max(one.start for one in targets)
        live = [
            one for one in joint_predictors(snapshot, requests) if one.frequency.months <= months
        ]
        codes, own = {one.name: one.code or 1 for one in live}, len(targets)
        plain = [altered(one, scenario={}) for one in requests]
        changes = cls(plain, codes, Completion({}), first).table(snapshot).observed
        varies = np.fmin.reduce(changes, initial=np.inf) < np.fmax.reduce(changes, initial=-np.inf)
        usable = (varies & (np.isfinite(changes).sum(axis=0) >= _FEWEST_VALUES))[own:]
        order = np.flatnonzero(usable).tolist()
        if most and len(order) > most:
            scaled = centred(changes)
            order = [n for n in ranked(scaled[:, own:], scaled[:, :own], most) if usable[n]]
            order.sort(key=lambda n: live[n].name not in scenario)
            order = sorted(order[: max(most, len(scenario))])
        if own + len(order) < 2:
            raise FitError(NO_PREDICTORS)
        faster = [live[n] for n in order if live[n].frequency.months < months]
        codes = {live[n].name: codes[live[n].name] for n in order}
        kept = cls(requests, codes, Completion.learn(faster), first)
        if faster or scenario:
            return kept, kept.table(snapshot).observed
        return kept, changes.take([*range(own), *(own + n for n in order)], axis=1)

    @cached_property
    def differences(self) -> list[int]:
        orders = [len(CHAIN_OF_CODE[code].spans) for code in self.codes.values()]
        return [0] * len(self.requests) + orders

    def table(self, snapshot: Snapshot) -> Table:
        targets = [one.full_history(snapshot) for one in self.requests]
        first = self.first - BASE_ROWS
        last = max(own.end + one.steps for own, one in zip(targets, self.requests, strict=True))
        levels = np.full((last + 1 - first, len(self.differences)), np.nan)
        assumed, calendar = np.zeros(levels.shape, dtype=bool), targets[0].frequency
        for column, target in enumerate(targets):
            levels[:, column] = target.between(first, last)
        for column, name in enumerate(self.codes, len(targets)):
            if name in snapshot:
                series = to_monthly(snapshot[name])
                levels[:, column], assumed[:, column] = self._column(series, calendar, first, last)
        changes = levels.copy()
        for order in range(max(self.differences)):
            columns = np.greater(self.differences, order)
            changes[:, columns] = np.diff(changes[:, columns], axis=0, prepend=np.nan)
        return Table(levels, changes, assumed, [one.end + 1 - first for one in targets])

    def _column(
        self, series: Series, calendar: Calendar, first: int, last: int
    ) -> tuple[Floats, Bools]:
        """A period that has begun is completed by the scenario, or the series' autoregression."""
        own, whole = series.frequency, series
        if continuation := self.completion.by_name.get(series.name):
            begun = period_reaching(own, calendar, series.end)
            whole = continuation.through(series, last_period_by(own, calendar, begun))
        values, assumed = _means(whole, calendar, first, last), np.zeros(last + 1 - first, bool)
        if series.name in self.requests[0].scenario:
            given = _means(self._assumed(series, calendar.months), calendar, first, last)
            later = last_period_by(own, calendar, np.arange(first, last + 1)) > series.end
            assumed = later & ~np.isnan(given)
            values = np.where(assumed, given, values)
        logs = CHAIN_OF_CODE[self.codes[series.name]].is_relative
        if logs and (values[assumed] <= 0).any():
            raise InputError(
                f"--scenario: {series.name} is modelled in logs, but a value is not positive. "
                "Give its future levels, in the unit of the data."
            )
        return Chain().log().apply(values) if logs else values, assumed

    def _assumed(self, series: Series, months: int) -> Series:
        """The scenario. Published values count before assumed ones."""
        given = to_monthly(self.requests[0].scenario[series.name])
        if given.frequency is series.frequency:
            future = given.between(series.end + 1, given.end)
            given = replace(series, values=np.concatenate([series.values, future]))
        elif given.frequency.months > months:
            raise InputError(
                f"--scenario: {series.name} is {given.frequency}. Give it at the frequency of "
                "its data, or of the target."
            )
        return given


def _means(series: Series, calendar: Calendar, first: int, last: int) -> Floats:
    if series.frequency is calendar:
        return series.between(first, last)
    return parts_of([series], calendar, first, last)[0].mean(axis=1)

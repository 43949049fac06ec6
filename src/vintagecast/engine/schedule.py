"""One target of one entity through time: its origins, their records and the refits.

An origin's record is made at the same point of the target's release cycle, once in each earlier
cycle. Nothing but the origin and what it knows decides those days, so no sample bound can.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from vintagecast.data.archive import Archive
from vintagecast.data.arrays import Floats, Ints
from vintagecast.data.calendar import EARLIEST, Calendar
from vintagecast.data.history import History
from vintagecast.data.outturns import event_outcomes, outturns
from vintagecast.engine.plan import Plan
from vintagecast.errors import InputError
from vintagecast.models.base import Request

#: Positions in a cycle are rounded to sixths of a period, so that origins share their record.
_DAYS_PER_SIXTH_OF_A_MONTH = 5
_DAYS_PER_MONTH = 31
_MOST_ERRORS = 50_000_000


class Record(NamedTuple):
    """`days` holds some origins and their earlier ones, and `periods[day, step]` their targets.

    `now[origin]` and `earlier[origin, step, age]` are places in `days`, the latter -1 where there
    was no such origin. `outturns` are those of the earlier ones, NaN if not yet published.
    """

    days: Ints
    periods: Ints
    now: Ints
    earlier: Ints
    outturns: Floats


@dataclass(frozen=True, eq=False)
class Schedule:
    """`history` is None for an entity without outturns, which only a pooled model can forecast."""

    archive: Archive
    plan: Plan
    request: Request
    entity: str
    frequency: Calendar
    history: History | None

    @property
    def origins(self) -> Ints:
        return self.plan.origins[self.entity]

    @cached_property
    def last_origin(self) -> int:
        return int(self.origins[-1])

    def last_observed(self, days: Ints) -> Floats:
        return self.history.last_observed(days) if self.history else np.full(len(days), np.nan)

    def periods(self, days: Ints) -> Ints:
        """`[day, step]`: the target periods."""
        observed = np.nan_to_num(self.last_observed(days), nan=EARLIEST).astype(np.int64)
        if self.request.event:
            return self.request.event.periods(days, observed)
        return observed[:, None] + np.arange(1, self.request.steps + 1)

    def with_earlier(self, days: Ints) -> Ints:
        """The days, and those on which their records were made."""
        return self.origins if self.plan.record is None else _earlier_days(self, days)[0]

    def rounds(self, sources: Sequence[str], days: Ints) -> Ints:
        """The days of supplied sources' rounds, up to the last of `days`."""
        if self.plan.record is None:
            return self.origins
        given = self._supplied["origin"][self._supplied["source"].isin(sources)].to_numpy()
        return np.unique(given[given <= days.max(initial=EARLIEST)])

    def record(self, origins: Ints) -> Record:
        return _record(self, origins.astype(np.int64).tobytes())

    def supplied(self, source: str, record: Record) -> Floats:
        """`[day, step]`: a supplied source's latest round, unless that is over a period old."""
        rows = self._supplied[self._supplied["source"] == source]
        oldest = record.days - _DAYS_PER_MONTH * self.frequency.months
        rounds = np.union1d(rows["origin"], oldest[:1] - 1)
        latest = rounds[np.searchsorted(rounds, record.days, side="right") - 1]
        periods = record.periods
        wanted = pd.MultiIndex.from_arrays([latest.repeat(periods.shape[1]), periods.ravel()])
        given = rows.set_index(["origin", "period"])["value"]
        values = given.reindex(wanted).to_numpy().reshape(periods.shape)
        return np.where((latest >= oldest)[:, None], values, np.nan)

    def earlier(self, origins: Ints, ages: Ints) -> Ints:
        """For each origin, its counterpart `ages` cycles before; EARLIEST if there is none.

        A counterpart is a day on which data changed, or a rival's origin if the origin is one.
        """
        releases, changes = self.releases, self.archive.change_days(self.entity)
        if not len(releases):
            return np.full((len(origins), len(ages)), EARLIEST)
        rounds = np.unique(self._supplied["origin"]) if self.plan.supplied else changes[:0]
        events = np.union1d(changes, rounds)
        latest = events[np.maximum(np.searchsorted(events, origins, side="right") - 1, 0)]
        cycle = np.searchsorted(releases, origins, side="right") - 1
        width = _DAYS_PER_SIXTH_OF_A_MONTH * self.frequency.months
        position = np.rint((latest - releases[np.maximum(cycle, 0)]) / width).astype(np.int64)
        kinds, kind = np.unique(2 * position + np.isin(latest, rounds), return_inverse=True)
        wanted = releases + width * (kinds // 2)[:, None]
        days = _nearest_in_cycle(changes, releases, wanted)
        if len(rounds):
            at_rounds = _nearest_in_cycle(rounds, releases, wanted)
            days = np.where((kinds % 2 == 1)[:, None] & (at_rounds != EARLIEST), at_rounds, days)
        days = np.column_stack([np.full(len(kinds), EARLIEST), days])
        return days[kind[:, None], np.maximum(cycle[:, None] - ages + 1, 0)]

    @cached_property
    def releases(self) -> Ints:
        return self.history.advances()[0] if self.history else self.origins[:0]

    @cached_property
    def outcomes(self) -> History | None:
        """An event's labels, by vintage."""
        event = self.request.event
        return event_outcomes(event, self.history) if event and self.history else None

    @cached_property
    def _supplied(self) -> pd.DataFrame:
        rows = self.plan.supplied.table
        return rows[(rows["entity"] == self.entity) & (rows["series"] == self.request.target)]


def schedules_of(archive: Archive, plan: Plan) -> Iterator[Schedule]:
    for request in plan.requests:
        panel = archive.panel(request.target)
        for entity in plan.origins:
            history = panel.get(entity)
            if history or len(plan.requests) == 1:
                frequency = history.info.frequency if history else archive.frequency(request.target)
                yield Schedule(archive, plan, request, entity, frequency, history)


def refit_blocks(
    days: Ints, origins: Ints, releases: Ints, refit: int | None
) -> Iterator[tuple[list[int], list[bool]]]:
    """The days in runs that share a fit, each with whether a model may be fitted on it.

    Refits count from the first origin: forward in origins, and back in releases. A day that is run
    only for a record never moves one.
    """
    if refit == 1:
        yield from (([day], [True]) for day in days.tolist())
        return
    before = releases[releases < origins[0]]
    regular = np.append(before, origins)
    if refit is None:
        starts = regular[np.unique(Calendar.ANNUAL.period_of(regular), return_index=True)[1]]
    else:
        starts = np.union1d(regular[len(before) % refit :: refit], regular[:1])
    first = starts[np.maximum(np.searchsorted(starts, days, side="right") - 1, 0)]
    for start in np.unique(first):
        block = np.union1d(days[first == start], start)
        yield block.tolist(), np.isin(block, regular).tolist()


def _earlier_days(schedule: Schedule, origins: Ints) -> tuple[Ints, Ints, Ints]:
    """The origins with the days of their records; those days by `[origin, back]`; and how far back
    each `[step, age]` lies."""
    steps, every = schedule.request.steps, schedule.plan.record is None
    depth = len(schedule.origins) - 1 if every else schedule.plan.record or 0
    if len(origins) * steps * depth > _MOST_ERRORS:
        raise InputError(
            f"{len(origins):,} origins, {steps} steps and a record of {depth} pass "
            f"{_MOST_ERRORS:,} errors. Lower --steps or --record, or set --start."
        )
    backs = np.arange(steps)[:, None] * (not every) + np.arange(depth)[::-1]
    ages = np.arange(1, backs.max(initial=-1) + 2)
    if every:
        places = np.searchsorted(schedule.origins, origins)[:, None] - ages
        earlier = np.where(places < 0, EARLIEST, schedule.origins[places])
    else:
        earlier = schedule.earlier(origins, ages)
    return np.union1d(origins, earlier[earlier != EARLIEST]), earlier, backs


@lru_cache(maxsize=4)
def _record(schedule: Schedule, packed_origins: bytes) -> Record:
    origins, request = np.frombuffer(packed_origins, np.int64), schedule.request
    days, earlier, backs = _earlier_days(schedule, origins)
    places = np.where(earlier == EARLIEST, -1, np.searchsorted(days, earlier)).take(backs, axis=1)
    periods, made = schedule.periods(days), places >= 0
    at, today = (places, np.arange(request.steps)[:, None]), origins[:, None, None]
    if schedule.outcomes:
        actual = schedule.outcomes.values_at(periods[at], today)
    elif schedule.history:
        first = outturns(schedule.history, request.transform)
        published = first._replace(value=first.published.astype(float)).at(periods)
        actual = np.where(published[at] <= today, first.at(periods)[at], np.nan)
    else:
        actual = np.full(places.shape, np.nan)
    now = np.searchsorted(days, origins)
    return Record(days, periods, now, places, np.where(made, actual, np.nan))


def _nearest_in_cycle(calendar: Ints, releases: Ints, wanted: Ints) -> Ints:
    """The calendar's day nearest to each wanted one, from its release to before the next."""
    first = np.searchsorted(calendar, releases)
    last = np.append(first[1:], len(calendar)) - 1
    following = np.searchsorted(calendar, wanted)
    before, after = (calendar[np.clip(following - back, first, last)] for back in (1, 0))
    nearest = np.where(wanted - before <= after - wanted, before, after)
    return np.where(first <= last, nearest, EARLIEST)

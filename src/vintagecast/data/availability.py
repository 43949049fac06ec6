"""When a value without a vintage counts as known: the one policy, for every command.

A table is dated by its newest values and their usual lags, but never after the day it was saved.
Its ragged edge then shows which series come late or early, and every earlier period keeps that
lag. The same goes for the past of a first vintage.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from vintagecast.data import nber
from vintagecast.data.archive import Archive
from vintagecast.data.arrays import Bools, Ints
from vintagecast.data.backfill import Backfill
from vintagecast.data.calendar import EARLIEST, LATEST, Calendar
from vintagecast.data.history import History, SeriesInfo
from vintagecast.data.history import Lag as Lag
from vintagecast.errors import InputError

#: Days until a 0/1 label counts as known: more than the NBER has ever taken.
LABEL_DAYS = 730
#: Vintages that span fewer releases of the target than this are too few to score alone.
FEWEST_RELEASES = 12
#: A series is a label if this many of its first values are 0 or 1, and for as long as that lasts.
_FEWEST_LABELS = 12
#: A series that is further behind than this, and than two periods, has been discontinued.
_LATEST_MONTHS = 12
#: A weekly or daily series may be this many days behind without being late.
_WEEK = 8
_LONGEST_LAG = 36_500
_MONTHLY = Calendar.MONTHLY

Fact = TypeVar("Fact")


@dataclass(frozen=True)
class Availability:
    """Inputs without vintages were `saved` on that day if it is `stated`, and otherwise by then.

    `lags` gives a series its days after each period, or a series that it is published with.
    """

    saved: int
    stated: bool = False
    lags: Mapping[str, int | str] = field(default_factory=dict)

    def dated(self, archive: Archive, targets: Collection[str]) -> tuple[Archive, Archive]:
        """The observations, each with its day; and the projections, which have none.

        A target's reading for a period under way is a projection, and a predictor's is data.
        """
        observed, projected = [], []
        for history in archive:
            is_target = history.info.name in targets
            if history.real:
                observed.append(history.finished() if is_target else history)
                continue
            begun = self._begun(history, is_target)
            observed.append(history.where(begun))
            projected += [] if begun.all() else [history.where(~begun)]
        archive = self.with_stated_lags(Archive(observed))
        tables: dict[tuple[str, str], list[History]] = defaultdict(list)
        for history in filter(_is_on_usual_days, archive):
            tables[history.table, history.info.entity].append(history)
        for table in tables.values():
            newest = max(int(history.vintage[-1]) for history in table)
            day = self.saved if self.stated else min(newest, self.saved)
            table[:] = (_dated(history, day, history.info.name in targets) for history in table)
        archive = archive.with_histories(history for table in tables.values() for history in table)
        return self._with_followers(archive), Archive(projected)

    def with_stated_lags(self, archive: Archive) -> Archive:
        """Only `lags`. A series that follows another is dated again once that one is."""
        for name, lag in self.lags.items():
            panel = archive.panel(archive.find(name, "--lag")).values()
            if any(history.real for history in panel):
                raise InputError(f"--lag {name}: this series has true vintages. Remove the option.")
            if isinstance(lag, int):
                archive = archive.with_histories(self._lagged(one, lag) for one in panel)
        return self._with_followers(archive)

    def _begun(self, history: History, is_target: bool) -> Bools:
        frequency = history.info.frequency
        must_be_over = bool(frequency.months) and (is_target or frequency.per_year == 1)
        return history.period <= frequency.period_of(self.saved) - must_be_over

    def _lagged(self, history: History, days: int) -> History:
        if days > _LONGEST_LAG:
            raise InputError(f"--lag {history.info.name}={days}: give 0 to {_LONGEST_LAG} days.")
        ends = history.info.frequency.last_day(history.period)
        known = np.where(ends < self.saved, np.minimum(ends + days, self.saved), ends + days)
        return history.known_on(known, Lag.STATED)

    def _with_followers(self, archive: Archive) -> Archive:
        for name, other in self.lags.items():
            if isinstance(other, str):
                leader = archive.find(other, f"--lag {name}={other}: give days, or a")
                panel = archive.panel(archive.find(name, "--lag")).values()
                archive = archive.with_histories(
                    _following(one, archive.beside(one, leader, "--lag")) for one in panel
                )
        return archive


def with_one_edge(archive: Archive, days: Mapping[str, int]) -> Archive:
    """Series from separate tables, each as far behind as on the day of its entity's forecast."""
    assumed = (h for h in archive if not h.real and h.lag in (Lag.USUAL, Lag.LATE, Lag.EARLY))
    first = min(days.values())
    return archive.with_histories(
        _on_edge(one, days.get(one.info.entity, first)) for one in assumed
    )


def replayed(archive: Archive, target: str, live: bool = False) -> Archive:
    """The archive with a past before its vintages begin, in pseudo real time.

    That is for the series that begin with the target's vintages. One that begins later was not
    known earlier, unless most do so lately and no true origin is at stake: in a `live` forecast,
    or for a target without vintages.
    """
    panel = archive.panel(target).values()
    releases, is_real = _releases(panel), all(history.real for history in panel)
    second = np.append(releases, LATEST)[1] if is_real else EARLIEST
    lately = releases[-FEWEST_RELEASES] if len(releases) >= FEWEST_RELEASES else EARLIEST
    real = [history for history in archive if history.real]
    chosen = {history for history in real if history.vintages[0] < second}
    newcomers = {history for history in real if history.vintages[0] > lately}
    if (live and 2 * len(newcomers) > len(archive)) or (not is_real and newcomers == set(real)):
        chosen |= newcomers
    return archive.with_histories(backdated(one, one.info.name == target) for one in chosen)


def begins_lately(archive: Archive, target: str) -> bool:
    """Whether the target's true vintages are too few to be scored without a replay."""
    panel = archive.panel(target).values()
    return all(one.real for one in panel) and len(_releases(panel)) < FEWEST_RELEASES


def backdated(history: History, is_target: bool = False) -> History:
    """The first vintage's values, each known as in a table that was saved on its day."""
    day = int(history.vintages[0])
    first = history.vintage == day
    if first.sum() < 2:
        return history
    table = History.without_vintages(history.info, history.period[first], history.value[first])
    table = _dated(table, day, is_target)
    days = history.vintage.copy()
    days[first] = np.minimum(table.vintage, day)
    codes = tuple((EARLIEST if n == 0 else d, c) for n, (d, c) in enumerate(history.info.codes))
    return replace(
        history,
        info=replace(history.info, codes=codes),
        vintage=days,
        vintages=np.union1d(days[first], history.vintages[1:]),
        real=len(history.vintages) > 1,
        lag=table.lag,
        true_from=day,
    )


def last_day(archive: Archive, entity: str) -> int:
    """The last day on which an entity's data changed. A label's assumed days may lie ahead."""
    histories = list(archive.visible_to(entity).values())
    certain = [one for one in histories if one.lag not in (Lag.LABEL, Lag.NBER)] or histories
    return max(max(int(one.vintage.max()), one.true_from or EARLIEST) for one in certain)


def hidden_on(archive: Archive, day: int) -> Iterator[tuple[str, str, int]]:
    """Each series' first period that is over by `day` but assumed unknown, and its assumed day."""
    for history in (one for one in archive if not one.real):
        frequency = history.info.frequency
        hidden = (history.vintage > day) & (frequency.last_day(history.period) < day)
        for row in np.flatnonzero(hidden)[:1]:
            name = history.info.with_entity
            yield name, frequency.label(int(history.period[row])), int(history.vintage[row])


def _releases(panel: Iterable[History]) -> Ints:
    return np.unique(np.concatenate([history.advances()[0] for history in panel]))


def _is_on_usual_days(history: History) -> bool:
    """A stored archive keeps the days that it was given."""
    if history.real or history.lag is not Lag.USUAL:
        return False
    return history.vintage[0] == history.info.frequency.usually_known(int(history.period[0]))


def _dated(history: History, day: int, is_target: bool) -> History:
    on_edge = _on_edge(history, day)
    values = history.value
    binary = (values == 0) | (values == 1)
    if not binary[:_FEWEST_LABELS].all() or (is_target and not np.ptp(values)):
        return on_edge
    if len(values) < _FEWEST_LABELS and not np.ptp(values):
        return on_edge
    ends = history.info.frequency.last_day(history.period)
    if nber.is_copy(history.info.name):
        return history.known_on(_announced(_MONTHLY.period_of(ends), ends + LABEL_DAYS), Lag.NBER)
    if binary.all():
        return history.known_on(ends + LABEL_DAYS, Lag.LABEL)
    # Until another value showed otherwise, it looked like a label.
    shown = on_edge.vintage[binary.argmin()]
    days = np.maximum(on_edge.vintage, np.minimum(ends + LABEL_DAYS, shown))
    return history.known_on(days, Lag.STATED)


def _announced(months: Ints, otherwise: Ints) -> Ints:
    chronology = nber.announced_history()
    row = np.clip(months - chronology.period[0], 0, len(chronology.period) - 1)
    return np.where(chronology.period[row] == months, chronology.vintage[row], otherwise)


def _on_edge(history: History, day: int) -> History:
    """On its usual days, unless those cannot give a series that ends where it does on `day`."""
    frequency, last = history.info.frequency, int(history.period[-1])
    if frequency is Calendar.FISCAL and frequency.usually_known(last) > day:
        return history  # Its days are placeholders, which no true day can contradict.
    if frequency.usually_known(last) > day:
        return history.known_on(_as_late_as(history, last, day), Lag.EARLY)
    if frequency.months:
        behind = _MONTHLY.period_of(day + 1) - _MONTHLY.period_of(frequency.usually_known(last + 1))
        if 0 < behind <= max(_LATEST_MONTHS, 2 * frequency.months):
            soonest = _MONTHLY.last_day(_MONTHLY.period_of(day + 1))
            return history.known_on(_as_late_as(history, last + 1, soonest), Lag.LATE)
    elif _WEEK < day - last <= 31 * _LATEST_MONTHS:
        return history.known_on(_as_late_as(history, last, day), Lag.LATE)
    if history.lag is Lag.USUAL:
        return history
    return history.known_on(frequency.usually_known(history.period), Lag.USUAL)


def _as_late_as(history: History, period: int, day: int) -> Ints:
    """Each period's day, if `period` comes out on `day`: the same day of the month, or its last."""
    frequency, month = history.info.frequency, _MONTHLY.period_of(day)
    if not frequency.months:
        return history.period + (day - period)
    months = month + (history.period - period) * frequency.months
    into = 31 if day == _MONTHLY.last_day(month) else day - _MONTHLY.first_day(month)
    return np.minimum(_MONTHLY.first_day(months) + into, _MONTHLY.last_day(months))


def _following(history: History, leader: History) -> History:
    """Each period is known when the leader first reached it; one that it never reaches, never."""
    days, newest = leader.advances()
    reached = leader.info.frequency.last_day(newest)
    release = np.searchsorted(reached, history.info.frequency.last_day(history.period))
    return history.where(release < len(days)).known_on(
        days[release[release < len(days)]], Lag.STATED
    )


@dataclass(frozen=True)
class Timing:
    """Of the `series`, those in `undated` have no vintages, and others are true from a day.

    `lags` holds, for each ground but the usual one, its series and the days from the end of each
    one's last period. `projected` holds each series' first period that was no observation, and
    `hidden` each one's first that a chosen day hides, with the day assumed for it.
    """

    series: Sequence[str]
    undated: Sequence[str]
    true_from: int | None = None
    lags: Mapping[Lag, Mapping[str, int]] = field(default_factory=dict)
    projected: Mapping[str, str] = field(default_factory=dict)
    hidden: Sequence[tuple[str, str, int]] = ()
    backfill: Backfill | None = None

    @classmethod
    def of(cls, archive: Archive, first_origin: int | None = None) -> "Timing":
        """A replay counts only if it lasts beyond `first_origin`."""
        late: dict[Lag, dict[SeriesInfo, int]] = defaultdict(dict)
        for history in archive:
            if history.true_from is None and history.lag not in (Lag.USUAL, Lag.STATED):
                late[history.lag][history.info] = _days_late(history)
        lags = {ground: by_series(days, archive) for ground, days in late.items()}
        starts = [one.true_from for one in archive if one.true_from is not None]
        starts = [day for day in starts if first_origin is None or day > first_origin]
        undated = {one.info.name for one in archive if not one.real and one.true_from is None}
        return cls(archive.names, sorted(undated), max(starts, default=None), lags)

    @property
    def is_real(self) -> bool:
        return not self.undated and self.true_from is None


def by_series(facts: Mapping[SeriesInfo, Fact], archive: Archive) -> dict[str, Fact]:
    """Under each series' name, with the entity's unless the fact is true of all of them."""
    entities = {"", *(one.info.entity for one in archive)}
    own: dict[str, dict[SeriesInfo, Fact]] = defaultdict(dict)
    for info in (one for one in facts if one.entity in entities):
        own[info.name][info] = facts[info]
    named: dict[str, Fact] = {}
    for name, each in own.items():
        alike = len(set(each.values())) == 1 and archive.panel(name).keys() <= {
            i.entity for i in each
        }
        named |= {name if alike else info.with_entity: fact for info, fact in each.items()}
    return named


def _days_late(history: History) -> int:
    return int(history.vintage[-1] - history.info.frequency.last_day(int(history.period[-1])))

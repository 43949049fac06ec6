"""One archive from the series of many files."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vintagecast.data.arrays import Floats, Ints
from vintagecast.data.calendar import iso
from vintagecast.data.fiscal_years import SUFFIX
from vintagecast.data.history import History, SeriesInfo, VintageRule
from vintagecast.errors import InputError, listing
from vintagecast.io import limits
from vintagecast.io.carrying import Carrying
from vintagecast.io.contents import Release

PlacedRelease = tuple[str, Release]
_CELLS_A_BATCH = 2**20


class Placed(NamedTuple):
    """A history, where it came from, and `Found.carries`."""

    place: str
    history: History
    carries: bool = False


def as_vintage(history: History, day: int) -> History:
    """A series without vintages as the true vintage of `day`."""
    if history.real:
        return history
    return History.from_matrix(
        history.info, history.period, np.array([day]), history.value[:, None]
    )


def from_releases(releases: Sequence[PlacedRelease]) -> Iterator[Placed]:
    families: dict[str, list[PlacedRelease]] = defaultdict(list)
    for placed in sorted(releases, key=lambda placed: placed[1].day):
        families[placed[1].family].append(placed)
    for family, members in families.items():
        place = members[0][0] if len(members) == 1 else f"the {family} releases"
        yield from (Placed(place, history) for history in _Family(members).histories())


class _Family:
    """A publisher's releases in order of day, with their series numbered across all of them."""

    def __init__(self, members: list[PlacedRelease]) -> None:
        self._members, releases = members, [release for _, release in members]
        self._days, self._columns = np.unique([one.day for one in releases], return_inverse=True)
        self._periods = np.unique(np.concatenate([one.periods for one in releases]))
        self._positions = [_run(np.searchsorted(self._periods, one.periods)) for one in releases]
        numbers: dict[tuple[str, str], int] = {}
        self._numbers, every = [], defaultdict(list)
        for release in releases:
            own = [numbers.setdefault((i.entity, i.name), len(numbers)) for i in release.series]
            self._numbers.append(np.array(own, dtype=np.int64))
            for number, info in zip(own, release.series, strict=True):
                every[number].append(info)
        self._infos = list(map(_described, every.values()))

    def histories(self) -> Iterator[History]:
        by_calendar = defaultdict(list)
        for number, info in enumerate(self._infos):
            by_calendar[info.frequency].append(number)
        size = _CELLS_A_BATCH // (len(self._days) * len(self._periods) + 1) + 1
        for numbers in by_calendar.values():
            for start in range(0, len(numbers), size):
                batch = numbers[start : start + size]
                infos = [self._infos[number] for number in batch]
                yield from History.from_matrices(
                    infos, self._periods, self._days, self._values(batch)
                )

    def _values(self, batch: list[int]) -> Floats:
        """`[series, day, period]`. A series that is given twice for a day must agree."""
        values = np.full((len(batch), len(self._days), len(self._periods)), np.nan)
        slots, givers = np.full(len(self._infos), -1), np.zeros(len(batch), np.int64)
        slots[batch] = np.arange(len(batch))
        for number, (place, release) in enumerate(self._members):
            column, positions = self._columns[number], self._positions[number]
            known, own = values[:, column], slots[self._numbers[number]]
            rows = (own >= 0).nonzero()[0]
            is_first = not number or column != self._columns[number - 1]
            held = own[rows].tolist()
            if isinstance(positions, slice) and len(set(held)) == len(held) and is_first:
                known[held, positions], givers[held] = release.values[rows], number
                continue
            for slot, given in zip(held, release.values[rows], strict=True):
                info, places = self._infos[batch[slot]], (self._members[givers[slot]][0], place)
                known[slot, positions] = _agreed(
                    info, release.periods, known[slot, positions], given, places, release.day
                )
                givers[slot] = number
        return values


def _run(positions: Ints) -> slice | Ints:
    """Consecutive positions as a slice, which is much quicker to fill."""
    consecutive = len(positions) and (np.diff(positions) == 1).all()
    return slice(positions[0], positions[-1] + 1) if consecutive else positions


def merged(histories: Sequence[Placed], notes: list[str], rule: VintageRule) -> list[History]:
    """One history for each series. Files may overlap, but not disagree."""
    by_series: dict[tuple[str, str], list[Placed]] = defaultdict(list)
    for part in _named_apart([one for one in histories if len(one.history.period)], notes):
        by_series[part.history.info.entity, part.history.info.name].append(part)
    whole, outranked, carrying = [], defaultdict(set), Carrying(rule)
    for (_, name), parts in by_series.items():
        real = [part for part in parts if part.history.real]
        for part in parts if real else ():
            if not part.history.real:
                outranked[part.place].add(name)
        whole.append(joined(real or parts, carrying))
    notes += [
        f"{place}: {listing(sorted(names), 5)} left out, as another input has the true vintages."
        for place, names in outranked.items()
    ]
    notes += carrying.notes()
    return whole


def _named_apart(parts: list[Placed], notes: list[str]) -> Iterator[Placed]:
    """Of two frequencies under one name, the higher keeps it, as calendar years do beside fiscal.

    In a panel, entities' years may start in different months.
    """
    infos = [part.history.info for part in parts]
    ranked = sorted(infos, key=lambda one: (one.frequency.per_year, not one.frequency.is_fiscal))
    finest = {info.name: info.frequency.per_year for info in ranked}
    kept = {(info.name, info.entity): info.frequency for info in ranked}
    renamed = set()
    for part, info in zip(parts, infos, strict=True):
        calendar = info.frequency
        if calendar.per_year != finest[info.name] or calendar is not kept[info.name, info.entity]:
            suffix = SUFFIX if calendar.is_fiscal and calendar.per_year == 1 else f"_{calendar}"
            renamed.add(name := info.name + suffix.replace(" ", "_"))
            part = part._replace(history=replace(part.history, info=replace(info, name=name)))
        yield part
    if renamed:
        notes.append(
            "Where a series came at two frequencies the higher kept the name, which left "
            f"{listing(sorted(renamed), 5)}."
        )


def joined(parts: list[Placed], carrying: Carrying) -> History:
    """One series from its parts. A day that several hold belongs to the first of them."""
    if len(parts) == 1:
        return parts[0].history
    histories = [part.history for part in parts]
    info, real = _described([history.info for history in histories]), histories[0].real
    periods = np.unique(np.concatenate([history.period for history in histories]))
    days = np.unique(np.concatenate([one.vintages if real else [2**30] for one in histories]))
    limits.check(len(periods) * len(days), limits.CELLS, f"values of '{info.name}'", parts[0].place)
    matrix = np.full((len(periods), len(days)), np.nan)
    givers = np.full(len(days), -1)
    for number, (place, history, _) in enumerate(parts):
        own = np.searchsorted(days, history.vintages) if real else np.array([0])
        values = history.values_at(periods[:, None], days[own])
        for at in np.flatnonzero(givers[own] >= 0).tolist():
            places, day = (parts[givers[own[at]]].place, place), days[own[at]] if real else None
            values[:, at] = _agreed(info, periods, matrix[:, own[at]], values[:, at], places, day)
        matrix[:, own], givers[own] = values, np.where(givers[own] < 0, number, givers[own])
    if not real:
        return History.without_vintages(info, periods, matrix[:, 0])
    name = info.with_entity
    for column, giver in enumerate(givers.tolist()):
        place, history, carries = parts[giver]
        if column and carries:
            before, new = matrix[:, column - 1], matrix[:, column]
            mentioned = np.isin(periods, history.period[history.vintage <= days[column]])
            lacking = ~np.isnan(before) & np.isnan(new) & ~mentioned
            if lacking.any():
                follows = giver == givers[column - 1]
                kept = carrying.kept(before, new, lacking, name, place, follows)
                new[kept] = before[kept]
    return History.from_matrix(info, periods, days, matrix)


def _agreed(
    info: SeriesInfo,
    periods: Ints,
    one: Floats,
    other: Floats,
    places: tuple[str, str],
    day: int | None,
) -> Floats:
    """Two accounts of one vintage, each filling the other's gaps."""
    differs = np.abs(one - other) > 1e-12 * np.abs(one)
    if differs.any():
        at = int(differs.argmax())
        subject = info.with_entity
        vintage = "" if day is None else f" in the vintage of {iso(day)}"
        raise InputError(
            f"'{subject}' for {info.frequency.label(periods[at])}{vintage} is "
            f"{one[at]:.12g} in {places[0]} but {other[at]:.12g} in {places[1]}. Give only one of "
            "them, rename one series, or date each in a 'vintage' column."
        )
    return np.where(np.isnan(one), other, one)


def _described(infos: list[SeriesInfo]) -> SeriesInfo:
    """The newest label and unit, and each change of transformation code."""
    if len(infos) == 1:
        return infos[0]
    codes = sorted({code for info in infos for code in info.codes})
    changes = [code for at, code in enumerate(codes) if not at or code[1] != codes[at - 1][1]]
    label = next((info.label for info in reversed(infos) if info.label), "")
    unit = next((info.unit for info in reversed(infos) if info.unit), "")
    return replace(infos[0], label=label, unit=unit, codes=tuple(changes))

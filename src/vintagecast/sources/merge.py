"""One archive from the series of many files."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from vintagecast.core.arrays import Floats, Ints
from vintagecast.core.history import History, SeriesInfo
from vintagecast.core.periods import iso
from vintagecast.errors import InputError
from vintagecast.sources import limits
from vintagecast.sources.found import Release

#: A history or a release, with the place it came from.
Placed = tuple[str, History]
PlacedRelease = tuple[str, Release]


def from_releases(releases: Sequence[PlacedRelease]) -> Iterator[Placed]:
    families: dict[str, list[PlacedRelease]] = defaultdict(list)
    for placed in sorted(releases, key=lambda placed: placed[1].day):
        families[placed[1].family].append(placed)
    for family, members in families.items():
        place = members[0][0] if len(members) == 1 else f"the {family} releases"
        yield from ((place, history) for history in _family(members))


def _family(members: list[PlacedRelease]) -> Iterator[History]:
    days = np.unique([release.day for _, release in members])
    periods = np.unique(np.concatenate([release.periods for _, release in members]))
    rows: dict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
    for number, (_, release) in enumerate(members):
        for row, info in enumerate(release.series):
            rows[info.entity, info.name].append((number, row))
    columns = [int(np.searchsorted(days, release.day)) for _, release in members]
    positions = [np.searchsorted(periods, release.periods) for _, release in members]
    for held in rows.values():
        infos = [members[number][1].series[row] for number, row in held]
        matrix = np.full((len(days), len(periods)), np.nan)
        before = -1
        for number, row in held:
            place, release = members[number]
            column, values = matrix[columns[number]], release.values[row]
            if before >= 0 and columns[before] == columns[number]:
                places = (members[before][0], place)
                earlier = column[positions[number]]
                values = _agreed(infos[0], release.periods, earlier, values, places, release.day)
            column[positions[number]], before = values, number
        yield History.from_matrix(_described(infos), periods, days, matrix.T)


def merged(histories: Sequence[Placed], notes: list[str]) -> list[History]:
    """One history for each series. Files may overlap, but not disagree."""
    by_series: dict[tuple[str, str], list[Placed]] = defaultdict(list)
    for place, history in _named_apart([one for one in histories if len(one[1].period)], notes):
        by_series[history.info.entity, history.info.name].append((place, history))
    return [_joined(parts, notes) for parts in by_series.values()]


def _named_apart(histories: list[Placed], notes: list[str]) -> Iterator[Placed]:
    """One spelling for each name. Of two frequencies, the higher keeps it."""
    finest: dict[str, SeriesInfo] = {}
    for _, history in histories:
        info, known = history.info, finest.get(history.info.name)
        if known is None or info.frequency.per_year > known.frequency.per_year:
            finest[info.name] = info
    renamed = {}
    for place, history in histories:
        info = history.info
        if info.frequency != finest[info.name].frequency:
            renamed[info.name] = name = f"{info.name}_{info.frequency}"
            history = replace(history, info=replace(info, name=name))
        yield place, history
    if renamed:
        notes.append(
            f"{len(renamed)} series came at more than one frequency. The highest keeps the name, "
            f"and the others are named like {next(iter(renamed.values()))}."
        )


def _joined(parts: list[Placed], notes: list[str]) -> History:
    real = [part for part in parts if part[1].real]
    if real and len(real) < len(parts):
        place, history = next(part for part in parts if not part[1].real)
        notes.append(
            f"{place}: '{history.info.name}' was left out, as {real[0][0]} has its true vintages."
        )
    parts = real or parts
    if len(parts) == 1:
        return parts[0][1]
    info = _described([history.info for _, history in parts])
    periods = np.unique(np.concatenate([history.period for _, history in parts]))
    days = np.unique(np.concatenate([h.vintages if real else [2**30] for _, h in parts]))
    limits.check(len(periods) * len(days), limits.CELLS, f"values of '{info.name}'", parts[0][0])
    matrix = np.full((len(periods), len(days)), np.nan)
    givers = np.full(len(days), -1)
    for number, (place, history) in enumerate(parts):
        own = np.searchsorted(days, history.vintages) if real else np.array([0])
        values = history.values_at(periods[:, None], days[own])
        for at in np.flatnonzero(givers[own] >= 0).tolist():
            places, day = (parts[givers[own[at]]][0], place), days[own[at]] if real else None
            values[:, at] = _agreed(info, periods, matrix[:, own[at]], values[:, at], places, day)
        matrix[:, own], givers[own] = values, number
    if real:
        return History.from_matrix(info, periods, days, matrix)
    return History.without_vintages(info, periods, matrix[:, 0])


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
        subject = f"{info.name} {info.entity}".strip()
        vintage = "" if day is None else f" in the vintage of {iso(day)}"
        raise InputError(
            f"'{subject}' for {info.frequency.label(periods[at])}{vintage} is "
            f"{one[at]:.12g} in {places[0]} but {other[at]:.12g} in {places[1]}. Give only one of "
            "them, rename one series, or date each in a 'vintage' column."
        )
    return np.where(np.isnan(one), other, one)


def _described(infos: list[SeriesInfo]) -> SeriesInfo:
    """The newest label and unit, and each change of transformation code."""
    codes = sorted({code for info in infos for code in info.codes})
    changes = [code for at, code in enumerate(codes) if not at or code[1] != codes[at - 1][1]]
    label = next((info.label for info in reversed(infos) if info.label), "")
    unit = next((info.unit for info in reversed(infos) if info.unit), "")
    return replace(infos[0], label=label, unit=unit, codes=tuple(changes))

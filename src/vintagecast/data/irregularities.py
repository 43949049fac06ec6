"""Suspect cells, changes of unit and level shifts, found from a series' own values."""

from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from vintagecast.data.arrays import Floats
from vintagecast.data.snapshot import Irregularity, Series
from vintagecast.data.stationarity import is_persistent, is_trending
from vintagecast.stats.outliers import median

#: What statistical offices write for a missing value.
_CODES = (-99.0, -99.9, -99.99, -999.0, -999.9, -999.99, -9999.0, -99999.0, -999999.0)
_FEWEST = 6
#: A cell or a unit is doubted from this factor on, among values that move by less than _STEADY.
_LEAP, _STEADY = np.log(4), np.log(1.5)
#: A leap, and a shift, is this many times any other change around it.
_LEAPS_OUT, _STANDS_OUT = 8, 3
#: A shift is also this many times the change that nine in ten fall short of.
_RARE = 5
_LASTING = 3


class Kind(StrEnum):
    CELL = "suspect cell"
    LAST_CELL = "suspect last value"
    UNIT = "change of unit"
    SHIFT = "level shift"
    JUMP = "jump"


#: Forecasts and outturns on either side of these are not comparable.
FAULTS = (Kind.CELL, Kind.LAST_CELL, Kind.UNIT)


class Mended(NamedTuple):
    """A series on the footing of its latest sound value, and what was `found` in it."""

    series: Series
    found: tuple[Irregularity, ...] = ()


def mended(series: Series) -> Mended:
    """Suspect cells interpolated, and values before a change of unit rescaled.

    A last value is doubted only if it is a 0, a code or out by a power of ten. Any other may be
    a true collapse, and stays.
    """
    if not _may_leap(series.values):
        return Mended(series)
    held = np.flatnonzero(~np.isnan(series.values))
    values = series.values[held]
    if len(held) < _FEWEST:
        return Mended(series)
    reach, found = _reach(series), []

    def note(kind: Kind, place: int, usual: float) -> None:
        published = float(series.values[held[place]])
        found.append(Irregularity(kind, series.start + int(held[place]), published, float(usual)))

    bad = np.isin(values, _CODES)
    bad &= -values > _STANDS_OUT * np.abs(values[~bad]).max(initial=0)
    if (values[~bad] >= 0).all() and (values == 0).sum() <= max(len(values) // 20, 1):
        for place in np.flatnonzero(values == 0).tolist():
            near = values[max(place - reach, 0) : place + reach + 1]
            near = near[near > 0]
            steady = _is_steady(np.diff(np.log(near)), _STEADY)
            # A series on its way down may reach zero in one more step.
            bad[place] = steady and near.min() > 1.5 * np.abs(np.diff(near)).max()
    sound = np.flatnonzero(~bad)
    if len(sound) < _FEWEST - 1:
        return Mended(series)
    changes = np.diff(np.log(values[sound])) if values[sound].min() > 0 else np.zeros(0)
    leaps = np.abs(changes) > _LEAP
    for place in np.flatnonzero(leaps).tolist():
        around = slice(max(place - reach, 0), place + reach + 1)
        others, leap, after = changes[around][~leaps[around]], changes[place], sound[place + 1]
        if bad[sound[place]] or not _is_steady(others, abs(leap) / _LEAPS_OUT):
            continue
        noise = _STANDS_OUT * np.abs(others).max()
        tens = np.log(10) * np.round(leap / np.log(10))
        is_tens = abs(leap - tens) < min(noise, _STEADY)
        nearby = leaps[around].sum()
        if nearby > 2:  # Seasons, or a series that moves in leaps.
            continue
        if place + 1 == len(changes):
            bad[after] = is_tens and nearby == 1
        elif abs(leap + changes[place + 1]) < noise:
            bad[after] = True
        elif nearby == 1 and place == 0:
            bad[sound[0]] = True
        elif nearby == 1:
            note(Kind.UNIT, int(after), series.values[held[sound[place]]])
            values[:after] *= np.exp(tens if is_tens else leap - median(others))
    values[bad] = np.interp(held[bad], held[~bad], values[~bad])
    last_sound = np.flatnonzero(~bad)[-1]
    whole = series.values.copy()
    whole[held] = values
    for place in np.flatnonzero(bad).tolist():
        if place > last_sound:
            whole[held[place]] = _continued(whole[: held[place]], series.frequency.per_year)
        note(Kind.LAST_CELL if place > last_sound else Kind.CELL, place, whole[held[place]])
    return Mended(replace(series, values=whole), tuple(found))


def spliced(series: Series) -> Mended:
    """Values before a level shift moved to the new level.

    A jump is too recent to tell, and is taken to last only in a persistent series.
    """
    held = np.flatnonzero(~np.isnan(series.values))
    if len(held) < 2 * _FEWEST:
        return Mended(series)
    known, reach, found = series.values[held], _reach(series), []
    relative = known.min() > 0 and is_trending(known)
    values = np.log(known) if relative else known
    changes = np.diff(values)
    changes -= median(changes)
    sizes = np.abs(changes)
    usual = np.sort(sizes)[int(0.9 * (len(sizes) - 1))]
    whole = series.values.copy()
    for place in np.flatnonzero((sizes > _RARE * usual) & (usual > 0)):
        before, after = sizes[max(place - reach, 0) : place], sizes[place + 1 :][:reach]
        if not len(before) or sizes[place] < _STANDS_OUT * np.append(before, after).max():
            continue
        lasting, first = len(after) + 1 >= _LASTING, int(held[place + 1])
        if lasting and abs(changes[place + 1 :][:reach].sum()) > sizes[place] / 2:
            continue
        kind = Kind.SHIFT if lasting else Kind.JUMP
        found.append(Irregularity(kind, series.start + first, known[place + 1], known[place]))
        if lasting or is_persistent(values[: place + 1]):
            # The levels on either side tell more than the one change, as far as that allows.
            old, new = values[: place + 1][-reach:], values[place + 1 :][:reach]
            shift = np.clip(
                median(new) - median(old), changes[place] - usual, changes[place] + usual
            )
            whole[:first] = whole[:first] * np.exp(shift) if relative else whole[:first] + shift
    return Mended(replace(series, values=whole) if found else series, tuple(found))


def _may_leap(values: Floats) -> bool:
    """A quick test that most series fail."""
    low = float(np.fmin.reduce(values, initial=np.inf))
    if low <= 0:
        return low == 0 or low in _CODES
    if np.fmax.reduce(values, initial=0) <= 4 * low:
        return False
    logs = np.log(values[~np.isnan(values)])
    return bool(np.abs(logs[1:] - logs[:-1]).max() > _LEAP)


def _reach(series: Series) -> int:
    """How far the neighbourhood extends: over a year, so that no season looks irregular."""
    return max(series.frequency.per_year + 1, _FEWEST)


def _is_steady(changes: Floats, limit: float) -> bool:
    """Small but moving. A rate that is held and then cut is not."""
    sizes = np.abs(changes)
    return len(sizes) >= _LASTING and bool(sizes.max() < limit and median(sizes) > 0)


def _continued(values: Floats, per_year: int) -> float:
    """The last value, moved as it was at this season in the last three years."""
    changes = np.diff(values)[::-1][per_year - 1 :: per_year][:3]
    changes, last = changes[~np.isnan(changes)], values[~np.isnan(values)][-1]
    moved = last + (median(changes) if len(changes) else 0)
    return float(moved if moved * last > 0 else last)

"""Preparing a series: chains of logs, differences and growth rates, and the names they go by."""

import math
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from vintagecast.data.arrays import Floats, lagged
from vintagecast.data.calendar import Calendar


class _Link(NamedTuple):
    """One operation, which compares a value with its base, `span` periods before."""

    kind: Literal["log", "difference", "growth", "relative change"]
    span: int = 0
    compounded: int = 1

    def between(self, level: Floats, base: Floats) -> Floats:
        if self.kind == "log":
            return np.log(np.where(level > 0, level, np.nan))
        if self.kind == "difference":
            return level - base
        if self.kind == "relative change":
            return level / np.where(base == 0, np.nan, base) - 1
        ratio = level / np.where((base > 0) & (level >= 0), base, np.nan)
        return 100 * (ratio**self.compounded - 1)

    def apply(self, levels: Floats) -> Floats:
        return self.between(levels, lagged(levels, self.span) if self.span else levels)

    def undo(self, path: Floats, earlier: Floats) -> Floats:
        if self.kind == "log":
            return np.exp(path)
        if self.kind == "growth":
            path = np.maximum(1 + path / 100, 0) ** (1 / self.compounded)
        elif self.kind == "relative change":
            path = 1 + path
        span, base = self.span, earlier[..., -self.span :]
        levels = np.full((*path.shape[:-1], span + path.shape[-1]), np.nan)
        levels[..., span - base.shape[-1] : span] = base
        levels[..., span:] = path
        operation = np.add if self.kind == "difference" else np.multiply
        for season in range(min(span, path.shape[-1])):
            levels[..., season::span] = operation.accumulate(levels[..., season::span], axis=-1)
        return levels[..., span:]


@dataclass(frozen=True)
class Chain:
    """Operations applied in turn along the last axis: `Chain().log().difference(12)`.

    The result is NaN where it is undefined: without a base, or for a log or a growth rate of a
    non-positive level.
    """

    links: tuple[_Link, ...] = ()

    def log(self) -> "Chain":
        return Chain((*self.links, _Link("log")))

    def difference(self, span: int = 1, times: int = 1) -> "Chain":
        """A `span` of a year's periods gives the seasonal difference."""
        return Chain(self.links + times * (_Link("difference", span),))

    def growth(self, span: int = 1, compounded: int = 1) -> "Chain":
        """The percentage change, as if it went on for `compounded` spans."""
        return Chain((*self.links, _Link("growth", span, compounded)))

    def relative_change(self) -> "Chain":
        """The change as a fraction of the value before, which may be negative."""
        return Chain((*self.links, _Link("relative change", 1)))

    @property
    def spans(self) -> list[int]:
        """How far back each comparison reaches."""
        return [link.span for link in self.links if link.span]

    @property
    def reach(self) -> int:
        """How many earlier periods a value needs."""
        return sum(self.spans)

    @property
    def is_relative(self) -> bool:
        """Whether it works on ratios of levels, not on their differences."""
        return any(link.kind != "difference" for link in self.links)

    def apply(self, levels: Floats) -> Floats:
        for link in self.links:
            levels = link.apply(levels)
        return levels

    def undo(self, path: Floats, earlier_levels: Floats) -> Floats:
        """The levels that follow `earlier_levels` along a transformed path."""
        if not self.links:
            return path
        first, rest = self.links[0], Chain(self.links[1:])
        if rest.links:
            path = rest.undo(path, first.apply(earlier_levels))
        return first.undo(path, earlier_levels)


class Transform(StrEnum):
    """The unit in which a target is forecast and scored."""

    LEVEL = "level"
    DIFF = "diff"
    LOG = "log"
    GROWTH = "growth"
    ANNUALISED = "annualised"
    YOY = "yoy"

    @property
    def is_rate(self) -> bool:
        """Whether it is a percentage change, and so the same in any base year."""
        return self in (Transform.GROWTH, Transform.ANNUALISED, Transform.YOY)

    @property
    def description(self) -> str:
        return _DESCRIPTIONS[self]

    def chain(self, frequency: Calendar) -> Chain:
        return _chains(frequency.per_year)[self]

    def reach(self, frequency: Calendar) -> int:
        """How many periods back the value it compares with lies."""
        return self.chain(frequency).reach

    def between(self, level: Floats, base: Floats, frequency: Calendar) -> Floats:
        """The transformed value, from a level and the level `reach` periods before."""
        links = self.chain(frequency).links
        return links[0].between(level, base) if links else level

    def apply(self, levels: Floats, frequency: Calendar) -> Floats:
        """Transform consecutive periods along the last axis."""
        return self.chain(frequency).apply(levels)

    def undo(self, path: Floats, earlier_levels: Floats, frequency: Calendar) -> Floats:
        """Levels from a transformed path (last axis) that follows `earlier_levels`."""
        return self.chain(frequency).undo(path, earlier_levels)


@cache
def _chains(per_year: int) -> dict[Transform, Chain]:
    return {
        Transform.LEVEL: Chain(),
        Transform.DIFF: Chain().difference(),
        Transform.LOG: Chain().log(),
        Transform.GROWTH: Chain().growth(),
        Transform.ANNUALISED: Chain().growth(compounded=per_year),
        Transform.YOY: Chain().growth(per_year),
    }


_DESCRIPTIONS = {
    Transform.LEVEL: "as published",
    Transform.DIFF: "change on the period before",
    Transform.LOG: "natural log",
    Transform.GROWTH: "% change on the period before",
    Transform.ANNUALISED: "% change on the period before, annualised",
    Transform.YOY: "% change on a year before",
}

#: FRED-MD's transformation codes, by the names that `--code` accepts.
CODES = {"level": 1, "diff": 2, "diff2": 3, "log": 4, "logdiff": 5, "logdiff2": 6, "growthdiff": 7}
CHAIN_OF_CODE = {
    1: Chain(),
    2: Chain().difference(),
    3: Chain().difference(times=2),
    4: Chain().log(),
    5: Chain().log().difference(),
    6: Chain().log().difference(times=2),
    7: Chain().relative_change().difference(),
}


def apply_code(levels: Floats, code: int) -> Floats:
    """Apply a transformation code (1 to 7) along the last axis."""
    return CHAIN_OF_CODE[code].apply(levels)


def last_levels(levels: Floats, count: int) -> Floats:
    """The base from which to undo a path: the last `count` levels, with gaps interpolated."""
    if len(last := levels[len(levels) - count :]) == count and not math.isnan(last.sum()):
        return last.copy()
    held = np.flatnonzero(~np.isnan(levels))
    return np.interp(np.arange(-count, 0) + len(levels), held, levels[held])

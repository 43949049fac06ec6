"""Periods and days as integers.

A day counts from 1970-01-01. An annual period is its year, a quarterly one `4 * year + quarter - 1`
and a monthly one `12 * year + month - 1`. A weekly or daily period is its day.
"""

import re
from datetime import date, timedelta
from enum import StrEnum
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from vintagecast.core.arrays import Ints
from vintagecast.errors import InputError

Ordinal = TypeVar("Ordinal", int, Ints)

_EPOCH = date(1970, 1, 1)
_EPOCH_MONTH = 1970 * 12


class Frequency(StrEnum):
    """How often a series is observed. Methods take one integer or an array of them."""

    ANNUAL = "annual"
    QUARTERLY = "quarterly"
    MONTHLY = "monthly"
    WEEKLY = "weekly"
    DAILY = "daily"

    @property
    def months(self) -> int:
        """Months in a period; 0 for weekly and daily data."""
        return _MONTHS[self]

    @property
    def per_year(self) -> int:
        return _PER_YEAR[self]

    @property
    def noun(self) -> str:
        return _NOUNS[self]

    def first_day(self, period: Ordinal) -> Ordinal:
        if not self.months:
            return period
        month = np.asarray(period * self.months - _EPOCH_MONTH).astype("datetime64[M]")
        return _like(period, month.astype("datetime64[D]").astype(np.int64))

    def last_day(self, period: Ordinal) -> Ordinal:
        return self.first_day(period + 1) - 1 if self.months else period

    def period_of(self, day: Ordinal) -> Ordinal:
        """The period that holds a day."""
        if not self.months:
            return day
        month = np.asarray(day).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
        return _like(day, (month + _EPOCH_MONTH) // self.months)

    def usually_known(self, period: Ordinal) -> Ordinal:
        """The day on which a value without vintages counts as published."""
        if not self.months:
            return period + 1
        months_later = 3 if self is Frequency.ANNUAL else 1
        return Frequency.MONTHLY.last_day((period + 1) * self.months - 1 + months_later)

    def label(self, period: int) -> str:
        """`2019`, `2019Q4`, `2019-12` or an ISO date."""
        if self is Frequency.ANNUAL:
            return str(period)
        if self is Frequency.QUARTERLY:
            return f"{period // 4}Q{period % 4 + 1}"
        if self is Frequency.MONTHLY:
            return f"{period // 12}-{period % 12 + 1:02}"
        return iso(period)

    def labels(self, periods: Ints) -> NDArray[np.object_]:
        distinct, index = np.unique(periods, return_inverse=True)
        return np.array([self.label(period) for period in distinct.tolist()], dtype=object)[index]


_MONTHS = dict(zip(Frequency, (12, 3, 1, 0, 0), strict=True))
_PER_YEAR = dict(zip(Frequency, (1, 4, 12, 52, 365), strict=True))
_NOUNS = dict(zip(Frequency, ("year", "quarter", "month", "week", "day"), strict=True))


def _like(given: Ordinal, result: Any) -> Ordinal:
    return result if isinstance(given, np.ndarray) else int(result)


def day_of(when: date) -> int:
    return when.toordinal() - _EPOCH.toordinal()


def date_of(day: int) -> date:
    return _EPOCH + timedelta(days=int(day))


def iso(day: int) -> str:
    return date_of(day).isoformat()


class Period(NamedTuple):
    """One period. A date is a daily period."""

    frequency: Frequency
    ordinal: int

    @property
    def first_day(self) -> int:
        return self.frequency.first_day(self.ordinal)

    @property
    def last_day(self) -> int:
        return self.frequency.last_day(self.ordinal)

    def __str__(self) -> str:
        return self.frequency.label(self.ordinal)


_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_YEAR = r"(?P<year>[12]\d{3})"
_GAP = r"[-:/._ ]{0,2}"
_SPELLINGS = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        _YEAR,
        rf"{_YEAR}{_GAP}q0?(?P<quarter>[1-4])",
        rf"q(?P<quarter>[1-4]){_GAP}{_YEAR}",
        rf"(?P<quarter>[1-4])q{_GAP}{_YEAR}",
        rf"{_YEAR}(?:{_GAP}m|[-:/])(?P<month>\d\d?)",
        rf"(?P<month>\d\d?)[-/.]{_YEAR}",
        rf"(?P<name>[a-z]{{3,9}}){_GAP}{_YEAR}",
        rf"{_YEAR}{_GAP}(?P<name>[a-z]{{3,9}})",
        rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?:[t ]\d\d:\d\d[\d:.+z-]*)?",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
        rf"(?P<day>\d\d?){_GAP}(?P<name>[a-z]{{3,9}}){_GAP}{_YEAR}",
        rf"(?P<name>[a-z]{{3,9}})\.? (?P<day>\d\d?),? {_YEAR}",
    )
]


def month_number(name: str) -> int | None:
    """1 to 12 for an English month name or its first three or more letters."""
    name = name.casefold()
    matches = (n for n, full in enumerate(_MONTH_NAMES, 1) if full.startswith(name))
    return next(matches, None) if len(name) >= 3 else None


def match_period(text: str) -> Period | None:
    """The period that a text spells without ambiguity, or None."""
    folded = text.strip().casefold()
    found = next(filter(None, (spelling.fullmatch(folded) for spelling in _SPELLINGS)), None)
    if found is None:
        return None
    parts = found.groupdict()
    year = int(parts["year"])
    if "quarter" in parts:
        return Period(Frequency.QUARTERLY, 4 * year + int(parts["quarter"]) - 1)
    if len(parts) == 1:
        return Period(Frequency.ANNUAL, year)
    month = int(parts["month"]) if "month" in parts else month_number(parts["name"]) or 0
    try:
        when = date(year, month, int(parts.get("day", 1)))
    except ValueError:
        return None
    if "day" in parts:
        return Period(Frequency.DAILY, day_of(when))
    return Period(Frequency.MONTHLY, 12 * year + month - 1)


def parse_period(text: str, place: str) -> Period:
    """A period or date typed by the user at `place` (an option's name, say)."""
    period = match_period(text)
    if period is None:
        raise InputError(
            f"{place}: '{text[:60]}' is not a period or a date. "
            "Write it like 2019, 2019Q4, 2019-12 or 2019-12-31."
        )
    return period


class Span(NamedTuple):
    """First and last period; None leaves an end open."""

    start: Period | None = None
    end: Period | None = None

    @classmethod
    def parse(cls, start: str | None, end: str | None) -> "Span":
        first = parse_period(start, "--start") if start else None
        last = parse_period(end, "--end") if end else None
        if first and last and first.first_day > last.last_day:
            raise InputError(f"--start {first} is after --end {last}. Swap them.")
        return cls(first, last)

    def bounds(self, frequency: Frequency) -> tuple[int, int]:
        """The first and last ordinal inside the span, at another frequency."""
        return (
            frequency.period_of(self.start.first_day) if self.start else -(2**30),
            frequency.period_of(self.end.last_day) if self.end else 2**30,
        )

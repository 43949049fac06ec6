"""The tables that a desk publishes, read from an outlook's paths."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

import numpy as np

from vintagecast.data import quantiles
from vintagecast.data.arrays import Floats
from vintagecast.data.calendar import Calendar
from vintagecast.data.snapshot import Prediction
from vintagecast.data.stationarity import is_trending
from vintagecast.data.transforms import Transform
from vintagecast.engine.identities import Identity
from vintagecast.engine.paths import Outlook, Target, bands_of, paths_of_each
from vintagecast.models.design.alignment import last_period_by, period_reaching

Row = dict[str, object]

YEAR_ON_YEAR = "Year on year"
_LAST_ON_LAST = {2: "H2 on H2", 4: "Q4 on Q4", 12: "December on December"}
DISCREPANCY = "discrepancy"


class Span(NamedTuple):
    """Periods of a calendar: the last that is published, then those that the paths complete."""

    calendar: Calendar
    first: int
    last: int

    @classmethod
    def of(cls, target: Target, calendar: Calendar) -> "Span":
        own, periods = target.levels.frequency, target.periods
        ends = (period_reaching(own, calendar, one) - 1 for one in (periods.start, periods.stop))
        return cls(calendar, *ends)

    @property
    def periods(self) -> range:
        return range(self.first, self.last + 1)


def unit_on(target: Target, calendar: Calendar) -> Transform:
    """A year is given as growth for a growth rate or a trending level, and else as an average."""
    own = target.request.transform
    if calendar.per_year > 1 or calendar.months == target.levels.frequency.months:
        return own
    grows = own.is_rate or is_trending(target.levels.values)
    return Transform.GROWTH if grows else own


def calendars_of(target: Target, years: Calendar) -> list[Calendar]:
    """Its years, and its quarters or half-years."""
    own = target.levels.frequency
    if own.per_year == 1:
        return [own]
    inside = own if own.per_year < 12 else Calendar.QUARTERLY
    return [years if (years.shift - own.shift) % own.months == 0 else _years_of(own), inside]


def of(outlooks: Mapping[tuple[str, str], Outlook], years: Calendar) -> tuple[list[Row], list[Row]]:
    """From outlooks by source and entity: figures by year and quarter, and growth by year."""
    periods: list[Row] = []
    growth: list[Row] = []
    each = zip(outlooks.items(), paths_of_each([*outlooks.values()]), strict=True)
    for ((source, entity), outlook), drawn in each:
        for name, made in outlook.predictions.items():
            target, cells = outlook.targets.each[name], outlook.targets.cells[name]
            longer = set(calendars_of(target, years)) - {target.levels.frequency}
            completed = any(len(Span.of(target, one).periods) > 1 for one in longer)
            paths = drawn()[:, cells] if completed else made.values[None]
            place: Row = {"source": source, "series": name, "entity": entity}
            periods += [place | row for row in _by_period(target, made, paths, years)]
            growth += [place | row for row in _annual_growth(target, paths)]
    return periods, growth


def _by_period(target: Target, made: Prediction, paths: Floats, years: Calendar) -> Iterator[Row]:
    """The first period on each calendar is published."""
    for calendar in calendars_of(target, years):
        span, unit = Span.of(target, calendar), unit_on(target, calendar)
        is_own = calendar is target.levels.frequency
        figures = target.figures(paths[:1] if is_own else paths, *span, unit)
        table = np.column_stack([figures[0], bands_of(figures)])
        if is_own:
            table[1:, 0], table[1:, 1:] = made.values, made.quantiles
        table[0, 1:] = np.nan
        for period, numbers in zip(span.periods, map(_numbers, table), strict=True):
            if not np.isnan(numbers["value"]):
                place = {"frequency": calendar.value, "period": calendar.label(period)}
                yield {**place, "unit": unit.value, "published": period == span.first, **numbers}


def _annual_growth(target: Target, paths: Floats) -> Iterator[Row]:
    """On the year, and from its last period to the next one's, for each year the paths complete."""
    own, years = target.levels.frequency, Calendar.ANNUAL
    if own.per_year == 1 or own.shift or unit_on(target, years) is not Transform.GROWTH:
        return
    if not (span := Span.of(target, years).periods[1:]):
        return
    first, last = (last_period_by(own, years, year) for year in (span[0], span[-1]))
    on_year = target.figures(paths, years, span[0], span[-1], Transform.GROWTH)
    on_last = target.figures(paths, own, first, last, Transform.YOY)[:, :: own.per_year]
    growth = np.stack([on_year, on_last], axis=2).reshape(len(paths), -1)
    table = np.column_stack([growth[0], bands_of(growth)])
    labels = product(span, (YEAR_ON_YEAR, _LAST_ON_LAST[own.per_year]))
    for (year, measure), numbers in zip(labels, map(_numbers, table), strict=True):
        if not np.isnan(numbers["value"]):
            yield {"year": str(year), "measure": measure, **numbers}


def base_effects(target: Target, centre: Floats) -> Iterator[Row]:
    """Each change in a rate on the year: what drops out of the comparison, and what comes in.

    The base effect is the change that would occur if the level stood still in that period.
    """
    own, periods = target.levels.frequency, target.periods
    if target.request.transform is not Transform.YOY or own.per_year == 1:
        return
    year = own.per_year
    levels = target.levels_between(centre[None], periods.start - year - 1, periods[-1])[0]
    rates = Transform.YOY.between(levels[year:], levels[:-year], own)
    standing_still = Transform.YOY.between(levels[year:-1], levels[1:-year], own)
    for period, before, still, now in zip(periods, rates, standing_still, rates[1:], strict=False):
        effects = {"change": now - before, "base_effect": still - before, "momentum": now - still}
        yield {"period": own.label(period), "value": now, **effects}


def contributions(outlook: Outlook, identity: Identity, years: Calendar) -> Iterator[Row]:
    """What each term adds to the total's growth or change; or to the left side, if not a level."""
    total, own = outlook.targets.each[identity.total], identity.frequency
    for calendar in dict.fromkeys([*calendars_of(total, years)[: identity.is_sum], own]):
        span, unit = Span.of(total, calendar), unit_on(total, calendar)
        if not unit.reach(calendar):
            unit = Transform.GROWTH if is_trending(total.levels.values) else Transform.DIFF
        reach = unit.reach(calendar) * identity.is_sum
        first = last_period_by(own, calendar, span.first - reach - 1) + 1
        periods = range(first, last_period_by(own, calendar, span.last) + 1)
        sides = identity.along(outlook.targets, outlook.centre[None], periods)[:, 0]
        sides = np.vstack([sides, sides[0] - sides[1:].sum(axis=0)])
        sides = sides.reshape(len(sides), -1, calendar.months // own.months).mean(axis=-1)
        if reach:
            left, base = sides[0, reach:], sides[0, :-reach]
            # Growth for each unit of change in the total, also where that change is nil.
            nudged = np.where(left == base, base * (1 + 1e-9) + 1e-300, left)
            rate = unit.between(nudged, base, calendar) / (nudged - base)
            sides = rate * (sides[:, reach:] - sides[:, :-reach])
        about = {"series": identity.total, "frequency": calendar.value}
        about["unit"] = unit.value if reach else ""
        rounding = 1e-7 * np.nanmax(np.abs(sides), initial=0)
        for period, (whole, *parts) in zip(span.periods, sides.T, strict=True):
            for term, part in zip([*identity.terms, DISCREPANCY], parts, strict=True):
                if not np.isnan(whole + part) and (term != DISCREPANCY or abs(part) > rounding):
                    row = {"period": calendar.label(period), "component": term}
                    yield about | row | {"contribution": part, "total": whole}


def _years_of(own: Calendar) -> Calendar:
    return Calendar.ANNUAL.starting_in(own.start_month)


def _numbers(row: Floats) -> dict[str, float]:
    return dict(zip(("value", *quantiles.COLUMNS), row.tolist(), strict=True))

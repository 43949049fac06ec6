"""What a forecast round says, in sentences for a committee."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd

from vintagecast.data.calendar import Calendar, iso, month_name
from vintagecast.data.irregularities import FAULTS, Kind
from vintagecast.data.transforms import Transform
from vintagecast.engine.news import Cause
from vintagecast.engine.paths import Target
from vintagecast.errors import listing
from vintagecast.report.conclusions import track_record
from vintagecast.report.wording import counted, joined
from vintagecast.results.forecast import PREVIOUS, REPAIRED, ForecastResult, Scenario

#: By periods in a year.
PERIODS_SHOWN = {1: 12, 2: 12, 4: 16, 12: 30}
#: The targets that get sentences of their own.
MOST_DESCRIBED = 5
#: A judgement that the model gives less chance than this stands out.
UNLIKELY = 0.1
_NAMED = 3
#: A move of this share of the 80% band is worth a sentence.
_NOTICEABLE = 0.1
_COMMON_WORDS = {"Real", "Nominal", "Consumer", "Core", "Unemployment", "Payroll", "Industrial"}
_COMMON_WORDS |= {"Housing", "Federal", "Policy", "Retail", "Producer", "Corporate", "Money"}
_RATE_WORDS = {Transform.ANNUALISED: " (annualised)", Transform.YOY: " on a year earlier"}
_IRREGULAR = {
    Kind.CELL: "The value{of} for {period}, {value}, looks like an error: about {usual} would fit. "
    "Check that cell.",
    Kind.LAST_CELL: "The value{of} for {period}, {value}, looks like an error: about {usual} would "
    "fit. The bands allow for its being true. Check that cell before using this forecast.",
    Kind.UNIT: "There is a break in {period}{in_}, from {usual} to {value}, which looks like a "
    "change of unit. The forecast is in the new one.",
    Kind.SHIFT: "There is a break in {period}: the level{of} shifted from {usual} to {value}.",
    Kind.JUMP: "In {period} {series} jumped from {usual} to {value}, far beyond its usual "
    "changes. It is too soon to tell whether that will last.",
}


@dataclass(frozen=True, eq=False)
class Subject:
    """A target of one entity, as sentences name it and its figures."""

    name: str
    entity: str
    label: str
    target: Target

    @property
    def unit(self) -> Transform:
        return self.target.request.transform

    @cached_property
    def decimals(self) -> int:
        """Enough to show a tenth of the series' usual change, and at least one for a rate."""
        series = self.target.levels.transformed(self.unit)
        recent = pd.Series(series.values[-PERIODS_SHOWN[series.frequency.per_year] :])
        usual = recent.diff().abs().median()
        usual = usual if usual > 0 else recent.diff().abs().mean()
        digits = int(np.clip(1 - np.round(np.log10(usual)), 0, 12)) if usual > 0 else 2
        return max(min(digits, 1 + (recent.abs().median() < 1)), 1) if self.unit.is_rate else digits

    def number(
        self,
        value: float,
        unit: str | None = None,
        finer: int = 0,
        sign: str = "",
        longer: bool = False,
    ) -> str:
        """Growth over periods `longer` than its own has one decimal, as desks publish it."""
        is_own = unit in (None, self.unit) and not (longer and self.unit.is_rate)
        decimals = self.decimals if is_own else 1
        return f"{value:{sign}z,.{decimals + finer}f}"

    def figure(self, value: float, unit: str | None = None, longer: bool = False) -> str:
        return self.number(value, unit, longer=longer) + "%" * Transform(unit or self.unit).is_rate

    def gap(self, value: float, unit: str | None = None) -> str:
        points = " percentage points" * Transform(unit or self.unit).is_rate
        is_small = abs(value) < 10.0 ** (1 - self.decimals)
        return self.number(abs(value), unit, int(is_small)) + points

    def period(self, label: str) -> str:
        year, _, month = label.partition("-")
        is_month = self.target.levels.frequency is Calendar.MONTHLY and month.isdecimal()
        return f"{month_name(int(month))} {year}" if is_month else label

    def expected(self, row: pd.Series) -> str:
        """`GDP to grow 1.9% (annualised) in 2025Q4`."""
        value, when = row["value"], f"in {self.period(row['period'])}"
        if self.unit.is_rate or self.unit is Transform.DIFF:
            rise = "grow" if self.unit.is_rate else "rise by"
            fall = "fall" if self.unit.is_rate else "fall by"
            size = self.figure(abs(value)) + _RATE_WORDS.get(self.unit, "")
            return f"{self.label} to {rise if value >= 0 else fall} {size} {when}"
        what = "the log of " * (self.unit is Transform.LOG) + self.label
        return f"{what} to be {self.figure(value)} {when}"


def in_sentence(label: str) -> str:
    """`the unemployment rate`, from `Unemployment rate`. Proper names keep their capitals."""
    first, _, rest = label.partition(" ")
    if not rest or rest.istitle() or not first.istitle():
        return label
    article = "the " * (label.endswith((" rate", " index", " yield")) and first != "The")
    return f"{article}{first.lower() if first in _COMMON_WORDS else first} {rest}"


def subjects_of(result: ForecastResult) -> list[Subject]:
    """The targets of the first entity that has a forecast."""
    (_, entity), outlook = next(iter(result.outlooks.items()))
    return [
        Subject(
            name,
            entity,
            " in ".join(filter(None, [in_sentence(result.labels[name]), entity])),
            target,
        )
        for name, target in outlook.targets.each.items()
    ]


def conclusions(result: ForecastResult) -> Iterator[str]:
    subjects = subjects_of(result)
    first, table = subjects[0], result.forecasts
    table = table[table["entity"] == first.entity]
    lead = result.desk if (table["source"] == result.desk).any() else table["source"].iloc[0]
    described = [
        (one, own)
        for one in subjects[:MOST_DESCRIBED]
        if len(own := table[(table["series"] == one.name) & (table["source"] == lead)])
    ]
    for place, (subject, path) in enumerate(described):
        said = _expectation(subject, path.iloc[0], explained=not place)
        if len(subjects) > 1:
            said += "".join(f" {one}" for one in _years(result, subject, lead))
        yield said
        if not place:
            yield from _changes(result, subjects)
            yield from _irregularities(result, subjects)
            yield from _left_out(result)
    if len(subjects) == 1:
        if len(path := described[0][1]) > 1:
            last = path.iloc[-1]
            yield f"For {first.period(last['period'])} we expect {_ranged(first, last)}."
        yield from _years(result, first, lead)
    yield from _judgement(result, subjects)
    for scenario in result.scenarios:
        yield _scenario(result, scenario, subjects)
    yield from _others(result, first, table, lead)
    yield from _consensus(result, subjects)
    yield from _base_effects(result, subjects)
    if result.news is not None and result.changes is None:
        yield _news(result, result.news, first)
    if result.first.board:
        record, *rest = track_record(result.first.board)
        named = record.replace("Track record.", f"Track record for {first.label}.")
        yield from [named] if subjects[1:] else [record, *rest]


def _expectation(subject: Subject, row: pd.Series, explained: bool) -> str:
    said, chance = f"We expect {subject.expected(row)}", row["probability_of_fall"]
    if np.isnan(row["q10"]):
        return f"{said}."
    if row["q10"] == row["q90"]:
        return f"{said}, with no uncertainty shown."
    band = f"between {subject.figure(row['q10'])} and {subject.figure(row['q90'])}"
    if not explained:
        return f"{said} (80% chance: {band})."
    line = "of a figure below zero"
    if row["fall_below"]:
        line = f"of a figure below the last one, {subject.figure(row['fall_below'])},"
    elif subject.unit.reach(subject.target.levels.frequency):
        line = "of a fall"
    return f"{said}, with an 80% chance of a figure {band}. The chance {line} is {percent(chance)}."


def percent(chance: float) -> str:
    return "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"


def _ranged(subject: Subject, row: pd.Series) -> str:
    band = f" (80% chance: between {subject.figure(row['q10'])} and {subject.figure(row['q90'])})"
    return subject.figure(row["value"]) + ("" if np.isnan(row["q10"]) else band)


def _years(result: ForecastResult, subject: Subject, source: str) -> Iterator[str]:
    rows = result.summary
    rows = rows[(rows["series"] == subject.name) & (rows["entity"] == subject.entity)]
    rows = rows[(rows["source"] == source) & ~rows["published"]]
    rows = rows[[Calendar(one).per_year == 1 for one in rows["frequency"]]] if len(rows) else rows
    if len(rows) and subject.target.levels.frequency.per_year > 1:
        years = joined(
            (f"{subject.figure(r.value, r.unit, True)} in {r.period}" for r in rows.itertuples()), 4
        )
        is_growth = Transform(rows["unit"].iloc[0]).is_rate
        yield f"On that path, {'annual growth' if is_growth else 'the annual average'} is {years}."


def _changes(result: ForecastResult, subjects: list[Subject]) -> Iterator[str]:
    """For each target, its first period that is still a forecast."""
    if result.changes is None or result.previous_day is None:
        return
    since = f"Since the round of {iso(result.previous_day)}, the"
    if result.changes.empty:
        yield f"The round of {iso(result.previous_day)} shares no forecast with this one."
    for subject in subjects[:_NAMED]:
        own = result.changes[result.changes["series"] == subject.name]
        if not len(own := own[~own["published"].astype(bool)]):
            continue
        rows = own[own["period"] == own["period"].iloc[0]]
        finer = int(abs(rows["change"].iloc[0]) < 10.0 ** (1 - subject.decimals))
        percent_sign = "%" * subject.unit.is_rate
        was, now = (
            subject.number(rows[name].iloc[0], finer=finer) + percent_sign
            for name in ("previous", "current")
        )
        news = rows[rows["cause"] == Cause.NEW_DATA].sort_values("effect", key=abs)["group"]
        chief = [in_sentence(result.labels.get(one, one)) for one in news.tail(int(len(news) > 1))]
        words = {Cause.NEW_DATA.value: "".join(f" (most of all on {one})" for one in chief)}
        causes = rows.groupby("cause")["effect"].sum().sort_values(key=abs, ascending=False)
        parts = [
            f"{cause} {size}{words.get(cause, '')}"
            for cause, effect in causes.items()
            if (size := subject.number(effect, finer=finer, sign="+")).strip("+-0.,")
        ]
        what = f"{since} forecast of {subject.label} for {subject.period(rows['period'].iloc[0])}"
        moved = f"is unchanged at {now}" if was == now else f"has gone from {was} to {now}"
        yield f"{what} {moved}{': ' * bool(parts)}{joined(parts)}."
        since = "The"


def _judgement(result: ForecastResult, subjects: list[Subject]) -> Iterator[str]:
    if (table := result.judgement) is None:
        return
    by_name = {one.name: one for one in subjects}
    for row in table.sort_values("probability", kind="stable").head(_NAMED).itertuples():
        subject, done = by_name[row.series], []
        if not np.isnan(row.probability):
            done += [f"puts it at {subject.figure(row.judged, row.unit)}"]
        done += [f"makes its bands {row.width:g} times as wide"] * (row.width not in (0, 1))
        done += ["treats it as certain"] * (row.width == 0)
        done += [f"tilts its risks {'up' if row.skew > 0 else 'down'}wards"] * bool(row.skew)
        said = (
            f"For {subject.label} in {subject.period(row.period)} the model has "
            f"{subject.figure(row.model, row.unit)}, and our judgement {joined(done) or 'agrees'}"
            + f" ({row.reason.rstrip('.')})"
            * bool(row.reason)
        )
        if np.isnan(row.probability) or not row.difference:
            yield f"{said}."
        else:
            side = "high" if row.difference > 0 else "low"
            chance = percent(row.probability)
            yield f"{said}. By the model, the chance of a figure that {side} is {chance}."
    if len(table) > _NAMED:
        yield f"The table of judgement lists {counted(len(table) - _NAMED, 'more figure')}."
    yield from _spillover(result, table, by_name)


def _spillover(
    result: ForecastResult, view: pd.DataFrame, by_name: dict[str, Subject]
) -> Iterator[str]:
    """The figure that judgement moved most, for the width of its band, without naming it."""
    before = next((one.name for one in result.scenarios if one.is_baseline), result.model)
    table, key = result.forecasts, ["series", "period"]
    rows = table[table["source"] == result.desk].merge(table[table["source"] == before], on=key)
    rows = rows[~rows.set_index(key).index.isin(view.set_index(key).index)]
    moves = (rows["value_x"] - rows["value_y"]).abs() / (rows["q90_y"] - rows["q10_y"])
    if (moves > _NOTICEABLE).any():
        row = rows.loc[moves.idxmax()]
        subject = by_name[row["series"]]
        yield (
            "Judgement also carries to later periods and related series. Most of all, it moves the "
            f"forecast of {subject.label} for {subject.period(row['period'])} from "
            f"{subject.figure(row['value_y'])} to {subject.figure(row['value_x'])}."
        )


def _scenario(result: ForecastResult, scenario: Scenario, subjects: list[Subject]) -> str:
    assumed = list(scenario.assumed["series"].unique())
    moved = [one for one in subjects if one.name not in assumed] or subjects
    effects = []
    for subject in moved[:_NAMED]:
        own = scenario.differences[scenario.differences["series"] == subject.name]
        own = own[own["frequency"] == subject.target.levels.frequency]
        row = own.loc[own["difference"].abs().idxmax()]
        side = "higher" if row["difference"] > 0 else "lower"
        what = f"growth of {subject.label}" if subject.unit.is_rate else subject.label
        gap, when = subject.gap(row["difference"]), subject.period(row["period"])
        effects.append(f"{what} is up to {gap} {side} (in {when})")
    paths, said = joined(in_sentence(result.labels[name]) for name in assumed), joined(effects)
    shocked = joined(in_sentence(result.labels[name]) for name in scenario.shocked)
    if scenario.is_baseline:
        return f"We assume the given path of {paths}. Against the model's own, {said}."
    kind = (
        "This is what has tended to come with such a path, not what it would cause."
        if not scenario.shocked
        else f"It is brought about by shocks to {shocked} "
        "alone, so these are its effects if the assumed order of the series is right."
    )
    return f"In the scenario '{scenario.name}', which sets {paths}, {said}. {kind}"


def _others(
    result: ForecastResult, subject: Subject, table: pd.DataFrame, lead: str
) -> Iterator[str]:
    table = table[table["series"] == subject.name]
    period, silent = table["period"].iloc[0], {lead, PREVIOUS, *(s.name for s in result.scenarios)}
    rows = table[(table["period"] == period) & ~table["source"].isin(silent)]
    ours = subject.figure(table.loc[table["source"] == lead, "value"].iloc[0])
    view = result.judgement
    told = (
        view is not None and ((view["series"] == subject.name) & (view["period"] == period)).any()
    )
    adds_nothing = (rows["value"].map(subject.figure) == ours) | told
    rows = rows[(rows["source"] != result.model) | ~adds_nothing]
    names = {result.model: "the model alone gives"} if result.model != lead else {}
    names[REPAIRED] = "our forecast, corrected from its own record, is"
    said = [
        f"{names.get(r.source, f'{r.source} says')} {subject.figure(r.value)}"
        for r in rows.itertuples()
    ]
    if said:
        yield f"For {subject.label} in {subject.period(period)}, {joined(said)}."


def _consensus(result: ForecastResult, subjects: list[Subject]) -> Iterator[str]:
    if (table := result.consensus) is None:
        return
    for subject in subjects[:MOST_DESCRIBED]:
        own = table[(table["series"] == subject.name) & (table["entity"] == subject.entity)]
        for source, rows in islice(own.groupby("source"), 2):
            ours, theirs = (
                joined((subject.figure(one, rows["unit"].iloc[0], True) for one in rows[name]), 4)
                for name in ("ours", "value")
            )
            periods = joined(rows["period"], 4)
            yield f"For {subject.label} in {periods} we have {ours}, where {source} has {theirs}."


def _base_effects(result: ForecastResult, subjects: list[Subject]) -> Iterator[str]:
    """Those of the coming year, which the published data have settled already."""
    table = result.base_effects
    for subject in [one for one in subjects[:MOST_DESCRIBED] if one.unit is Transform.YOY][:1]:
        year = subject.target.levels.frequency.per_year
        if table is None or not len(
            own := table[table["series"] == subject.name].head(year).dropna()
        ):
            return
        usual = own["base_effect"].median()
        row = own.loc[(own["base_effect"] - usual).abs().idxmax()]
        yield (
            f"Base effects are what drops out of the comparison with a year earlier. For "
            f"{subject.label} the most unusual one falls in {subject.period(row['period'])}: it "
            f"{'adds' if row['base_effect'] > 0 else 'takes off'} {subject.gap(row['base_effect'])}"
            f", where the typical one {'adds' if usual > 0 else 'takes off'} {subject.gap(usual)}."
        )


def _irregularities(result: ForecastResult, subjects: list[Subject]) -> Iterator[str]:
    """Suspect cells and changes of unit of any age, and recent shifts."""
    found, others = result.irregularities, set()
    for subject in subjects:
        series, several = subject.target.levels, len(subjects) > 1
        first = series.frequency.label(series.end + 1 - PERIODS_SHOWN[series.frequency.per_year])
        own = found[found["series"] == subject.name]
        own = own[(own["period"] >= first) | own["kind"].isin(FAULTS)]
        others.update(own["entity"][own["entity"] != subject.entity])
        words = {"of": f" of {subject.label}" * several, "in_": f" in {subject.label}" * several}
        words["series"] = subject.label if several else "the series"
        for row in own[own["entity"] == subject.entity].tail(_NAMED).itertuples():
            value, usual = (f"{float(f'{one:.4g}'):,.10g}" for one in (row.value, row.usual))
            yield _IRREGULAR[row.kind].format(period=row.period, value=value, usual=usual, **words)
    if others:
        named = listing(sorted(others), 6)
        yield f"The table irregularities lists suspect cells or breaks in {named}."


def _left_out(result: ForecastResult) -> Iterator[str]:
    """A panel's entities that no source could forecast."""
    failures = result.failures[~result.failures["entity"].isin(result.forecasts["entity"])]
    for reason, rows in islice(failures.drop_duplicates("entity").groupby("reason"), 3):
        yield f"There is no forecast for {listing(rows['entity'], 6)}: {reason}."


def _news(result: ForecastResult, news: pd.DataFrame, subject: Subject) -> str:
    def signed(value: float) -> str:
        return subject.number(value, finer=1, sign="+")

    first, by_kind = news.iloc[0], news.groupby("kind")["impact"].sum()
    releases = news[news["kind"] == Cause.RELEASE]
    by_series = releases.groupby("series")["impact"].sum().sort_values(key=abs, ascending=False)
    largest = [
        f"{in_sentence(result.labels[series])} ({signed(impact)})"
        for series, impact in by_series.head(_NAMED).items()
        if signed(abs(impact)) != signed(0)
    ]
    several = len(releases) > 1
    period = subject.target.levels.frequency.label(subject.target.periods.start)
    was, now = (subject.number(first[f"forecast_{end}"], finer=1) for end in ("before", "after"))
    return (
        f"Since {first['since']} the model's forecast of {subject.label} for "
        f"{subject.period(period)} has gone from {was} to {now}: "
        f"{signed(by_kind.get(Cause.RELEASE, 0))} from {counted(len(releases), 'release')}, "
        f"{signed(by_kind[Cause.REVISIONS])} from revisions and "
        f"{signed(by_kind[Cause.REESTIMATION])} from re-estimation."
        + (f" The news that counted most: {joined(largest)}." if several and largest else "")
    )

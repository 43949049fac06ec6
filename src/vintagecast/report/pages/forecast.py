"""The forecast report."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from vintagecast.data.calendar import Calendar
from vintagecast.data.snapshot import Failure
from vintagecast.data.transforms import Transform
from vintagecast.engine.news import Cause
from vintagecast.errors import listing
from vintagecast.evaluation.samples import ALL
from vintagecast.evaluation.scoreboard import Scoreboard
from vintagecast.report.assumptions import information, model_facts, model_notes
from vintagecast.report.document import Block, Chart, Layer, Report, Section, Table
from vintagecast.report.notes import facts
from vintagecast.report.pages import explanation, forecast_round, scoreboard
from vintagecast.report.pages.forecast_conclusions import (
    MOST_DESCRIBED,
    PERIODS_SHOWN,
    Subject,
    conclusions,
    subjects_of,
)
from vintagecast.report.pages.forecast_round import titled
from vintagecast.report.pages.scoreboard import varying
from vintagecast.report.wording import joined
from vintagecast.results.forecast import PREVIOUS, REPAIRED, ForecastResult

_BANDS = (("q05", "q95"), ("q10", "q90"), ("q25", "q75"))
_RANGE = {"value": "Forecast", "q10": "80% band from", "q90": "to"}
_LARGEST_NEWS, _MOST_QUARTERS = 12, 13
#: A page takes about 9 kB for each.
_MOST_ENTITIES = 1_000
_METHOD = (
    "The models were given only what counts as published on the day of the forecast. A band is "
    "the range that should hold that share of outcomes."
)
_RECORD_METHOD = (
    "The track record repeats the model's forecast at the same point of earlier release cycles, "
    "each time with the data that count as known on that day. The bands follow the series' current "
    "volatility, and are scaled by how those errors compared with the bands of their day."
)
_NEWS_METHOD = (
    "A release's effect is the change in the forecast when its expected value gives way to the "
    "published one. Releases go in one at a time, in the order of publication, so the effects sum "
    "to the change. They describe the model, not causes."
)


def page(result: ForecastResult) -> Report:
    subjects, board = subjects_of(result), result.first.board
    names, day = (
        [result.labels[name] for name in result.each],
        result.frequency.day_label(result.day),
    )
    unit = "given with each series" if names[1:] else result.first.request.transform.description
    stated, records = {"Series": joined(names), "Unit": unit, "As of": day}, []
    if board:
        records = [_records(result)] if names[1:] else _record(board)
        stated = stated | facts(board) | (stated if names[1:] else {})
        stated["Track record"] = stated.pop("Target periods", "none yet")
    if result.kept_in:
        stated["Kept as"] = f"{result.kept_in.name}, in the folder of rounds"
    entities = _entities(result)
    of_entities = partial(_of_entities, entities[:_MOST_ENTITIES])
    own = [*_outlook(result, subjects), *forecast_round.sections(result), _news(result)]
    own, explained = [*own, _members(result)], explanation.sections(result)
    if len(entities) > _MOST_ENTITIES:
        own, explained = [*map(of_entities, own)], [*map(of_entities, explained)]
    method = [
        _METHOD,
        *[_RECORD_METHOD] * bool(board),
        *[_NEWS_METHOD] * (result.news is not None),
    ]
    return Report(
        "Forecast round" if names[1:] else f"Forecast: {stated['Series']}",
        f"As of {day}. {information(result.timing)}",
        [*own, *records, *explained],
        [*method, *forecast_round.method(result)],
        list(conclusions(result)),
        list(_notes(result)),
        stated | model_facts(result.plan, result.timing, result.frequency),
        day,
    )


def _entities(result: ForecastResult) -> list[str]:
    """Those that have a forecast."""
    return list(dict.fromkeys(entity for _, entity in result.outlooks))


def _of_entities(entities: list[str], section: Section) -> Section:
    def cut(frame: pd.DataFrame) -> pd.DataFrame:
        return frame[frame["entity"].isin([*entities, ""])] if "entity" in frame else frame

    def shown(block: Block) -> Block:
        if isinstance(block, Chart):
            layers = [replace(one, frame=cut(one.frame)) for one in block.layers]
            return replace(block, layers=layers)
        return replace(block, frame=cut(block.frame)) if isinstance(block, Table) else block

    return replace(section, blocks=list(map(shown, section.blocks)))


def _notes(result: ForecastResult) -> Iterator[str]:
    if (count := len(_entities(result))) > _MOST_ENTITIES:
        yield (
            f"The report shows the forecasts of the first {_MOST_ENTITIES:,} of {count:,} "
            "entities. The track record and the CSV files cover them all."
        )
    for name, one in result.each.items():
        of = f" for {name}" * (len(result.each) > 1)
        if one.unscored:
            yield f"There is no track record{of}. {one.unscored}"
    if not any(one.board or one.record or one.unscored for one in result.each.values()):
        yield "There is no earlier forecast, and so no track record."
    others = list(result.each.items())[1:]
    if grown := [name for name, one in others if one.chosen and one.request.transform.is_rate]:
        yield (
            f"These are positive and trending, so their growth on the period before is forecast: "
            f"{listing(grown, 6)}. Use --transform SERIES=UNIT to choose another unit."
        )
    yield from model_notes(result)
    yield from forecast_round.notes(result)
    if isinstance(change := result.first.change, Failure) and result.first.news_since is not None:
        since = result.frequency.day_label(result.first.news_since)
        yield f"The change since {since} cannot be explained: {change.reason}."


def _history(result: ForecastResult) -> pd.DataFrame:
    """The latest periods as now published."""
    frames, held = [], set(_entities(result)[:_MOST_ENTITIES])
    for (name, entity), levels in (one for one in result.published.items() if one[0][1] in held):
        series = levels.transformed(result.each[name].request.transform)
        series = series.since(series.end + 1 - PERIODS_SHOWN[series.frequency.per_year])
        rows = {"period": series.frequency.labels(series.periods), "value": series.values}
        frames.append(pd.DataFrame({"series": name, "entity": entity, **rows}))
    return titled(pd.concat(frames, ignore_index=True), result)


def _outlook(result: ForecastResult, subjects: list[Subject]) -> list[Section]:
    table, history = titled(_desk_first(result.forecasts, result), result), _history(result)
    select, several = varying(table, "variable", "source", "entity"), len(result.each) > 1
    fan = _joined_to(history, table)
    beside = table[table["source"].isin([result.model, PREVIOUS, REPAIRED])]
    beside = beside[beside["source"] != result.desk].rename(columns={"source": "line"})
    layers = [
        *(
            Layer("band", fan, "period", low, name="50, 80 and 90% bands", upper=high)
            for low, high in _BANDS
        ),
        Layer("line", history, "period", "value", name="Published", tone="ink"),
        Layer("line+points", fan, "period", "value", name="Forecast"),
        Layer("line", beside, "period", "value", by="line", dashed=True),
    ]
    title = "The forecast and its bands" if several else result.labels[subjects[0].name]
    unit = "" if several else subjects[0].unit.description
    note = "A fall is an outturn below zero."
    if table["fall_below"].any():
        note = "A fall is below the last value, or below zero for a series that can be negative."
    shown = table.assign(chance=100 * table["probability_of_fall"])
    columns = {"period": "Period", **_RANGE, "chance": "Chance of a fall, %"}
    decimals = dict.fromkeys(
        _RANGE, max(one.decimals for one in subjects[:MOST_DESCRIBED]) + (not several)
    ) | {"chance": 0}
    annual = result.annual
    detail: list[Block] = [
        Table("Forecast", shown, columns, select, decimals, note, not several, answer=[*_RANGE]),
        Table(
            "Growth by calendar year, %",
            titled(annual, result) if len(annual) else annual,
            {"year": "Year", "measure": "Measure", **_RANGE},
            select,
            note="From the published periods and the forecast path, without later revisions.",
            answer=["value"],
        ),
        Table(
            "Probability of a fall, from the LSTM's path",
            result.tables.get("contraction", pd.DataFrame()),
            {"period": "Period", "probability": "Probability"},
            varying(table, "source", "entity"),
        ),
    ]
    chart = Chart("fan", title, layers, "", unit, select, scale="whole" if several else "usual")
    summaries = list(_summaries(result, subjects))
    return [
        Section("The outlook", [chart, *summaries[: 2 * several]], opens=True),
        Section("The forecast in detail", [*detail, *summaries[2 * several :]]),
    ]


def _summaries(result: ForecastResult, subjects: list[Subject]) -> Iterator[Table]:
    """Series down and periods across: years, then quarters."""
    if result.summary.empty:
        return
    table, by_name = _desk_first(result.summary, result), {one.name: one for one in subjects}
    is_year = table["frequency"].map(lambda one: Calendar(one).per_year == 1)
    for rows, title in ((table[is_year], "By year"), (table[~is_year], "By quarter")):
        if len(result.each) == 1 and (rows["frequency"] == result.frequency).all():
            continue
        rows = rows[rows["source"].isin(rows.loc[~rows["published"], "source"])]
        if rows.empty:
            continue
        periods = sorted(rows.loc[rows["source"] == result.desk, "period"].unique())[
            :_MOST_QUARTERS
        ]
        cells = [
            (
                by_name[row.series].number(
                    row.value, row.unit, longer=row.frequency != result.each[row.series].frequency
                )
                if row.series in by_name
                else f"{row.value:.4g}"
            )
            + "*" * row.published
            for row in rows.itertuples()
        ]
        units = rows["unit"].map(lambda one: _measure(Transform(one)))
        rows = rows.assign(name=rows["series"].map(result.labels), measure=units, cell=cells)
        key = ["source", "entity", "name", "measure"]
        wide = rows[[*key, "series"]].drop_duplicates()
        wide = wide.merge(
            rows.pivot(index=[*key, "series"], columns="period", values="cell").reset_index()
        )
        yield Table(
            title,
            wide.fillna(""),
            {"name": "Series", "measure": "Measure"} | {one: one for one in periods},
            varying(wide, "source", "entity"),
            note="* Published. Shorter periods are averaged before growth is worked out.",
            headline=len(result.each) > 1,
            key=["name"],
            answer=periods[1:3],
        )


def _desk_first(table: pd.DataFrame, result: ForecastResult) -> pd.DataFrame:
    """The page opens on the first source, which must be the one that its sentences are about."""
    return table.sort_values("source", key=lambda names: names != result.desk, kind="stable")


def _measure(unit: Transform) -> str:
    words = {Transform.LEVEL: "average level", Transform.ANNUALISED: "% growth, annualised"}
    words |= {Transform.GROWTH: "% growth", Transform.YOY: "% on a year earlier"}
    return words.get(unit, unit.description)


def _joined_to(history: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """Each fan opens from the last published value."""
    last = history.groupby(["variable", "entity"]).tail(1)
    starts = table[["source", "variable", "entity"]].drop_duplicates().merge(last)
    starts = starts.assign(**{end: starts["value"] for band in _BANDS for end in band})
    return pd.concat([starts, table], ignore_index=True)


def _record(board: Scoreboard) -> list[Section]:
    scores, *others = scoreboard.sections([board])
    return [replace(scores, title="Track record"), *others]


def _records(result: ForecastResult) -> Section:
    """Every target's, against the autoregression."""
    table = result.accuracy
    assert table is not None
    table = table[(table["group"] == ALL) & (table["source"] == result.model)]
    table = titled(table.drop_duplicates(["series", "steps"]), result)
    columns = {"steps": "Periods ahead", "n": "Forecasts", "bias": "Bias", "rmse": "RMSE"}
    columns |= {"rmse_ratio": "Ratio", "mae": "Mean absolute error"}
    note = (
        "The RMSE is the typical size of the model's errors, and the ratio is to that of an "
        "autoregression, a regression on the series' own past. A positive bias means too low."
    )
    shown = {name: heading for name, heading in columns.items() if name in table}
    block = Table("The model's past errors", table, shown, ["variable"], note=note, answer=["rmse"])
    return Section("Track record", [block])


def _news(result: ForecastResult) -> Section:
    blocks: list[Block] = []
    name, unit = result.labels[result.first.request.target], result.first.request.transform
    if (path := result.nowcast_path) is not None and len(path):
        title = f"The model's forecast of {name} for {path['period'].iloc[0]}, as data came in"
        layer = Layer("line+points", path, "origin", "value", by="source")
        blocks.append(Chart("nowcast_path", title, [layer], y_title=unit.description))
    if (news := result.news) is None:
        return Section("The latest data", blocks)
    names = [
        f"{result.labels[row.series]}, {row.period}"
        if row.kind == Cause.RELEASE
        else row.kind.capitalize()
        for row in news.itertuples()
    ]
    news = news.assign(name=names)
    releases = news[news["series"].notna()].sort_values("impact", key=abs, ascending=False)
    largest, rest = releases.iloc[:_LARGEST_NEWS], releases["impact"].iloc[_LARGEST_NEWS:]
    others = pd.DataFrame({"name": [f"{len(rest)} other releases"], "impact": [rest.sum()]})
    parts = pd.concat([largest, others[: len(rest)], news[news["series"].isna()]])
    columns = {"name": "Release", "published": "Published"}
    if largest["expected"].notna().any():
        columns["expected"] = "Expected"
    pairs = [_told_apart(*one) for one in zip(largest["expected"], largest["actual"], strict=True)]
    blocks += [
        Chart(
            "news",
            f"Effects on that forecast since {news['since'].iloc[0]}",
            [Layer("hbar", parts, "name", "impact")],
            rules=[0],
            note="Re-estimation is the change to equations fitted to the newer data.",
        ),
        Table(
            "The releases that counted most",
            largest.assign(expected=[one[0] for one in pairs], actual=[one[1] for one in pairs]),
            columns | {"actual": "Actual", "impact": "Effect"},
            key=["name"],
            answer=["impact"],
        ),
    ]
    return Section("The latest data", blocks)


def _told_apart(expected: float, actual: float) -> tuple[str, str]:
    """With enough decimals for two digits of their difference."""
    gap = abs(expected - actual) if abs(expected - actual) > 0 else abs(actual) / 1000 or 1
    decimals = int(np.clip(1 - np.floor(np.log10(gap)), 0, 6))
    return "" if np.isnan(expected) else f"{expected:z,.{decimals}f}", f"{actual:z,.{decimals}f}"


def _members(result: ForecastResult) -> Section:
    members = result.tables.get("members", pd.DataFrame(columns=["value"])).dropna(subset="value")
    if len(members):
        named = members if "series" in members else members.assign(series=next(iter(result.each)))
        last = {(name, entity): one for (name, entity), one in result.published.items()}
        own = [last[key] for key in zip(named["series"], named["entity"], strict=True)]
        periods = [
            one.frequency.label(one.end + step)
            for one, step in zip(own, named["steps"], strict=True)
        ]
        members = titled(named, result).assign(period=periods, model=named["source"])
    columns = {"period": "Period", "member": "Method", "value": "Forecast", "weight": "Weight"}
    select = varying(members, "variable", "model", "entity")
    table = Table("Methods and their weights", members, columns, select, answer=["value", "weight"])
    return Section("Inside the model", [table])

"""Finished forecasts of targets in the cache, so that a change of judgement refits nothing."""

import hashlib
import io
import json
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd
import pyarrow as pa

from vintagecast import cache
from vintagecast.api.forecast.target import Work, forecast_target, scored
from vintagecast.data.archive import Archive
from vintagecast.data.forecasts import Forecasts
from vintagecast.data.snapshot import Failure
from vintagecast.engine.fitting import as_json, from_json, versions
from vintagecast.engine.news import News
from vintagecast.engine.plan import Plan
from vintagecast.engine.walk import LISTS, Walk
from vintagecast.parallel import Workers, run_tasks
from vintagecast.results.forecast import TargetForecast, TrackRecord


def each_target(work: Work) -> dict[str, TargetForecast]:
    """Workers take whole targets where several are left, and otherwise the one's origins."""
    names = list(work.asked.questions)
    keys = _keys(work, names) if _may_be_stored(work) else {}
    entries = {name: cache.load(key) for name, key in keys.items()}
    made = {name: _opened(work, name, entry) for name, entry in entries.items() if entry}
    left, alone = [name for name in names if name not in made], Workers(jobs=1)
    outer, inner = (work.workers, alone) if left[1:] else (alone, work.workers)
    found = run_tasks(forecast_target, work._replace(workers=inner), left, outer, "Forecasting")
    for name, one in zip(left, found, strict=True):
        made[name] = one
        if name in keys and not one.walk.failures["reason"].str.contains("Error").any():
            cache.store(keys[name], _packed(one))
    return {name: made[name] for name in names}


def _may_be_stored(work: Work) -> bool:
    """A panel would fill the cache, and a user's own model cannot be told by its settings."""
    return len(work.asked.days) == 1 and all(one.spec for one in work.models.values())


def _keys(work: Work, names: list[str]) -> dict[str, str]:
    code = cache.code_version("api", "evaluation", "results"), versions()
    shared = code, _digest(work.asked.archive), work.asked.days, work.study.record
    news = {names[0]: ("news", work.study.news_since)}
    return {
        name: cache.key_of(shared, news.get(name), _asked(work.plan(name)[0])) for name in names
    }


def _asked(plan: Plan) -> tuple[object, ...]:
    """Members count too: a combination's settings name a file of equations, but not its content."""
    models = [
        (one.name, one.model.cache_key) for stage in plan.stages for one in stage if one.model
    ]
    return [one.name for one in plan.sources], models, plan.requests, plan.supplied.table.to_csv()


def _digest(archive: Archive) -> str:
    digest = hashlib.sha256()
    for one in archive:
        digest.update(repr((one.info, one.real, one.true_from, len(one.period))).encode())
        for column in (one.period, one.vintage, one.value, one.vintages):
            digest.update(column.tobytes())
    return digest.hexdigest()


def _packed(one: TargetForecast) -> bytes:
    """A line of JSON, then the tables that it names, one Arrow stream after another."""
    walk = one.walk
    tables = {"forecasts": walk.forecasts.table} | {name: getattr(walk, name) for name in LISTS}
    tables |= one.record._asdict() if one.record else {}
    news = one.change if isinstance(one.change, News) else None
    more = {"earlier": one.earlier and one.earlier.table, "path": one.nowcast_path}
    more["news"] = news and news.effects
    tables |= {name: table for name, table in more.items() if isinstance(table, pd.DataFrame)}
    head = {
        "news_since": one.news_since,
        "change": news[:3] if news else one.change,
        "tables": list(tables),
        "details": {name: table.to_dict("records") for name, table in walk.details.items()},
        "latest": [list(walk.latest), as_json(list(walk.latest.values()))],
        "first_origin": one.first_origin,
        "unscored": one.unscored,
    }
    content = io.BytesIO()
    content.write(json.dumps(head).encode() + b"\n")
    for table in map(pa.Table.from_pandas, tables.values()):
        with pa.ipc.new_stream(content, table.schema) as writer:
            writer.write_table(table)
    return content.getvalue()


def _opened(work: Work, name: str, entry: bytes) -> TargetForecast:
    content = io.BytesIO(entry)
    head, (plan, models) = json.loads(content.readline()), work.plan(name)
    tables: Mapping[str, pd.DataFrame] = {
        table: pa.ipc.open_stream(content).read_pandas() for table in head["tables"]
    }
    keys, predictions = head["latest"]
    failures, explosive, uncalibrated = (tables[table] for table in LISTS)
    walk = Walk(Forecasts(tables["forecasts"]), failures, explosive, uncalibrated, {}, {})
    details = {table: pd.DataFrame(rows) for table, rows in head["details"].items()}
    latest = dict(zip(map(tuple, keys), from_json(predictions), strict=True))
    record = [tables[table] for table in TrackRecord._fields if table in tables]
    earlier, change = tables.get("earlier"), head["change"]
    if change:
        change = News._make([*change, tables["news"]]) if "news" in tables else Failure(*change)
    archive, seed = work.asked.archive, work.study.seed
    return TargetForecast(
        plan=plan,
        walk=replace(walk, details=details, latest=latest),  # type: ignore[arg-type]
        frequency=work.asked.archive.frequency(name),
        chosen=work.asked.questions[name].chosen,
        first_origin=head["first_origin"],
        board=None if earlier is None else scored(archive, models, Forecasts(earlier), seed),
        record=TrackRecord(*record) if record else None,
        nowcast_path=tables.get("path"),
        news_since=head["news_since"],
        change=change,
        unscored=head["unscored"],
    )

"""What an audit reads: a record, its outturns, any predictors, and the entities' groups."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from vintagecast.api.inputs import Loader
from vintagecast.api.scoring import dated, targets_of, without_needless_name
from vintagecast.data.aggregation import at_frequency_of
from vintagecast.data.archive import Archive
from vintagecast.data.availability import backdated
from vintagecast.data.calendar import EARLIEST, LATEST, Calendar
from vintagecast.data.fiscal_years import calendar_of
from vintagecast.data.forecasts import Forecasts
from vintagecast.data.history import History
from vintagecast.data.names import find_name, match_name
from vintagecast.data.transforms import Transform
from vintagecast.errors import InputError
from vintagecast.evaluation.alignment import align, implied_transform
from vintagecast.evaluation.pairing import EVENTS
from vintagecast.io import Loaded
from vintagecast.io.publishers import income_groups
from vintagecast.io.publishers.weo_series import SUBJECTS
from vintagecast.models.pooled.hellwig import GROWTH, NAMESAKE, NEEDED, series_among
from vintagecast.results.study import Study
from vintagecast.stats.correction import FEWEST_PEERS

#: The name under which the null model finds `--history`.
EARLIER = "earlier outturns"


@dataclass(frozen=True, eq=False)
class Evidence:
    """`forecasts` are aligned to `actuals`, which hold one series, chosen from any `targets`.

    Models learn from `outturns` (the same, replayed before their first vintage), the `earlier`
    ones and the `predictors`, and pool by `groups_by_day`. The tables show `groups`, which are the
    IMF's if there is a `groups_year`. `related` holds the record's other series, as published.
    """

    forecasts: Forecasts
    targets: Sequence[str]
    actuals: Archive
    outturns: Archive
    earlier: Archive
    predictors: Archive
    groups: Mapping[str, str]
    groups_by_day: Mapping[int, Mapping[str, str]]
    groups_year: int | None
    related: Forecasts

    @cached_property
    def with_predictors(self) -> Archive:
        (target,) = self.outturns.names
        apart = (
            _with_info(one, name=target + NAMESAKE) if one.info.name == target else one
            for one in self.predictors
        )
        return Archive([*self.outturns, *apart])


def evidence_of(study: Study, loader: Loader) -> Evidence:
    record = _record(study, loader)
    names = study.target.split("=") if study.target else record.forecasts.table["series"].unique()
    hint = [name for name in names if name] or None
    actuals = loader.load(study.actuals, "data", hint).archive if study.actuals else record.archive
    if not actuals:
        raise InputError("The record holds no outturns. Give them with --actuals.")
    given = loader.load(study.predictors, "any", NEEDED) if study.predictors else None
    if given and not given.archive:
        raise InputError("--predictors holds no data. Give a table with a period column.")
    predictors = given.archive if given else Archive()
    held = sorted({*actuals.names, *predictors.names})
    lags = {find_name(name, held, "--lag series"): days for name, days in study.lag.items()}
    actuals = loader.dated(actuals, lags=lags)
    predictors = loader.dated(predictors, lambda _: (), lags)

    stated = without_needless_name(dated(record, study.steps), actuals, loader.fingerprints)
    whole = stated
    target, targets, stated = _target(
        study, whole, actuals, loader.desk.target if loader.desk else GROWTH
    )
    actuals, notes = at_frequency_of(stated, actuals.select([target]), target)
    loader.notes += notes
    transform = Transform(study.transform or implied_transform(stated, target) or "level")
    forecasts = align(stated, actuals, target, transform, study.forecasts_in)
    if study.entity:
        panel = actuals.panel(target)
        kept = [find_name(name, panel, "--entity") for name in study.entity]
        actuals = Archive(panel[name] for name in set(kept))
        forecasts = forecasts.where(forecasts.table["entity"].isin(kept))
    if given:
        predictors = _predictors(predictors, given.forecasts, record.archive, forecasts)
    earlier = _history(study, loader, actuals, target)
    groups = _groups(study, {**record.groups, **loader.groups(study.groups)}, forecasts)
    outturns = _replayed(actuals, is_target=True)
    related = _related(study, whole, forecasts, targets[target])
    return Evidence(forecasts, [*targets], actuals, outturns, earlier, predictors, *groups, related)


def _related(study: Study, whole: Forecasts, own: Forecasts, names: Sequence[str]) -> Forecasts:
    """The forecasts of other series for the same entities, unless those are enough to pool."""
    since, target = own.table.groupby("entity")["origin"].min(), own.table["series"].iloc[0]
    if (since == since.min()).sum() >= FEWEST_PEERS:
        return Forecasts.join([])
    if study.target:  # The readers have skipped the other series, and may refuse one of them.
        with suppress(InputError):
            whole = dated(Loader(study).forecasts(study.forecasts), study.steps)
    rows = whole.table
    kept = (rows["origin"] >= rows["entity"].map(since)) & (whole.horizons() >= 0)
    rows = rows[kept & ~rows["unit"].isin(EVENTS) & ~rows["series"].isin([*names, target])]
    return Forecasts(rows.assign(series=rows["series"] + " " + rows["unit"] + rows["frequency"]))


def _record(study: Study, loader: Loader) -> Loaded:
    hint = study.target.split("=") if study.target else None
    record = loader.forecasts(study.forecasts, hint)
    if "weo" in record.forecasts.sources and (study.predictors or not study.actuals):
        record = loader.load(study.forecasts, "any", hint)  # Its past years are outturns.
    if not record.forecasts:
        raise InputError("The record holds no forecasts. Give a table of origin, period and value.")
    return record


def _target(
    study: Study, forecasts: Forecasts, actuals: Archive, usual: str
) -> tuple[str, dict[str, list[str]], Forecasts]:
    """The series to audit (the `usual` one, or the first), all held, and its forecasts."""
    series = forecasts.table["series"]
    targets = targets_of(study.target, list(series.unique()), actuals)
    target = match_name(usual, targets) or next(iter(targets))
    rows = forecasts.where(series.isin(targets[target])).table
    return target, targets, Forecasts(rows.assign(series=target))


def _first_vintage(archive: Archive) -> int:
    return min((int(one.vintages[0]) for one in archive if one.real), default=LATEST)


def _replayed(archive: Archive, is_target: bool) -> Archive:
    """Pseudo real time before the first vintage. A series that begins later was not known."""
    first = _first_vintage(archive)
    return Archive(
        backdated(one, is_target) if one.real and one.vintages[0] == first else one
        for one in archive
    )


def _predictors(
    archive: Archive, projections: Forecasts, stated: Archive, forecasts: Forecasts
) -> Archive:
    """The Outlook's series also get the running year's projections and, before its first release,
    the past values `stated` in the record itself.

    Whether they make up Hellwig's predictors is for the models to settle, at each origin.
    """
    made, first = forecasts.table, _first_vintage(archive)
    is_annual = Calendar(made["frequency"].iloc[0]).per_year == 1
    archive = _without_spare_subjects(archive) if is_annual else archive
    oldest = {one.info.name for one in archive if one.real and one.vintages[0] == first}
    archive = _replayed(archive, is_target=False)
    if is_annual and (held := NEEDED.intersection(archive.names)):
        parts = [projections.table[projections.horizons() == 0]]
        for one in (one for one in stated.known_by(first - 1) if one.real and oldest):
            labels = {"series": match_name(one.info.name, oldest), "entity": one.info.entity}
            rows = {"period": one.period, "origin": one.vintage, "value": one.value}
            parts.append(pd.DataFrame(labels | rows))
        further = pd.concat(parts, ignore_index=True)
        archive = archive.with_histories(_extended(archive, further[further["series"].isin(held)]))
    if (made["entity"] == "").all():  # A lone series may name its country.
        panels = map(archive.panel, archive.names)
        archive = Archive(
            _with_info(one, entity="") if len(panel) == 1 else one
            for panel in panels
            for one in panel.values()
        )
    return archive


def _without_spare_subjects(archive: Archive) -> Archive:
    """Without the Outlook's other subjects, unless they came out before Hellwig's predictors."""
    since = {n: min(one.vintages[0] for one in archive.panel(n).values()) for n in archive.names}
    spare = (set(SUBJECTS) - NEEDED).intersection(since)
    return archive.select(
        name
        for name, day in since.items()
        if not (name in spare and series_among([n for n in since if since[n] <= day]))
    )


def _extended(archive: Archive, further: pd.DataFrame) -> Iterator[History]:
    """Histories with `further` rows, each of which counts as published at its origin."""
    panels = {name: archive.panel(name) for name in archive.names}
    columns = [further[name].to_numpy() for name in ("period", "origin", "value")]
    for (name, entity), at in further.groupby(["series", "entity"]).indices.items():
        if not (own := panels[name].get(entity)):
            other = next(iter(panels[name].values()))
            own = _with_info(other.known_by(EARLIEST), entity=entity)
        held = own.period, own.vintage, own.value
        period, day, value = (np.append(a, b[at]) for a, b in zip(held, columns, strict=True))
        order = np.lexsort((day, period))
        rows = period[order], day[order], value[order]
        yield History(own.info, *rows, np.union1d(own.vintages, day), true_from=own.true_from)


def _with_info(history: History, name: str | None = None, entity: str | None = None) -> History:
    info = history.info
    entity = info.entity if entity is None else entity
    return replace(history, info=replace(info, name=name or info.name, entity=entity))


def _history(study: Study, loader: Loader, actuals: Archive, target: str) -> Archive:
    if not study.history:
        return Archive()
    archive = loader.dated(loader.load(study.history, "data").archive, lags={})
    name = archive.names[0] if len(archive.names) == 1 else archive.find(target, "--history")
    own = actuals.panel(target)
    frequency = calendar_of(own)
    panel = archive.panel(name)
    usable = [
        one
        for key, one in panel.items()
        if key in own and one.info.frequency in (frequency, own[key].info.frequency)
    ]
    if not usable:
        raise InputError(f"--history must hold {frequency} values for the entities of --actuals.")
    return Archive(_with_info(one, name=EARLIER) for one in usable)


def _groups(
    study: Study, given: Mapping[str, str], forecasts: Forecasts
) -> tuple[Mapping[str, str], Mapping[int, Mapping[str, str]], int | None]:
    """Those of the tables, those of the models by day, and the year if they are the IMF's."""
    if given:
        return given, {EARLIEST: given}, None
    first_origins = forecasts.table.groupby("entity")["origin"].min()
    year = income_groups.covered(study.groups_year or income_groups.LAST_YEAR)
    shown = income_groups.of_panel(first_origins.index, year)
    by_day = {
        day: income_groups.of_panel(first_origins.index[first_origins < day], listed)
        for listed, day in income_groups.first_days().items()
    }
    return shown, {EARLIEST: shown} if study.groups_year else by_day, year if shown else None

"""What depends on which other files were given."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from vintagecast.core.archive import Archive
from vintagecast.core.forecasts import Forecasts
from vintagecast.core.history import History
from vintagecast.sources.found import Found, Loaded
from vintagecast.sources.publishers import weo_historical
from vintagecast.sources.publishers.countries import AGGREGATE
from vintagecast.sources.publishers.spf import MEAN, MEDIAN
from vintagecast.sources.publishers.weo_layouts import RELEASE


def without_repeated_rounds(parts: list[tuple[str, Found]]) -> list[tuple[str, Found]]:
    """A round in both a release and the IMF's workbook, rounded differently, is the release's."""
    workbooks = [found for _, found in parts if found.layout == weo_historical.LAYOUT]
    others = [found for _, found in parts if found.layout.startswith(RELEASE)]
    if not (workbooks and others):
        return parts
    released = defaultdict(set)
    for release in (release for found in others for release in found.releases):
        for info in release.series:
            released[info.name, info.entity].add(release.day)
    rounds = [_rounds(forecasts).unique() for found in others for forecasts in found.forecasts]
    given = [key for keys in rounds for key in keys]

    def trimmed(found: Found) -> Found:
        return replace(
            found,
            histories=[_without(h, released[h.info.name, h.info.entity]) for h in found.histories],
            forecasts=[one.where(~_rounds(one).isin(given)) for one in found.forecasts],
        )

    return [(place, trimmed(found) if found in workbooks else found) for place, found in parts]


def _rounds(forecasts: Forecasts) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(forecasts.table[["series", "entity", "origin"]])


def _without(history: History, days: set[int]) -> History:
    periods = np.unique(history.period)
    kept = history.vintages[~np.isin(history.vintages, list(days))]
    values = history.values_at(periods[:, None], kept)
    return History.from_matrix(history.info, periods, kept, values)


def reconciled(loaded: Loaded) -> Loaded:
    return _without_aggregates(_with_consensus(loaded))


def _with_consensus(loaded: Loaded) -> Loaded:
    """The survey's mean is its consensus, unless the median is there too."""
    sources = loaded.forecasts.sources
    if MEAN not in sources or MEDIAN in sources:
        return loaded
    table = loaded.forecasts.table.replace({"source": {MEAN: MEDIAN}})
    notes = [*loaded.notes, f"The source '{MEDIAN}' is the survey's mean."]
    return replace(loaded, forecasts=Forecasts.of(table), notes=notes)


def _without_aggregates(loaded: Loaded) -> Loaded:
    """Groups of countries are read on their own, but never join a panel of countries."""
    entities = {history.info.entity for history in loaded.archive}
    entities |= set(loaded.forecasts.table["entity"].unique())
    aggregates = {entity for entity in entities if entity.endswith(AGGREGATE)}
    if not aggregates or not entities - aggregates - {""}:
        return loaded
    return replace(
        loaded,
        archive=Archive(one for one in loaded.archive if one.info.entity not in aggregates),
        forecasts=loaded.forecasts.where(~loaded.forecasts.table["entity"].isin(aggregates)),
        notes=[*loaded.notes, f"{len(aggregates)} aggregates were left out, beside countries."],
    )

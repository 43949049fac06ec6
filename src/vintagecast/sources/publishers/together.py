"""What depends on which other files were given."""

from dataclasses import replace

from vintagecast.core.archive import Archive
from vintagecast.sources.found import Loaded
from vintagecast.sources.publishers.countries import AGGREGATE
from vintagecast.sources.publishers.spf import MEAN, MEDIAN


def reconciled(loaded: Loaded) -> Loaded:
    return _without_aggregates(_with_consensus(loaded))


def _with_consensus(loaded: Loaded) -> Loaded:
    """The survey's mean is its consensus, unless the median is there too."""
    sources = loaded.forecasts.sources
    if MEAN not in sources or MEDIAN in sources:
        return loaded
    table = loaded.forecasts.table.replace({"source": {MEAN: MEDIAN}})
    notes = [*loaded.notes, f"The source '{MEDIAN}' is the survey's mean."]
    return replace(loaded, forecasts=loaded.forecasts.of(table), notes=notes)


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

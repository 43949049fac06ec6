"""What was read, in tables and sentences."""

from collections import Counter

import pandas as pd

from vintagecast.core.findings import Findings
from vintagecast.core.periods import iso
from vintagecast.errors import listing
from vintagecast.sources.found import Loaded
from vintagecast.sources.inventory import forecast_sources, series_and_gaps

_MOST_INPUTS = 12


def describe(loaded: Loaded, as_of: int | None = None) -> Findings:
    findings = Findings(notes=list(loaded.notes))
    inputs = pd.DataFrame([vars(one) for one in loaded.inputs])
    findings.tables["files"] = inputs
    if len(inputs) <= _MOST_INPUTS:
        findings.conclusions += [f"{one.name} was read as: {one.layout}." for one in loaded.inputs]
    else:
        layouts = Counter(inputs["layout"]).most_common()
        findings.conclusions += [f"{count} inputs were read as: {name}." for name, count in layouts]
    if len(loaded.archive):
        series, gaps = series_and_gaps(loaded.archive)
        findings.tables |= {"series": series, "gaps": gaps}
        findings.conclusions += [_span(series), *_vintages(series), _gaps(gaps)]
    if len(loaded.forecasts):
        findings.tables["sources"] = sources = forecast_sources(loaded.forecasts)
        findings.conclusions.append(
            f"{len(loaded.forecasts):,} forecasts by {listing(loaded.forecasts.sources, 5)}, made "
            f"from {sources['first_origin'].min()} to {sources['last_origin'].max()}."
        )
    if loaded.undated:
        findings.notes.append(
            "The forecasts have no origins, so each is taken to be one step ahead. "
            "In evaluate, --steps says otherwise."
        )
    if loaded.groups:
        sizes = Counter(loaded.groups.values()).most_common()
        findings.tables["groups"] = pd.DataFrame(sizes, columns=["group", "entities"])
        findings.conclusions.append(f"Entities by group: {listing(f'{n} {g}' for g, n in sizes)}.")
    if as_of is not None:
        findings.facts["As of"] = iso(as_of)
    return findings


def _span(series: pd.DataFrame) -> str:
    counts = series["frequency"].value_counts()
    kinds = listing(f"{count:,} {frequency}" for frequency, count in counts.items())
    entities = series["entities"].max()
    panel = f" for {'up to ' * (len(series) > 1)}{entities:,} entities" if entities > 1 else ""
    return f"{kinds} series{panel}, from {series['first'].min()} to {series['last'].max()}."


def _vintages(series: pd.DataFrame) -> list[str]:
    real, pseudo = series[series["vintages"] > 0], series[series["vintages"] == 0]
    said = []
    if len(real):
        fewest, most = real["vintages"].min(), real["vintages"].max()
        first, last = real["first_vintage"].min(), real["last_vintage"].max()
        count = f"{most:,}" if fewest == most else f"Up to {most:,}"
        said.append(
            f"One vintage, of {first}."
            if first == last
            else f"{count} vintages, from {first} to {last}."
        )
    if len(pseudo):
        which = f" for {listing(pseudo['series'], 5)}" if len(real) else ""
        said.append(
            f"No vintages{which}: studies run in pseudo real time, on the usual publication lags "
            "or those given with --lag."
        )
    return said


def _gaps(gaps: pd.DataFrame) -> str:
    if gaps.empty:
        return "No gaps."
    spans = [
        f"{series} {entity}".strip() + " " + (first if first == last else f"{first} to {last}")
        for series, entity, first, last, _ in gaps.itertuples(index=False)
    ]
    return f"{len(gaps):,} gap{'s' * (len(gaps) > 1)}, left open: {listing(spans, 4)}."

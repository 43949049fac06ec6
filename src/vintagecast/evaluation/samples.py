"""The samples on which sources are scored: one for each round, horizon, group and sub-period."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from vintagecast.data.arrays import Bools, Floats, Ints
from vintagecast.evaluation.densities import density_scores
from vintagecast.evaluation.pairing import Pairs
from vintagecast.evaluation.roles import Roles
from vintagecast.evaluation.rounds import round_order
from vintagecast.evaluation.settings import Scoring
from vintagecast.stats.accuracy import root_mean_square

Record = dict[str, Any]
#: Samples by name, each a rule that picks target periods.
Samples = Mapping[str, Callable[[Ints], Bools]]

ALL, FULL, OWN = "all", "full", "own"
LABELS = ["series", "group", "sample", "round", "horizon", "steps"]
_ROWS_AT_ONCE = 200_000


@dataclass(frozen=True, eq=False)
class Rows:
    """One source's rows in a cell, in time order."""

    columns: Mapping[str, Any]
    index: Ints

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, name: str) -> Any:
        return self.columns[name][self.index]

    def usual(self, name: str) -> int:
        """The median, rounded up."""
        return int(np.sort(self[name])[len(self) // 2])

    @cached_property
    def leads(self) -> Record:
        return {"horizon": self.usual("horizon"), "steps": self.usual("steps")}


@dataclass(frozen=True, eq=False)
class Cell:
    """Targets (a period of an entity) in time order, and each source's row for each, or -1.

    `common` marks the targets that every supplied source present in the cell forecast.
    """

    labels: Record
    columns: Mapping[str, Any]
    period: Ints
    rows: Mapping[str, Ints]
    common: Bools

    @property
    def is_headline(self) -> bool:
        return self.labels["group"] == ALL and self.labels["sample"] == FULL

    @cached_property
    def _common_size(self) -> int:
        return int(np.count_nonzero(self.common))

    def own(self, source: str) -> Rows:
        """All of a source's pairs."""
        return self._own[source]

    @cached_property
    def _own(self) -> dict[str, Rows]:
        return {name: Rows(self.columns, rows[rows >= 0]) for name, rows in self.rows.items()}

    def shared(self, *sources: str) -> list[Rows]:
        """The sources' rows for the common targets that all of them hold."""
        if all(len(self.own(name)) == self._common_size == len(self.period) for name in sources):
            return [self.own(name) for name in sources]
        held = np.logical_and.reduce([self.common, *(self.rows[name] >= 0 for name in sources)])
        return [Rows(self.columns, self.rows[name][held]) for name in sources]

    def within(self, kept: Bools, **labels: str) -> "Cell":
        rows = {name: row[kept] for name, row in self.rows.items()}
        rows = {name: row for name, row in rows.items() if (row >= 0).any()}
        return Cell(self.labels | labels, self.columns, self.period[kept], rows, self.common[kept])

    def pairwise(self) -> "Cell":
        """The cell without a common sample: each source alone, and each pair on its overlap."""
        sample = OWN if self.labels["sample"] == FULL else f"{OWN}, {self.labels['sample']}"
        return replace(self, labels=self.labels | {"sample": sample}, common=self.common | True)

    def comparable(self) -> "Cell":
        return self if self.common.any() else self.pairwise()


class Skipped(NamedTuple):
    """A source's forecasts outside the common sample, with its RMSE on those and on the rest."""

    n: int
    rmse: float
    common_rmse: float


class HeadStart(NamedTuple):
    """In `n` of `pairs`, one source's origin was later than the other's, typically by `days`."""

    later: str
    earlier: str
    n: int
    pairs: int
    days: int


def cells_of(
    pairs: Pairs, roles: Roles, scoring: Scoring, samples: Samples, series: str
) -> list[Cell]:
    """A source with no rounds of its own stands in every round of the others."""
    table, places = pairs.table, np.flatnonzero(pairs.is_scored)
    columns = {name: one.to_numpy() for name, one in table.items() if one.dtype.kind in "iuf"}
    columns |= _density_columns(pairs)
    columns["entity"] = np.full(len(table), -1)
    columns["entity"][places], entities = pd.factorize(table["entity"][pairs.is_scored], sort=True)
    source, names = pd.factorize(table["source"])
    columns["source"] = pd.Index(roles.sources).get_indexer(names)[source]
    groups = np.array([scoring.groups.get(entity, "") for entity in entities], dtype=object)
    members = {name: groups == name for name in sorted(set(groups) - {"", ALL})}
    cells = []
    for name, index in _slots(pairs.scored_in("round", scoring.by), scoring.by):
        labels = {"series": series, "group": ALL, "sample": FULL, "round": name}
        whole, entity = _cell(labels, columns, places[index], roles)
        for one in [whole, *(whole.within(held[entity], group=g) for g, held in members.items())]:
            cells += [one, *(one.within(pick(one.period), sample=s) for s, pick in samples.items())]
    group_order, sample_order = [ALL, *members], [FULL, *samples]
    return sorted(
        (cell for cell in cells if any(name in cell.rows for name in roles.supplied)),
        key=lambda c: (
            sample_order.index(c.labels["sample"]),
            group_order.index(c.labels["group"]),
        ),
    )


def _density_columns(pairs: Pairs) -> dict[str, Floats]:
    """NaN for the rows that are not scored. Scoring takes many times the rows' own memory."""
    columns: dict[str, Floats] = defaultdict(lambda: np.full(len(pairs.table), np.nan))
    for first in range(0, len(pairs.table), _ROWS_AT_ONCE):
        block = slice(first, first + _ROWS_AT_ONCE)
        scored = pairs.is_scored[block]
        for name, scores in density_scores(pairs.table.iloc[block][scored]).items():
            columns[name][block][scored] = scores
    return columns


def mostly_disjoint(cells: Sequence[Cell]) -> bool:
    """Whether most targets lie in cells that have no common sample, as in a panel survey."""
    sizes = [(len(cell.period), cell.common.any()) for cell in cells if cell.is_headline]
    return sum(-size if shared else size for size, shared in sizes) > 0


def overlapping(cell: Cell, roles: Roles) -> Iterator[tuple[str, str, Rows, Rows]]:
    """Each source and benchmark to compare, with their rows for the same targets."""
    for source, benchmark in roles.comparisons:
        if source in cell.rows and benchmark in cell.rows:
            rows, base = cell.shared(source, benchmark)
            if len(rows):
                yield source, benchmark, rows, base


def skipped(cells: Sequence[Cell], roles: Roles) -> dict[str, Skipped]:
    """What the common sample leaves out, for each supplied source that loses any."""
    uneven = [cell for cell in cells if not cell.common.all()]
    return {
        name: Skipped(
            len(lost), root_mean_square(lost), root_mean_square(_errors(cells, name, common=True))
        )
        for name in roles.supplied
        if len(lost := _errors(uneven, name, common=False))
    }


def head_starts(cells: Sequence[Cell], roles: Roles) -> Iterator[HeadStart]:
    gaps = defaultdict(list)
    for cell in cells:
        for source, benchmark, rows, base in overlapping(cell.comparable(), roles):
            if source in roles.supplied and benchmark in (*roles.supplied, roles.benchmark):
                gaps[source, benchmark].append(rows["origin"] - base["origin"])
    for names, parts in gaps.items():
        days = np.concatenate(parts)
        if days.any():
            sign = 1 if days.mean() > 0 else -1
            (later, earlier), ahead = names[::sign], days[sign * days > 0]
            yield HeadStart(later, earlier, len(ahead), len(days), round(abs(np.median(ahead))))


def _errors(cells: Sequence[Cell], source: str, common: bool) -> Floats:
    """A source's errors inside, or outside, the common sample."""
    parts = [np.empty(0)]
    for cell in (cell for cell in cells if source in cell.rows):
        rows = cell.own(source)
        inside = cell.common[cell.rows[source] >= 0]
        parts.append((rows["actual"] - rows["value"])[inside == common])
    return np.concatenate(parts)


def _slots(scored: pd.DataFrame, by: str) -> Iterator[tuple[str, Ints]]:
    slots = scored.groupby(["round", by]).indices
    leads = sorted({lead for _, lead in slots})
    for name in sorted({name for name, _ in slots if name} or {""}, key=round_order):
        for lead in leads:
            if parts := [slots[one, lead] for one in sorted({name, ""}) if (one, lead) in slots]:
                yield name, np.concatenate(parts)


def _cell(labels: Record, columns: Record, index: Ints, roles: Roles) -> tuple[Cell, Ints]:
    entities = columns["entity"][index].max() + 1
    targets, place = np.unique(
        columns["period"][index] * entities + columns["entity"][index], return_inverse=True
    )
    present, source = np.unique(columns["source"][index], return_inverse=True)
    rows = np.full((len(present), len(targets)), -1, dtype=np.int32)
    rows[source, place] = index
    common = np.logical_and.reduce(rows[present < len(roles.supplied)] >= 0)
    named = dict(zip(np.array(roles.sources, dtype=object)[present], rows, strict=True))
    return Cell(labels, columns, targets // entities, named, common), targets % entities


def by_group(rows: pd.DataFrame, groups: Mapping[str, str]) -> pd.DataFrame:
    """Each row under the group `all`, and again under its entity's own."""
    own = rows.assign(group=rows["entity"].map(dict(groups)))
    own = own[own["group"].notna() & (own["group"] != ALL)].sort_values("group", kind="stable")
    return pd.concat([rows.assign(group=ALL), own], ignore_index=True)

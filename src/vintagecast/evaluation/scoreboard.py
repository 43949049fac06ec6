"""One series, scored: the tables, and the rankings that sentences and charts are drawn from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from vintagecast.data.arrays import Bools, Ints
from vintagecast.data.calendar import Span
from vintagecast.data.forecasts import RESULT_COLUMNS, spelled
from vintagecast.data.histograms import HISTOGRAM
from vintagecast.data.quantiles import quantile_columns
from vintagecast.evaluation.accuracy import accuracy_table
from vintagecast.evaluation.claims import Claims, claims_table
from vintagecast.evaluation.evidence import Measure, claims_of
from vintagecast.evaluation.influence import Dominant, Outliers, dominant_periods, outliers_among
from vintagecast.evaluation.pairing import Pairs
from vintagecast.evaluation.ranking import CellRanking, ranking_of
from vintagecast.evaluation.roles import FEW_SOURCES, Roles, roles_of
from vintagecast.evaluation.samples import (
    ALL,
    FULL,
    OWN,
    Cell,
    HeadStart,
    Record,
    Skipped,
    cells_of,
    head_starts,
    mostly_disjoint,
    skipped,
)
from vintagecast.evaluation.settings import Scoring
from vintagecast.evaluation.significance import (
    Battery,
    Test,
    bias,
    comparisons,
    coverage,
    resists_outliers,
    run_tests,
    tests_table,
)

_LEADING = 3


@dataclass(eq=False)
class Scoreboard:
    """Made by `score`. Each part is calculated when it is first used.

    `name` is the series as the tables name it. The batteries `alone` run on all of a source's
    pairs, and those `together` on the common sample.
    """

    pairs: Pairs
    scoring: Scoring
    roles: Roles
    name: str
    alone: Sequence[Battery]
    together: Sequence[Battery]

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """Every forecast, scored or not, as forecasts.csv holds it."""
        table = self.pairs.table
        further = [*quantile_columns(table.columns), "round", "unit", "conditional", "left_out"]
        further += [HISTOGRAM] * (HISTOGRAM in table)
        return spelled(table[[*RESULT_COLUMNS, *further, "frequency"]]).assign(series=self.name)

    @cached_property
    def accuracy(self) -> pd.DataFrame:
        return accuracy_table(self.cells, self.roles, self.pairs)

    @cached_property
    def _runs(self) -> list[tuple[Record, Test]]:
        return run_tests(self.cells, self.roles, self.scoring, self.alone, self.together)

    @cached_property
    def tests(self) -> pd.DataFrame:
        return tests_table(self._runs, self.roles)

    @cached_property
    def claims(self) -> Claims:
        """The one answer to each question, which sentences, advice and tables all read."""
        calm = self.dominant.sample if self.dominant else None
        claims = claims_of(self._runs, self.roles, self.scoring, self.measure, calm)
        return Claims(claims, [FULL, OWN] if self.lacks_common_sample else [FULL])

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        return claims_table(self.claims.all, self.name, self.scoring)

    @cached_property
    def is_panel(self) -> bool:
        return self.pairs.scored_in("entity")["entity"].nunique() > 1

    @cached_property
    def outliers(self) -> Outliers | None:
        """In a panel. One series' extreme errors are those of its `dominant` periods."""
        if not self.is_panel or not resists_outliers(self.roles, self.scoring):
            return None
        rows = self.pairs.scored_in("source", "entity", "value", "actual")
        return outliers_among(rows[rows["source"].isin(self.roles.supplied)])

    @cached_property
    def measure(self) -> Measure:
        return Measure(self.power, median=self.outliers is not None)

    @cached_property
    def dominant(self) -> Dominant | None:
        if self.pairs.is_event or self.outliers:
            return None
        rows = self.pairs.scored_in("source", "period", "value", "actual")
        return dominant_periods(rows, self.roles, self.pairs.frequency)

    @cached_property
    def cells(self) -> list[Cell]:
        samples = {_span_name(span): _inside(span, self.pairs) for span in self.scoring.subperiods}
        if dominant := self.dominant:
            samples[dominant.sample] = lambda periods: ~np.isin(periods, dominant.periods)
        return cells_of(self.pairs, self.roles, self.scoring, samples, self.name)

    @property
    def headline_cells(self) -> list[Cell]:
        """The cells of all entities and periods."""
        return [cell for cell in self.cells if cell.is_headline]

    @property
    def empty_subperiods(self) -> list[str]:
        held = {cell.labels["sample"] for cell in self.cells}
        return [name for name in map(_span_name, self.scoring.subperiods) if name not in held]

    @cached_property
    def skipped(self) -> dict[str, Skipped]:
        return skipped(self.headline_cells, self.roles)

    @cached_property
    def head_starts(self) -> list[HeadStart]:
        return list(head_starts(self.headline_cells, self.roles))

    @property
    def power(self) -> int:
        """The headline score is the RMSE to this power: for events, the Brier score."""
        return 2 if self.pairs.is_event else 1

    @cached_property
    def lacks_common_sample(self) -> bool:
        return mostly_disjoint(self.cells)

    @property
    def is_crowd(self) -> bool:
        """Too many sources, with too little in common, to single any out."""
        return self.lacks_common_sample and len(self.roles.supplied) > FEW_SOURCES

    @cached_property
    def headline(self) -> pd.DataFrame:
        """Accuracy over all entities and periods."""
        return overall(self.accuracy, OWN if self.lacks_common_sample else FULL)

    @cached_property
    def by_merit(self) -> list[str]:
        """The supplied sources: the most accurate first, or else those seen most."""
        rows = self.headline[self.headline["source"].isin(self.roles.supplied)]
        merit = -rows["n"] if self.lacks_common_sample else rows["rmse_ratio"].fillna(1)
        return list(merit.groupby(rows["source"]).mean().sort_values(kind="stable").index)

    def leading(self, besides: str | None = None) -> list[str]:
        """The few supplied sources that matter most."""
        return [source for source in self.by_merit if source != besides][:_LEADING]

    @cached_property
    def ranking(self) -> list[CellRanking]:
        return self.ranking_in(FULL)

    def ranking_in(self, sample: str) -> list[CellRanking]:
        cells = (c for c in self.cells if (c.labels["group"], c.labels["sample"]) == (ALL, sample))
        return ranking_of(cells, self.roles, self.scoring.by, self.measure)

    def gaps(self, source: str) -> tuple[int, int]:
        """How many of others' targets a source lacks inside its own record, and how many it has."""
        line = ["entity", self.scoring.by]
        scored = self.pairs.scored_in(*line, "source", "period")
        targets = scored[[*line, "period"]].drop_duplicates()
        own = scored[scored["source"] == source].groupby(line)["period"]
        spans, held = targets.join(own.agg(["min", "max"]), on=line), own.nunique().sum()
        return spans["period"].between(spans["min"], spans["max"]).sum() - held, held


def score(
    pairs: Pairs,
    scoring: Scoring,
    alone: Sequence[Battery] = (),
    together: Sequence[Battery] = (),
    name: str | None = None,
) -> Scoreboard:
    """Score pairs with the usual tests and any further ones. An unknown source is refused now."""
    batteries = [bias, coverage, *alone], [comparisons, *together]
    return Scoreboard(pairs, scoring, roles_of(pairs, scoring), name or pairs.series, *batteries)


def overall(table: pd.DataFrame, sample: str) -> pd.DataFrame:
    """The rows of `accuracy` or `tests` for one sample of all entities."""
    return table[(table["sample"] == sample) & (table["group"] == ALL)]


def joined_tables(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The same table of several series, as one."""
    return pd.concat([one for one in tables if len(one)] or tables, ignore_index=True)


def _span_name(span: Span) -> str:
    return f"{span.start or ''}:{span.end or ''}"


def _inside(span: Span, pairs: Pairs) -> Callable[[Ints], Bools]:
    first, last = span.bounds(pairs.frequency)
    return lambda periods: (first <= periods) & (periods <= last)

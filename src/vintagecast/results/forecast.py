"""The result of `forecast`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from vintagecast.data import quantiles
from vintagecast.data.calendar import Calendar
from vintagecast.data.forecasts import RESULT_COLUMNS, Forecasts
from vintagecast.data.names import find_name
from vintagecast.data.snapshot import Failure, Series
from vintagecast.data.transforms import Transform
from vintagecast.engine import summary
from vintagecast.engine.conditioning import Constraints
from vintagecast.engine.news import News
from vintagecast.engine.paths import PATHS, Outlook, chance_below
from vintagecast.engine.plan import Plan
from vintagecast.engine.walk import Walk
from vintagecast.errors import InputError, unknown
from vintagecast.evaluation.scoreboard import Scoreboard
from vintagecast.io.rounds import STAGES
from vintagecast.models.base import Request
from vintagecast.results.backtest import ModelResult

PREVIOUS, REPAIRED = "previous round", "repaired"
_MOST_PATHS = 100_000


class TrackRecord(NamedTuple):
    """A scoreboard's tables."""

    track_record: pd.DataFrame
    accuracy: pd.DataFrame
    tests: pd.DataFrame


@dataclass(frozen=True, eq=False)
class TargetForecast:
    """What the models gave for one target, whose unit was `chosen` unless it was stated.

    The first target has the `board` that scores its track record, and any other its `record`,
    unless the error `unscored` prevented that. `change` explains the first target's nowcast
    against that of the day `news_since`.
    """

    plan: Plan
    walk: Walk
    frequency: Calendar
    chosen: bool
    first_origin: int
    board: Scoreboard | None = None
    #: The forecasts that the `board` scores, for the cache. A panel is not kept there.
    earlier: Forecasts | None = None
    record: TrackRecord | None = None
    unscored: str = ""
    nowcast_path: pd.DataFrame | None = None
    news_since: int | None = None
    change: News | Failure | None = None

    @property
    def request(self) -> Request:
        return self.plan.requests[0]


@dataclass(frozen=True, eq=False)
class Scenario:
    """The values `assumed`, and their `differences` from the round's own forecast.

    The model that it was `carried_by` answered it, or else the round's spillovers. Those may be
    driven by the shocks of the `shocked` series alone, in a recursive `order`.
    """

    name: str
    carried_by: str | None
    shocked: Sequence[str]
    order: Sequence[str]
    assumed: pd.DataFrame
    differences: pd.DataFrame
    impulse_responses: pd.DataFrame | None
    is_baseline: bool = False


@dataclass(kw_only=True, eq=False, repr=False)
class ForecastResult(ModelResult):
    """A round: `summary` by year and quarter, and each source's path and bands in `forecasts`.

    `desk` names the source that the round stands by: `judged`, a baseline scenario, or else the
    first `model`. `each` holds what the models gave for a target, `days` each entity's day, and
    `published` the targets as they then stood. `origins` dates the forecasts of other days.
    """

    table_names = (
        *("summary", "forecasts", "annual", "judgement", "changes", "differences", "assumptions"),
        *("impulse_responses", "contributions", "base_effects", "consensus"),
        *(
            "accuracy",
            "tests",
            "track_record",
            "failures",
            "nowcast_path",
            "news",
            "irregularities",
        ),
    )

    each: Mapping[str, TargetForecast]
    days: Mapping[str, int]
    published: Mapping[tuple[str, str], Series]
    outlooks: dict[tuple[str, str], Outlook]
    origins: dict[tuple[str, str, str], int]
    model: str
    desk: str
    constraints: Constraints
    years: Calendar
    judgement: pd.DataFrame | None = None
    scenarios: Sequence[Scenario] = ()
    consensus: pd.DataFrame | None = None
    #: With `rounds`: what changed since the round before, that round's outlook and its day.
    changes: pd.DataFrame | None = None
    previous: Outlook | None = None
    previous_day: int | None = None
    earlier_rounds: int = 0
    #: The folder that holds this round.
    kept_in: Path | None = None

    plan: Plan = field(init=False)
    walk: Walk = field(init=False)
    frequency: Calendar = field(init=False)
    chosen: bool = field(init=False)

    def __post_init__(self) -> None:
        first = self.first
        self.plan, self.frequency, self.chosen = first.plan, first.frequency, first.chosen
        self.walk = Walk.join({name: one.walk for name, one in self.each.items()})

    @property
    def first(self) -> TargetForecast:
        return next(iter(self.each.values()))

    @property
    def csv_only(self) -> Sequence[str]:
        """Writing many targets' past into a workbook would take longer than the round."""
        return ("track_record", "tests") if len(self.each) > 1 else ()

    @property
    def day(self) -> int:
        return max(self.days.values())

    def paths(
        self,
        source: str | None = None,
        entity: str | None = None,
        transform: str | None = None,
        count: int = PATHS,
        series: str | None = None,
    ) -> pd.DataFrame:
        """Joint paths, a row each, with a column a period: by default the first forecast's.

        Rows of the same number belong together, for every `series` of a source.
        """
        units, sources = [unit.value for unit in Transform], [name for name, _ in self.outlooks]
        if not 1 <= count <= _MOST_PATHS:
            raise InputError(f"count is {count}. Ask for 1 to {_MOST_PATHS:,} paths.")
        source = sources[0] if source is None else find_name(source, set(sources), "source")
        entities = [one for name, one in self.outlooks if name == source]
        entity = entities[0] if entity is None else find_name(entity, entities, "entity")
        outlook = self.outlooks[source, entity]
        names = list(outlook.targets.each)
        series = names[0] if series is None else find_name(series, names, "series")
        if transform not in (None, *units):
            raise unknown("transform", str(transform), units)
        target, paths = outlook.targets.each[series], outlook.paths(count)[1:]
        paths, own = paths[:, outlook.targets.cells[series]], target.request.transform
        if np.isnan(paths).all():
            raise InputError(f"{source} has no bands, and so no paths. Choose another source.")
        if transform not in (None, own):
            paths = target.levels.continued_in(Transform(str(transform)), paths, own)
        return pd.DataFrame(paths, columns=[*map(target.levels.frequency.label, target.periods)])

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """Each source's path and quantiles, with the share of paths below the line `fall_below`."""
        table = Forecasts(self.table_of(self.outlooks)).to_frame().astype({"steps": int})
        numbers = [*quantiles.COLUMNS, "unit", "conditional", "probability_of_fall", "fall_below"]
        return table.reindex(columns=[*RESULT_COLUMNS, *numbers])

    def table_of(self, keys: Iterable[tuple[str, str]]) -> pd.DataFrame:
        """Some outlooks' rows, in their order, with periods and days as in `Forecasts`."""
        assuming = {one.name for one in self.scenarios}
        assuming |= {self.desk for one in self.scenarios if one.is_baseline}
        rows = []
        for source, entity in keys:
            outlook = self.outlooks[source, entity]
            for name, made in outlook.predictions.items():
                assert made.quantiles is not None
                target = outlook.targets.each[name]
                line, day = target.line_of_a_fall, self.days[entity]
                key, calendar = (source, name, entity), target.levels.frequency.value
                about = (*key, self.origins.get(key, day), calendar, target.request.transform.value)
                for step in np.flatnonzero(~np.isnan(made.values)).tolist():
                    known = made.quantiles[step]
                    chance = chance_below(line, known, made.bounds)
                    numbers = (
                        target.periods[step],
                        step + 1,
                        made.values[step],
                        *known,
                        chance,
                        line,
                    )
                    rows.append((*about, made.conditional or source in assuming, *numbers))
        names = ["source", "series", "entity", "origin", "frequency", "unit", "conditional"]
        names += ["period", "steps", "value", *quantiles.COLUMNS]
        return pd.DataFrame(rows, columns=[*names, "probability_of_fall", "fall_below"])

    def kept_forecasts(self, stages: Sequence[Outlook]) -> pd.DataFrame:
        """This round's own rows. The desk's also hold the `stages` that led to them."""
        table = self.table_of(self.outlooks).drop(columns=["probability_of_fall", "fall_below"])
        for name, stage in zip(STAGES, stages, strict=False):
            table.loc[table["source"] == self.desk, name] = stage.centre
        return table

    @property
    def summary(self) -> pd.DataFrame:
        """Each series by year and by quarter, from the last that is `published`."""
        return self._by_period[0]

    @property
    def annual(self) -> pd.DataFrame:
        """Growth on the year, and from its last period to the next year's."""
        return self._by_period[1]

    @cached_property
    def _by_period(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        outlooks = {
            key: self.previous if self.previous and key[0] == PREVIOUS else one
            for key, one in self.outlooks.items()
        }
        periods, years = summary.of(outlooks, self.years)
        return pd.DataFrame(periods), pd.DataFrame(years)

    @property
    def differences(self) -> pd.DataFrame | None:
        """Each scenario less its baseline."""
        return _stacked("scenario", {one.name: one.differences for one in self.scenarios})

    @property
    def assumptions(self) -> pd.DataFrame | None:
        """The scenarios' values, with the baseline's `probability` of going as far."""
        return _stacked("scenario", {one.name: one.assumed for one in self.scenarios})

    @property
    def impulse_responses(self) -> pd.DataFrame | None:
        """For scenarios that a shock drives: the responses to a shock of one unit."""
        return _stacked("scenario", {one.name: one.impulse_responses for one in self.scenarios})

    @cached_property
    def contributions(self) -> pd.DataFrame | None:
        """What each term of an identity adds to its total."""
        rows = [
            {"source": source} | row
            for (source, _), outlook in self._reconciled
            for identity in self.constraints.identities
            for row in summary.contributions(outlook, identity, self.years)
        ]
        return pd.DataFrame(rows) if rows else None

    @cached_property
    def base_effects(self) -> pd.DataFrame | None:
        """Each change in the desk's rates on the year, split into its base effect and the rest."""
        rows = [
            {"source": source, "series": name, "entity": entity} | row
            for (source, entity), outlook in self.outlooks.items()
            for name, made in outlook.predictions.items()
            if source == self.desk
            for row in summary.base_effects(outlook.targets.each[name], made.values)
        ]
        return pd.DataFrame(rows) if rows else None

    @property
    def _reconciled(self) -> Iterator[tuple[tuple[str, str], Outlook]]:
        own = {self.desk, self.model, *(one.name for one in self.scenarios)}
        return (one for one in self.outlooks.items() if one[0][0] in own)

    @property
    def irregularities(self) -> pd.DataFrame:
        """The targets' suspect cells and breaks, in order of time."""
        found = {
            (entity, place, one.period): (
                *(name, entity, target.frequency.label(one.period)),
                *(str(one.kind), *one[2:]),
            )
            for place, (name, target) in enumerate(self.each.items())
            for (_, entity), made in target.walk.latest.items()
            for one in made.irregularities
        }
        columns = ["series", "entity", "period", "kind", "value", "usual"]
        return pd.DataFrame([found[key] for key in sorted(found)], columns=columns)

    @property
    def _records(self) -> list[TrackRecord]:
        board = self.first.board
        first = [TrackRecord(board.forecasts, board.accuracy, board.tests)] if board else []
        return [*first, *(one.record for one in self.each.values() if one.record)]

    @property
    def track_record(self) -> pd.DataFrame | None:
        """The same forecast in earlier periods, beside its outturns."""
        return _joined([one.track_record for one in self._records])

    @property
    def accuracy(self) -> pd.DataFrame | None:
        return _joined([one.accuracy for one in self._records])

    @property
    def tests(self) -> pd.DataFrame | None:
        return _joined([one.tests for one in self._records])

    @property
    def nowcast_path(self) -> pd.DataFrame | None:
        """Earlier forecasts of the first target's first unpublished period."""
        return self.first.nowcast_path

    @property
    def news(self) -> pd.DataFrame | None:
        """A row for each release, the revisions and re-estimation. They sum to the change."""
        return self.first.change.effects if isinstance(self.first.change, News) else None


def _joined(tables: Sequence[pd.DataFrame]) -> pd.DataFrame | None:
    return pd.concat(tables, ignore_index=True) if tables else None


def _stacked(column: str, tables: Mapping[str, pd.DataFrame | None]) -> pd.DataFrame | None:
    named = [one.assign(**{column: name}) for name, one in tables.items() if one is not None]
    return _joined([one[[column, *one.columns[:-1]]] for one in named])

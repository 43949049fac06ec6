"""Walk the origins. Only this layer holds the archive; models get snapshots."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from vintagecast.backtesting.fitting import Shared, Task, run_task
from vintagecast.backtesting.outcome import Outcome
from vintagecast.backtesting.plan import Plan
from vintagecast.core import quantiles
from vintagecast.core.archive import Archive
from vintagecast.core.forecasts import Forecasts
from vintagecast.core.periods import Frequency, iso
from vintagecast.errors import InputError
from vintagecast.parallel import Workers, run_tasks

Done = Sequence[tuple[Task, Outcome]]


@dataclass(frozen=True, eq=False)
class Walk:
    """`failures` and `explosive` list source, entity and origin; `details` are models' tables."""

    forecasts: Forecasts
    failures: pd.DataFrame
    explosive: pd.DataFrame
    details: dict[str, pd.DataFrame]

    @property
    def notes(self) -> list[str]:
        """Failures and explosive forecasts, once for each source."""
        notes = []
        for source, rows in self.failures.groupby("source") if len(self.failures) else []:
            notes.append(
                f"{source} gave no forecast at {_counted(rows)}: {rows['reason'].iloc[-1]}. "
                "No other model's number stands in."
            )
        for source, rows in self.explosive.groupby("source") if len(self.explosive) else []:
            notes.append(
                f"{source} gave an explosive forecast at {_counted(rows)}, far outside anything "
                "the series had done. It is kept as it came."
            )
        return notes


def target_frequency(archive: Archive, target: str) -> Frequency:
    found = {history.info.frequency for history in archive.panel(target).values()}
    if len(found) > 1 or not next(iter(found)).months:
        raise InputError(
            f"--target {target} is {' and '.join(sorted(found))}. A target must be annual, "
            "quarterly or monthly; weekly and daily series can be predictors."
        )
    return found.pop()


def walk(archive: Archive, plan: Plan, workers: Workers) -> Walk:
    frequency = target_frequency(archive, plan.target)
    tasks = list(_tasks(plan))
    shared = Shared(plan, archive, archive.select([plan.target]))
    results = run_tasks(run_task, shared, tasks, workers, "Forecasting")
    done = [(t, one) for t, outcomes in zip(tasks, results, strict=True) for one in outcomes]
    return Walk(
        _forecasts(done, plan, frequency),
        _listed([pair for pair in done if pair[1].prediction is None]),
        _listed([pair for pair in done if pair[1].explosive]),
        _details(done),
    )


def _tasks(plan: Plan) -> Iterator[Task]:
    for entity, days in plan.origins.items():
        origins = days.tolist()
        for start in range(0, len(origins), plan.refit):
            explain = plan.explain and start + plan.refit >= len(origins)
            for source in plan.models:
                yield Task(source, entity, origins[start : start + plan.refit], explain)


def _forecasts(done: Done, plan: Plan, frequency: Frequency) -> Forecasts:
    made = [(task, one, one.prediction) for task, one in done if one.prediction]
    if not made:
        return Forecasts.join([])

    def each_step(values: list[Any]) -> Any:
        return np.repeat(np.array(values, dtype=object), plan.steps)

    steps = np.tile(np.arange(1, plan.steps + 1), len(made))
    columns = {
        "source": each_step([task.source for task, _, _ in made]),
        "series": plan.target,
        "entity": each_step([task.entity for task, _, _ in made]),
        "unit": plan.transform.value,
        "frequency": frequency.value,
        "origin": each_step([one.origin for _, one, _ in made]),
        "period": each_step([one.last_observed for _, one, _ in made]) + steps,
        "steps": steps,
        "conditional": each_step([prediction.conditional for _, _, prediction in made]),
        "value": np.concatenate([prediction.values for _, _, prediction in made]),
    }
    if any(prediction.quantiles is not None for _, _, prediction in made):
        absent = np.full((plan.steps, len(quantiles.LEVELS)), np.nan)
        bands = np.vstack([absent if p.quantiles is None else p.quantiles for _, _, p in made])
        columns |= dict(zip(quantiles.COLUMNS, bands.T, strict=True))
    return Forecasts.of(pd.DataFrame(columns))


def _listed(done: Done) -> pd.DataFrame:
    rows = [(task.source, task.entity, iso(one.origin), one.failure) for task, one in done]
    return pd.DataFrame(rows, columns=["source", "entity", "origin", "reason"])


def _details(done: Done) -> dict[str, pd.DataFrame]:
    tables = defaultdict(list)
    for task, one in done:
        if one.prediction and one.prediction.details and one.origin == task.origins[-1]:
            place = {"source": task.source, "entity": task.entity, "origin": iso(one.origin)}
            for name, records in one.prediction.details.items():
                tables[name] += [{**place, **record} for record in records]
    return {name: pd.DataFrame(rows) for name, rows in tables.items()}


def _counted(rows: pd.DataFrame) -> str:
    first, last = rows["origin"].min(), rows["origin"].max()
    return f"the origin {first}" if len(rows) == 1 else f"{len(rows)} origins ({first} to {last})"

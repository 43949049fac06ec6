"""Trees as direct forecasts on the shared design, with their importance and drivers."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from vintagecast.core.arrays import Floats
from vintagecast.core.quantiles import LEVELS
from vintagecast.core.snapshot import Snapshot
from vintagecast.models.base import Prediction, Record, Request
from vintagecast.models.design.direct import designs
from vintagecast.models.design.recipe import Design, Layout, Recipe
from vintagecast.models.trees.ensemble import Ensemble
from vintagecast.models.trees.importance import Grow, held_out_importance

#: From a step's rows, outcomes and number: its ensemble, and how to grow the like on fewer rows.
Learner = Callable[[Floats, Floats, int], tuple[Ensemble, Grow]]


@dataclass(frozen=True, eq=False)
class TreeFit:
    request: Request
    by_step: Sequence[tuple[Recipe, Ensemble]]
    importance: Sequence[Record]

    def predict(self, snapshot: Snapshot) -> Prediction:
        latest = {recipe: recipe.latest(snapshot) for recipe in dict(self.by_step)}
        values, bands = [], []
        drivers: list[Record] = []
        for step, (recipe, ensemble) in enumerate(self.by_step, 1):
            row, anchor = latest[recipe]
            values.append(anchor + float(ensemble.predict(row)[0]))
            if (band := ensemble.quantiles(row, LEVELS)) is not None:
                bands.append(anchor + band)
            if self.request.explain:
                drivers += _drivers(recipe, ensemble, row, step, values[-1])
        details = {"importance": self.importance, "drivers": drivers}
        return Prediction(
            np.array(values),
            np.array(bands) if bands else None,
            {name: rows for name, rows in details.items() if rows},
        )


def fit_trees(snapshot: Snapshot, request: Request, layout: Layout, learn: Learner) -> TreeFit:
    """An ensemble for each step. Importance costs several fits, so only two steps get it."""
    by_step = []
    importance: list[Record] = []
    for step, design in designs(snapshot, request, layout):
        ensemble, grow = learn(*design.training(step), step)
        by_step.append((design.recipe, ensemble))
        if request.explain and step in (1, request.steps):
            importance += _importance(design, grow, step, request.seed)
    return TreeFit(request, by_step, importance)


def _importance(design: Design, grow: Grow, step: int, seed: int) -> Iterator[Record]:
    """Rows `by` variable (all its lags), by lag (all variables) and by single column."""
    groups: dict[tuple[str, str | None, int | None], list[int]] = defaultdict(list)
    for place, (series, lag) in enumerate(design.recipe.columns):
        for key in ("variable", series, None), ("lag", None, lag), ("column", series, lag):
            groups[key].append(place)
    x, y = design.training(step)
    found = held_out_importance(grow, x, y, list(groups.values()), step - 1, seed)
    if found is None:
        return
    ranked = sorted(zip(groups, found.rise, found.blocks_helped, strict=True), key=lambda r: -r[1])
    for (by, series, lag), rise, helped in ranked:
        yield {
            "steps": step,
            "by": by,
            "predictor": series,
            "lag": lag,
            "importance": float(rise),
            "blocks_helped": int(helped),
            "blocks": found.blocks,
            "skill": found.skill,
        }


def _drivers(
    recipe: Recipe, ensemble: Ensemble, row: Floats, step: int, forecast: float
) -> Iterator[Record]:
    """Each column's contribution, largest first. With the baseline they sum to the forecast."""
    contributions, columns = ensemble.contributions(row), recipe.columns
    baseline = forecast - float(contributions.sum())
    for place in np.argsort(-np.abs(contributions), kind="stable"):
        yield {
            "steps": step,
            "predictor": columns[place].series,
            "lag": columns[place].lag,
            "input": float(row[place]),
            "contribution": float(contributions[place]),
            "baseline": baseline,
        }

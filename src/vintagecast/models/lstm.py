"""An ensemble of LSTM networks that forecasts every step at once."""

from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from vintagecast.core.arrays import Floats
from vintagecast.core.quantiles import LEVELS
from vintagecast.core.snapshot import Snapshot
from vintagecast.core.transforms import Transform
from vintagecast.errors import FitError
from vintagecast.models.base import Fitted, Model, Prediction, Request
from vintagecast.models.design.recipe import Design, Layout, Recipe, alignments
from vintagecast.models.leading import Roles, find_roles, leading_features
from vintagecast.models.neural.ensemble import INPUT_BLOCK, Ensemble, Settings, train
from vintagecast.models.trees.ensemble import Scale

_DEVIATES = np.array([NormalDist().inv_cdf(level) for level in LEVELS])


@dataclass(frozen=True, kw_only=True)
class Lstm(Settings, Model):
    """`features=leading` reads the seven leading indicators' features in place of the predictors.

    Where there are more than `inputs` columns, the predictors' principal components stand in.
    """

    features: Literal["all", "leading"] = "all"
    inputs: Annotated[int, Meta(ge=3, le=1024)] = INPUT_BLOCK

    def fit(self, snapshot: Snapshot, request: Request) -> Fitted:
        roles = find_roles(snapshot) if self.features == "leading" else None
        seen = _seen(snapshot, request, roles)
        if roles is not None and not request.predictors(seen):
            raise FitError("no leading indicator had been published; give some, or features=all")
        # A raw predictor's first column can be a running period, so the last full one joins it.
        layout = Layout(lags=1 if roles else 2, own_lags=2)
        design = Design.learn(seen, request, layout, alignments(seen, request, request.steps))
        x = design.x[design.usable]
        y = np.column_stack([design.outcomes(step + 1) for step in range(request.steps)])
        own = sum(column.series == request.target for column in design.recipe.columns)
        projection = _projection(x, own, self.inputs)
        ensemble = train(
            x @ projection, y[design.usable], self, gap=request.steps - 1, seed=request.seed
        )
        return _LstmFit(design.recipe, roles, projection, ensemble)


@dataclass(frozen=True, eq=False)
class _LstmFit:
    recipe: Recipe
    roles: Roles | None
    projection: Floats
    ensemble: Ensemble

    def predict(self, snapshot: Snapshot) -> Prediction:
        recipe, request = self.recipe, self.recipe.request
        target = request.full_history(snapshot)
        first = max(target.end - self.ensemble.settings.lags + 1, target.start)
        x = recipe.treated(recipe.raw(_seen(snapshot, request, self.roles), target, first))
        path = self.ensemble.predict(x @ self.projection)[-1] + recipe.anchors(target.values)[-1]
        quantiles = path[:, None] + np.outer(self.ensemble.spread, _DEVIATES)
        if not (
            request.explain and (request.transform.is_rate or request.transform is Transform.DIFF)
        ):
            return Prediction(path, quantiles)
        chances = self.ensemble.chance_below_zero(path)
        contraction = [
            {"period": target.frequency.label(target.end + step), "steps": step, "probability": p}
            for step, p in enumerate(chances.tolist(), 1)
        ]
        return Prediction(path, quantiles, {"contraction": contraction})


def _seen(snapshot: Snapshot, request: Request, roles: Roles | None) -> Snapshot:
    if roles is None:
        return snapshot
    own = {name: series for name, series in snapshot.items() if name == request.target}
    return replace(snapshot, series=own | leading_features(snapshot, roles))


def _projection(x: Floats, own: int, most: int) -> Floats:
    """A matrix that keeps the first `own` columns and leaves at most `most` in all."""
    if x.shape[1] <= most:
        return np.eye(x.shape[1])
    scale = Scale.of(x[:, own:])
    axes = np.linalg.svd(scale.apply(x[:, own:]), full_matrices=False).Vh[: most - own]
    projection = np.eye(x.shape[1], own + len(axes))
    projection[own:, own:] = (axes / scale.spread).T
    return projection

"""Gradient-boosted trees for each step, their number validated forward inside the origin."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

from msgspec import Meta

from vintagecast.core.arrays import Floats
from vintagecast.core.snapshot import Snapshot
from vintagecast.models.base import Fitted, Model, Request
from vintagecast.models.design.recipe import Layout
from vintagecast.models.trees.boosted import BoostedTrees
from vintagecast.models.trees.direct import fit_trees
from vintagecast.models.trees.ensemble import Ensemble
from vintagecast.models.trees.importance import Grow


@dataclass(frozen=True, kw_only=True)
class Boosting(Model):
    """Each tree sees a `sample` share of the rows and is added at the learning `rate`."""

    trees: Annotated[int, Meta(ge=1, le=10_000)] | None = None
    lags: Annotated[int, Meta(ge=0, le=120)] = 2
    own_lags: Annotated[int, Meta(ge=0, le=120)] = 4
    leaf: Annotated[int, Meta(ge=1, le=1_000_000)] = 5
    features: Annotated[float, Meta(gt=0, le=1)] = 1 / 3
    depth: Annotated[int, Meta(ge=1, le=1_000)] = 3
    rate: Annotated[float, Meta(gt=0, le=1)] = 0.05
    sample: Annotated[float, Meta(gt=0, le=1)] = 0.5

    def fit(self, snapshot: Snapshot, request: Request) -> Fitted:
        boosted = BoostedTrees(
            self.rate, self.sample, self.leaf, self.features, self.depth, request.seed
        )

        def learn(x: Floats, y: Floats, step: int) -> tuple[Ensemble, Grow]:
            grow = partial(boosted.grow, trees=self.trees or boosted.best_size(x, y, step - 1))
            return grow(x, y), grow

        return fit_trees(snapshot, request, Layout(self.lags, self.own_lags), learn)

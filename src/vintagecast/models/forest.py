"""A random forest for each step, with quantiles from its out-of-bag errors."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

from msgspec import Meta

from vintagecast.core.arrays import Floats
from vintagecast.core.snapshot import Snapshot
from vintagecast.models.base import Fitted, Model, Request
from vintagecast.models.design.recipe import Layout
from vintagecast.models.trees.direct import fit_trees
from vintagecast.models.trees.ensemble import Ensemble, grow_forest
from vintagecast.models.trees.importance import Grow

_MOST_TREES_FOR_IMPORTANCE = 200


@dataclass(frozen=True, kw_only=True)
class Forest(Model):
    """Leaves hold at least `leaf` rows, and each split tries a share of the `features`."""

    trees: Annotated[int, Meta(ge=1, le=10_000)] = 300
    lags: Annotated[int, Meta(ge=0, le=120)] = 2
    own_lags: Annotated[int, Meta(ge=0, le=120)] = 4
    leaf: Annotated[int, Meta(ge=1, le=1_000_000)] = 5
    features: Annotated[float, Meta(gt=0, le=1)] = 1 / 3
    depth: Annotated[int, Meta(ge=1, le=1_000)] | None = None

    def fit(self, snapshot: Snapshot, request: Request) -> Fitted:
        def learn(x: Floats, y: Floats, step: int) -> tuple[Ensemble, Grow]:
            grow = partial(
                grow_forest,
                leaf=self.leaf,
                features=self.features,
                depth=self.depth,
                block=2 * step - 1,  # The outcomes that overlap a row's own, on both sides.
                seed=request.seed,
            )
            fewer = min(self.trees, _MOST_TREES_FOR_IMPORTANCE)
            return grow(x, y, trees=self.trees), partial(grow, trees=fewer)

        return fit_trees(snapshot, request, Layout(self.lags, self.own_lags), learn)

"""A combination of other sources. The runner computes it, since it alone knows past errors."""

from dataclasses import dataclass
from typing import Literal

from vintagecast.models.base import Model

Weighting = Literal["mean", "median", "inverse_mse", "regression"]


@dataclass(frozen=True)
class Combination(Model):
    """`sources` are model specs or rivals' names; without any, every other source in the run."""

    sources: tuple[str, ...] = ()
    weights: Weighting = "mean"

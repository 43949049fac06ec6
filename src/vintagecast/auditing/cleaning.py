"""Predictors made fit for a linear model, by rules learned from the training rows."""

from dataclasses import dataclass

import numpy as np

from vintagecast.core.arrays import Bools, Floats
from vintagecast.models.design.outliers import fences

#: A predictor known for less than this share of the rows is not used.
LEAST_KNOWN = 0.5


@dataclass(frozen=True)
class Cleaner:
    """Pulls outliers in to the fences, fills gaps with the median, and subtracts the median."""

    low: Floats
    median: Floats
    high: Floats
    usable: Bools

    @classmethod
    def learn(cls, x: Floats) -> "Cleaner":
        return cls(*fences(x), np.isfinite(x).mean(axis=0) >= LEAST_KNOWN)

    def __call__(self, x: Floats) -> Floats:
        centred = np.clip(x, self.low, self.high) - self.median
        return np.where(self.usable & np.isfinite(centred), centred, 0.0)

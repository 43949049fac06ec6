"""Cross-validation on the last vintage, to show how much that design flatters.

Each block of rows is predicted by a model trained on all the others, later ones included, with
revised data and final labels. These are not forecasts, and never join the forecasts table.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from vintagecast import stats
from vintagecast.core.arrays import Floats
from vintagecast.errors import FitError
from vintagecast.parallel import Workers, run_tasks
from vintagecast.recessions.learners import Learner
from vintagecast.recessions.sample import Sample

FOLDS = 10
_KEY = ["source", "period", "steps"]


def cross_validated(
    sample: Sample, learners: Mapping[str, Learner], seed: int, workers: Workers
) -> pd.DataFrame:
    """`source`, `period`, `steps` and `cross_validated`, for every row of the sample."""
    tasks = [(learner, fold) for learner in learners.values() for fold in range(FOLDS)]
    blocks = run_tasks(_held_out, (sample, seed), tasks, workers, "Cross-validating")
    steps = sample.event.within or np.indices(sample.periods.shape)[1].ravel() + 1
    rows = pd.DataFrame({"period": sample.periods.ravel(), "steps": steps})
    rows = pd.concat(rows.assign(source=name) for name in learners)
    return rows.assign(cross_validated=np.concatenate(blocks).ravel()).dropna()


def compared(scored: pd.DataFrame, validated: pd.DataFrame) -> pd.DataFrame:
    """Both designs' scores on the same targets."""
    scores = {"brier": stats.brier, "auroc": stats.auroc}
    designs = {"real_time": "value", "cross_validated": "cross_validated"}
    records = [
        {"source": source, "horizon": horizon, "n": len(rows)}
        | {
            f"{name}_{design}": score(rows["actual"], rows[column])
            for name, score in scores.items()
            for design, column in designs.items()
        }
        for (horizon, source), rows in scored.merge(validated, on=_KEY).groupby(
            ["horizon", "source"]
        )
    ]
    return pd.DataFrame(records)


def _held_out(shared: tuple[Sample, int], task: tuple[Learner, int]) -> Floats:
    (sample, seed), (learner, fold) = shared, task
    held = (np.arange(len(sample.rows)) * FOLDS // len(sample.rows) == fold)[:, None]
    growth = None if sample.growth is None else np.where(held, np.nan, sample.growth)
    rest = replace(sample, labels=np.where(held, np.nan, sample.labels), growth=growth)
    try:
        return learner.learn(rest, seed + fold)(sample.rows)[held[:, 0]]
    except FitError:
        return np.full(sample.labels[held[:, 0]].shape, np.nan)

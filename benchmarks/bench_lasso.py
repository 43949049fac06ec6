"""The cross-validated and the bootstrap LASSO beside cv.glmnet and scikit-learn.

The data are invented: correlated predictors, a few of which matter.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits
from timing import HERE, Case, Timing, call, self_timed

from vintagecast import bootstrap_lasso
from vintagecast.stats.penalised import fit_folds, fit_forward


def invented(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    factors = random.normal(size=(rows, 8))
    x = factors @ random.normal(size=(8, columns)) + 2 * random.normal(size=(rows, columns))
    return x, factors[:, 0] + 0.1 * x[:, :3].sum(axis=1) + random.normal(size=rows)


def glmnet(x: np.ndarray, y: np.ndarray, folds: int, smallest: float, draws: int = 0) -> Timing:
    """Its time for one fit, after checking that our coefficients equal its own."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        np.savetxt(path, np.column_stack([y, x]), delimiter=",")
        script = HERE / "peers/lasso_glmnet.R"
        timing = self_timed(["Rscript", script, path, folds, smallest, draws])
        penalty, *expected = np.loadtxt(f"{path}.fit")
    fit = fit_forward(x, y, penalty=penalty)
    np.testing.assert_allclose([fit.intercept, *fit.coefficients], expected, atol=1e-7)
    return timing


def cross_validated(rows: int, columns: int, folds: int, smallest: float) -> Iterator[Case]:
    from sklearn.linear_model import LassoCV

    x, y = invented(rows, columns)
    job = f"Cross-validated LASSO, {rows:,} × {columns}, {folds} folds"
    with threadpool_limits(1):
        ours = call(lambda: fit_folds(x, y, np.arange(rows) % folds, smallest=smallest))
        scikit = call(lambda: LassoCV(cv=folds, eps=smallest).fit(x / x.std(0), y), repeats=1)
    yield Case(job, ours, "cv.glmnet", glmnet(x, y, folds, smallest), goal=3)
    yield Case(job, ours, "scikit-learn LassoCV", scikit)


def bootstrap(rows: int, columns: int, draws: int, goal: float) -> Case:
    x, y = invented(rows, columns)
    total = call(lambda: bootstrap_lasso(x, y, draws, jobs=1), repeats=2)
    job = f"One bootstrap draw, {rows:,} × {columns}, 10 folds, one core"
    return Case(job, Timing(total.seconds / draws), "cv.glmnet", glmnet(x, y, 10, 1e-4, 20), goal)


def cases() -> Iterator[Case]:
    yield from cross_validated(702, 484, 5, 0.01)
    yield from cross_validated(100, 10, 10, 1e-4)
    yield bootstrap(3500, 20, 2000, goal=100)
    yield bootstrap(200, 8, 2000, goal=100)
    yield bootstrap(20_000, 60, 100, goal=2)
    x, y = invented(3500, 20)
    one, two = (call(lambda n=jobs: bootstrap_lasso(x, y, jobs=n), repeats=1) for jobs in (1, 2))
    yield Case("10,000 bootstrap draws, 3,500 × 20, two cores", two, "one core", one, goal=1.8)

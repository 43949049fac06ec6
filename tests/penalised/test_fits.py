import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vintagecast import FitError
from vintagecast.stats.penalised import fit_folds, fit_forward, penalty_shares

GLMNET = json.loads((Path(__file__).parents[1] / "reference" / "glmnet.json").read_text())


def whole(fit):
    return [fit.intercept, *fit.coefficients]


@pytest.mark.parametrize("shape", GLMNET)
def test_coefficients_equal_glmnets(shape):
    case = GLMNET[shape]
    for path in case["fits"]:
        for penalty, expected in zip(path["penalties"], path["coefficients"], strict=True):
            fit = fit_forward(case["x"], case["y"], l1_ratio=path["l1_ratio"], penalty=penalty)
            assert whole(fit) == pytest.approx(expected, rel=1e-6, abs=1e-8)


@pytest.mark.parametrize("shape", GLMNET)
def test_cross_validation_equals_glmnets_on_fixed_folds(shape):
    case = GLMNET[shape]
    fit = fit_folds(case["x"], case["y"], case["folds"], weights=case["weights"])
    assert fit.penalty == pytest.approx(case["validated"]["penalty"])
    assert whole(fit) == pytest.approx(case["validated"]["coefficients"], rel=1e-6, abs=1e-8)


@given(st.integers(0, 10**6), st.integers(3, 25), st.integers(4, 40), st.sampled_from([1, 0.4]))
def test_optimality_holds_with_ties_copies_and_constants(seed, rows, columns, l1_ratio):
    random = np.random.default_rng(seed)
    x, y = random.integers(2, size=(rows, columns)).astype(float), random.integers(4, size=rows)
    x[:, 1], x[:, 2], y[:2] = 1 - x[:, 0], 0.1, (0, 3)
    penalty, scale = 10 ** random.uniform(-2.5, 0), x.std(axis=0)
    fit = fit_forward(x, y, l1_ratio=l1_ratio, penalty=penalty)

    varies = scale > 1e-9
    assert not fit.coefficients[~varies].any()
    slopes = (fit.coefficients * scale)[varies]
    pull = (y - fit.predict(x)) @ x[:, varies] / rows / scale[varies]
    pull = (pull - penalty * (1 - l1_ratio) * slopes / y.std()) / (penalty * l1_ratio)
    active = np.abs(slopes) > 1e-9
    assert pull[active] == pytest.approx(np.sign(slopes[active]), abs=1e-5)
    assert (np.abs(pull) <= 1 + 1e-5).all()


def test_forward_validation_trains_on_earlier_rows_less_the_gap():
    random = np.random.default_rng(0)
    x = random.normal(size=(60, 10))
    y = x[:, 0] + random.normal(size=60)
    largest = np.abs((y - y.mean()) @ x / x.std(axis=0)).max() / 60
    penalties = largest * penalty_shares(30, 10)

    def error(penalty, start):
        fit = fit_forward(x[: start - 4], y[: start - 4], penalty=penalty)
        return np.sum((y[start : start + 10] - fit.predict(x[start : start + 10])) ** 2)

    best = min(penalties, key=lambda penalty: sum(error(penalty, s) for s in (30, 40, 50)))
    assert fit_forward(x, y, gap=4, folds=3).penalty == pytest.approx(best)


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
def test_nothing_to_learn_gives_the_mean(l1_ratio):
    y = np.arange(20.0)
    for x, outcome in ((np.full((20, 2), 0.1), y), (np.empty((20, 0)), y), (y[:, None], 0 * y + 7)):
        fit = fit_forward(x, outcome, l1_ratio=l1_ratio)
        assert fit.predict(x) == pytest.approx(outcome.mean())


def test_too_few_rows_and_gaps_are_failed_fits():
    with pytest.raises(FitError, match="needs 13 observations"):
        fit_forward(np.ones((12, 1)), np.ones(12), gap=8)
    with pytest.raises(FitError, match="finite"):
        fit_forward(np.full((12, 1), np.nan), np.ones(12))

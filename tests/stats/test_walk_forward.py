import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit, cross_val_score

from vintagecast import InputError, WalkForwardCV

X = np.random.default_rng(0).normal(size=(50, 2))
Y = X[:, 0] + np.random.default_rng(1).normal(size=50) / 10


def folds(splitter, *given):
    return [(train.tolist(), test.tolist()) for train, test in splitter.split(*given)]


@pytest.mark.parametrize(
    ("options", "longest"),
    [({}, None), ({"window": "sliding"}, 33), ({"window": "sliding", "train_size": 9}, 9)],
)
def test_folds_equal_scikit_learns(options, longest):
    peer = TimeSeriesSplit(3, test_size=5, gap=2, max_train_size=longest)
    assert folds(WalkForwardCV(3, 5, gap=2, **options), X) == folds(peer, X)


def test_it_works_in_a_search():
    search = GridSearchCV(Ridge(), {"alpha": [0.01, 1e4]}, cv=WalkForwardCV(3, 5)).fit(X, Y)
    assert search.best_params_ == {"alpha": 0.01}


def test_per_fold_scores():
    splitter = WalkForwardCV(3, 5, gap=1)
    scores = splitter.scores(Ridge(), pd.DataFrame(X), pd.Series(Y))
    peer = cross_val_score(Ridge(), X, Y, cv=splitter, scoring="neg_root_mean_squared_error")
    assert scores["train"].tolist() == [34, 39, 44]
    assert scores["rmse"].tolist() == pytest.approx(-peer)


def test_a_shuffled_panel_never_trains_on_the_future():
    dates = pd.period_range("2000Q1", periods=25, freq="Q").repeat(2)
    frame = pd.DataFrame(X, dates).sample(frac=1, random_state=0)
    for train, test in WalkForwardCV(3, 4, gap=1).split(frame):
        assert frame.index[train].max() + 2 == frame.index[test].min()
        assert len(test) == 8


@pytest.mark.parametrize(
    "options", [{"window": "slidng"}, {"gap": -1}, {"gap": 35}, {"train_size": 5}, {"gap": 0.5}]
)
def test_bad_settings_are_refused(options):
    with pytest.raises(InputError):
        folds(WalkForwardCV(3, 5, **options), X)

"""The engine: several targets, pooled models, refits, and what a snapshot leads to."""

import pickle
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from economy import vintage_table

import vintagecast
from vintagecast.data.transforms import Transform
from vintagecast.engine.origins import at_releases
from vintagecast.engine.plan import Plan
from vintagecast.engine.schedule import refit_blocks
from vintagecast.engine.walk import walk
from vintagecast.models.adapters import named_models
from vintagecast.models.ar import AR
from vintagecast.models.bands import with_bands
from vintagecast.models.base import FittedFunction, Model, Prediction, Request, Source
from vintagecast.models.sources import linked
from vintagecast.parallel import Workers

ALONE = Workers(jobs=1)


@dataclass(frozen=True)
class PooledMean(Model):
    """The mean over all entities. It keeps what it was shown."""

    pooled: ClassVar[bool] = True
    shown: ClassVar[list] = []

    member: Source

    @property
    def member_sources(self):
        return (self.member,)

    def fit(self, snapshot, request):
        self.shown.append(snapshot)
        entities, periods, _ = snapshot.panel.first_releases(request.target)
        mean = snapshot.panel.values(request.target, entities, periods).mean()
        return FittedFunction(lambda _: Prediction(np.full(request.steps, mean)))


def test_several_targets_give_what_each_gives_alone():
    archive = vintagecast.read(vintage_table(24)).archive
    requests = [Request("gdp", Transform.GROWTH, 2), Request("survey", steps=3)]
    sources = with_bands(linked(named_models(["ar(1)", "combine(ar(1), mean)"])))
    origins = {"": at_releases(archive, "gdp")[""][-3:]}

    def made(asked):
        return walk(archive, Plan(asked, sources, origins, record=12), ALONE).forecasts.table

    both = made(requests)
    for request in requests:
        own = both[both["series"] == request.target].reset_index(drop=True)
        assert len(own) == 2 * 3 * request.steps
        pd.testing.assert_frame_equal(own, made([request]))


def test_a_pooled_model_is_fitted_once_on_all_entities_as_they_were_known():
    values = np.random.default_rng(0).normal(size=(3, 12))
    rows = pd.DataFrame(values, pd.Index(list("ABC"), name="entity"), range(2000, 2012))
    archive = vintagecast.read(rows.melt(var_name="period", ignore_index=False)).archive
    (mean,) = linked(named_models(["mean"]))
    sources, origins = [Source("pooled", PooledMean(mean))], at_releases(archive, "value")
    PooledMean.shown.clear()
    made = walk(archive, Plan([Request("value")], sources, origins, record=None), ALONE).forecasts
    expected = np.tile(values.mean(axis=0).cumsum() / np.arange(1, 13), 3)
    assert made.table["value"].tolist() == pytest.approx(expected)
    assert len(PooledMean.shown) == 12
    early = PooledMean.shown[4]
    rounds = early.panel.forecasts["mean", "value"]
    assert rounds.origin.max() == early.day
    assert len(rounds.value) == 3 * 5
    held = pickle.dumps(early)
    assert values[0, 4].tobytes() in held and values[0, 5].tobytes() not in held


def test_days_run_only_for_a_record_never_move_a_refit():
    releases, origins = np.arange(0, 200, 10), np.arange(100, 200, 10)
    for days in (origins, np.r_[35, 75, origins], np.sort(np.r_[95, 125, origins])):
        blocks = list(refit_blocks(days, origins, releases, 4))
        assert [block[0] for block, _ in blocks][-3:] == [100, 140, 180]
        assert all(fit == (day % 10 == 0) for b in blocks for day, fit in zip(*b, strict=True))
        assert {block[0] for block, _ in blocks} <= {20, 60, 100, 140, 180}


@pytest.mark.parametrize("transform", [Transform.LEVEL, Transform.YOY])
def test_autoregressions_fitted_together_are_those_fitted_alone_to_the_bit(transform, monkeypatch):
    """From too few values to more than one padding, with seasons, a gap and an outlier."""
    steps = np.random.default_rng(0).normal(0.01, 0.01, 70) + np.resize([0.03, -0.03, 0, 0], 70)
    values = 100 * np.exp(steps.cumsum())
    values[30], values[50] = np.nan, 1.4 * values[50]
    periods = pd.period_range("2000Q1", periods=70, freq="Q").astype(str)
    archive = vintagecast.read(pd.DataFrame({"period": periods, "y": values})).archive
    sources = linked(named_models(["ar", "ar(3)"]))
    plan = Plan([Request("y", transform, 2)], sources, at_releases(archive, "y"))
    together = walk(archive, plan, ALONE)
    monkeypatch.setattr(AR, "has_shortcut", lambda *_: False)
    alone = walk(archive, plan, ALONE)
    assert len(alone.forecasts) > 200 and len(alone.failures) > 10
    pd.testing.assert_frame_equal(together.forecasts.table, alone.forecasts.table, check_exact=True)
    pd.testing.assert_frame_equal(together.failures, alone.failures)


def test_a_panel_walked_in_groups_is_the_panel_walked_whole(monkeypatch):
    """Some entities are too short for a model, so that whole groups lack a source or its bands."""
    random = np.random.default_rng(0)
    rows = [
        (f"e{number}", 2020 - age, random.normal())
        for number, length in enumerate([2, 2, 16, 7, 20, 14, 15])
        for age in range(length)
    ]
    table = pd.DataFrame(rows, columns=["entity", "period", "y"])
    options = {"models": ["mean", "auto"], "steps": 2, "jobs": 1}
    whole = vintagecast.forecast(table, **options).tables
    monkeypatch.setattr("vintagecast.engine.walk._FEWEST_GROUPS", 3)
    monkeypatch.setattr("vintagecast.engine.walk._SMALLEST_GROUP", 2)
    monkeypatch.setattr("vintagecast.engine.paths._CELLS_AT_ONCE", 1)
    grouped = vintagecast.forecast(table, **options).tables
    assert list(grouped) == list(whole) and len(whole["failures"]) == 2
    for name, one in whole.items():
        pd.testing.assert_frame_equal(grouped[name], one, check_exact=True)

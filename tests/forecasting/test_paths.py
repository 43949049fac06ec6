"""Bands that learn from past errors, and the joint paths that every figure comes from."""

import numpy as np
import pandas as pd
import pytest
from economy import wide_table
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import norm

import vintagecast
from vintagecast.data.quantiles import COLUMNS, LEVELS
from vintagecast.errors import InputError
from vintagecast.models.bands import scale_factors

LEVEL = 100 * np.exp(np.cumsum(np.random.default_rng(0).normal(0.003, 0.006, 70)))
TABLE = pd.DataFrame({"period": pd.period_range("2005Q1", periods=70, freq="Q"), "y": LEVEL})


def forecast(**options):
    options = {"models": ["auto", "ar"], "record": 12, "steps": 6, "jobs": 1} | options
    return vintagecast.forecast(TABLE, **options)


@pytest.fixture(scope="module")
def growth():
    return forecast(transform="growth")


@pytest.mark.parametrize("source", ["auto", "ar"])
def test_quantiles_chances_and_annual_figures_are_those_of_the_paths(growth, source):
    paths, made = growth.paths(source), growth.forecasts.query("source == @source")
    assert paths.columns.tolist() == made["period"].tolist()
    ranked = np.quantile(paths, LEVELS, axis=0, method="hazen")
    np.testing.assert_allclose(ranked.T, made[list(COLUMNS)], atol=0.002)
    np.testing.assert_allclose((paths < 0).mean(), made["probability_of_fall"], atol=0.001)
    levels = growth.paths(source, transform="level")
    np.testing.assert_allclose(levels, LEVEL[-1] * (1 + paths / 100).cumprod(axis=1))
    year = 100 * (levels["2023Q4"] / levels["2022Q4"] - 1)
    row = growth.annual.query("source == @source").iloc[-1]
    np.testing.assert_allclose(
        np.quantile(year, LEVELS, method="hazen"), row[list(COLUMNS)].astype(float)
    )


def test_a_periods_figures_do_not_depend_on_the_steps(growth):
    short = forecast(transform="growth", steps=2)
    pd.testing.assert_frame_equal(short.paths(), growth.paths().iloc[:, :2])
    first = growth.forecasts.query("steps <= 2").reset_index(drop=True)
    pd.testing.assert_frame_equal(short.forecasts, first)
    pd.testing.assert_frame_equal(
        short.annual, growth.annual.query("year == '2022'").reset_index(drop=True)
    )


def test_units_agree_and_levels_hang_together(growth):
    level = forecast(transform="level").paths()
    implied = growth.paths(transform="level")
    np.testing.assert_allclose(level.median(), implied.median(), rtol=0.002)
    np.testing.assert_allclose(level.std(), implied.std(), rtol=0.25)
    assert level.corr().iloc[-1, -2] > 0.8


def test_paths_follow_the_seed(growth):
    assert not forecast(transform="growth", seed=1).paths().equals(growth.paths())


@pytest.mark.parametrize(
    "options", [{"source": "spf"}, {"entity": "Peru"}, {"transform": "cube"}, {"count": 0}]
)
def test_paths_that_do_not_exist_are_refused(growth, options):
    with pytest.raises(InputError, match=next(iter(options))):
        growth.paths(**options)


@pytest.mark.parametrize("true", [0.1, 1, 8])
def test_the_factor_finds_the_true_scale_whatever_the_volatility(true):
    rng = np.random.default_rng(1)
    spread = np.exp(rng.normal(size=(400, 2, 40)))
    widths = np.stack([norm.ppf(0.9) * spread] * 2, axis=-1)
    factors = scale_factors(true * spread * rng.normal(size=spread.shape), widths, 0.02)
    held = 2 * norm.cdf(norm.ppf(0.9) * factors / true) - 1
    assert held.mean() == pytest.approx(0.8, abs=0.04)


@settings(max_examples=30)
@given(arrays(float, (3, 15), elements=st.floats(-1e6, 1e6)), st.floats(0, 1e6))
def test_factors_are_positive_and_blind_to_later_steps(errors, width):
    widths = np.full((3, 15, 2), width)
    factors = scale_factors(errors, widths, 0.02)
    assert np.isfinite(factors).all() and (factors > 0).all()
    np.testing.assert_array_equal(factors[:2], scale_factors(errors[:2], widths[:2], 0.02))


def test_bands_narrow_once_the_periods_data_are_in():
    rng = np.random.default_rng(2)
    x = rng.normal(size=70)
    table = TABLE.assign(x=x, y=np.append(x[:-1] + 0.1 * rng.normal(size=69), np.nan))
    made = vintagecast.forecast(
        table, target="y", transform="level", models=["arx"], steps=2, record=20, jobs=1
    )
    now, later = made.forecasts.eval("q90 - q10")
    assert now < 0.5 and later > 1.8


def test_a_scenarios_bands_are_the_baselines_less_what_it_settles():
    table = wide_table()
    name = next(one for one in table.columns if one not in ("period", "y"))
    following = str(pd.Period(table.dropna()["period"].iloc[-1]) + 2)
    options = {"target": "y", "scenario": pd.DataFrame({"period": [following], name: [0.5]})}

    def ratio(record):
        made = vintagecast.forecast(table, steps=3, record=record, jobs=1, **options).forecasts
        widths = made.eval("q90 - q10").to_numpy().reshape(2, 3)
        return widths[0] / widths[1]

    calibrated = ratio(12)
    np.testing.assert_allclose(calibrated, ratio(0), rtol=1e-3)
    assert calibrated.max() <= 1.001 and calibrated.min() < 1


@pytest.mark.parametrize("count", [4, 5, 6, 8, 11, 12, 13, 14])
@pytest.mark.parametrize("share", [0.5, 0.8])
def test_two_breaks_do_not_set_the_bands_of_a_short_record(count, share):
    errors = np.random.default_rng(0).normal(size=(200, 1, count))
    widths = np.full((*errors.shape, 2), norm.ppf(0.5 + share / 2))
    factors = [
        scale_factors(np.where(np.arange(count) < 2, size, errors), widths, 0.05, share)
        for size in (30, 300)
    ]
    np.testing.assert_array_equal(*factors)
    assert np.median(factors) < 1.3


def widening(values, model):
    table = pd.DataFrame({"period": range(1990, 1990 + len(values)), "y": values})
    options = {"models": [model], "transform": "level", "steps": 5, "jobs": 1}
    with_record, without = (
        vintagecast.forecast(table, record=record, **options).forecasts.eval("q90 - q10")
        for record in (40, 0)
    )
    return with_record, without


@pytest.mark.parametrize("model", ["auto", "random_walk"])
def test_the_end_of_a_calm_does_not_blow_up_the_bands(model):
    values = np.append(
        12 + 1e-4 * np.sin(np.arange(10)), [13.5, 14.4, 15.3, 14.1, 13.5, 13.2, 12.6]
    )
    assert (widening(values, model)[0] < 4 * np.ptp(values)).all()


def test_a_hyperinflation_that_has_ended_does_not_set_todays_bands():
    rates = [0.02, 0.01, 0.03] * 3 + [0.3, 1.4, 0.6, 0.7, 0.5, 0.8, 2.4, 0.2, 0.03, 0.1, 0.07, 0.06]
    with_record, without = widening(np.exp(np.cumsum(rates)), "auto")
    assert (with_record < 2.5 * without).all()

"""What every model is spared: breaks, bad cells, seasons, base effects and bounds."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vintagecast
from vintagecast.data.calendar import Calendar
from vintagecast.data.irregularities import Kind, mended, spliced
from vintagecast.data.snapshot import Series
from vintagecast.report.pages.forecast import page

ALONE = ["auto", "ar", "arima"]
SEASONS = np.array([-0.12, -0.15, -0.04, -0.02, 0.03, 0, 0.02, 0.02, -0.02, 0.03, 0.05, 0.25])
seeds = st.integers(0, 10_000)


def table(values, freq="Q", **others):
    periods = pd.period_range(end="2024-12", periods=len(values), freq=freq).astype(str)
    return pd.DataFrame({"period": periods, "y": values, **others})


def forecast(data, models=ALONE, **options):
    options = {"target": "y", "transform": "level", "record": 8, "steps": 2, "jobs": 1} | options
    return vintagecast.forecast(data, models=models, **options)


def noise(count, seed=0):
    return np.random.default_rng(seed).normal(size=count)


def growing(count=60, seed=0):
    return 100 * np.exp(np.cumsum(0.005 + 0.004 * noise(count, seed)))


def quarterly(values):
    return Series("y", Calendar.QUARTERLY, 8000, np.array(values, dtype=float))


def test_a_level_shift_is_followed_and_named():
    result = forecast(table(50 + 0.4 * noise(70) + 15 * (np.arange(70) >= 64)))
    assert result.forecasts["value"].between(63, 67).all()
    assert (result.forecasts.eval("q90 - q10") < 8).all()  # One of its eight errors is the shift.
    assert "break in 2023Q3" in page(result).conclusions[1]


def test_bands_are_wide_just_after_a_jump():
    rate = 5 + np.cumsum(0.12 * noise(100))
    calm, after = (forecast(table(y, "M")) for y in (rate, np.append(rate, rate[-1] + 10)))
    assert (calm.forecasts.eval("q90 - q10") < 1).all()
    assert (after.forecasts.eval("q90 - q10") > 2).all()
    assert after.irregularities["kind"].tolist() == ["jump"]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("freq", "factor"), [("M", 3.3), ("M", 0.6), ("Q", 1.5), ("Y", 2)])
def test_most_of_a_real_jump_is_expected_to_last(seed, freq, factor):
    values = 4 * np.exp(0.015 * np.cumsum(noise(60, seed)))
    before, after = values[-1], values[-1] * factor
    made = forecast(table(np.append(values, after), freq), ["auto"], record=0).forecasts.iloc[0]
    assert 0.6 < (made["value"] - before) / (after - before) < 1.4
    assert made["q10"] < after < made["q90"]


@pytest.mark.parametrize("bad", [0, -999, 13_500])
def test_a_suspect_last_value_is_named_and_the_band_reaches_for_it(bad):
    values = growing()
    values *= 135 / values[-1]
    result = forecast(table(np.append(values, bad)), ["auto", "ar"])
    made = result.forecasts
    assert made["value"].between(134, 140).all()
    assert (made.eval("q90 - q10") > abs(bad - 135) / 2).all()
    assert f"2024Q4, {bad:,}, looks like an error" in page(result).conclusions[1]


@settings(max_examples=40)
@given(seeds, st.integers(0, 59), st.sampled_from([0, -999, 100, 0.001]))
def test_any_one_bad_cell_is_found_and_mended(seed, place, fault):
    sound = growing(seed=seed)
    values = sound.copy()
    values[place] = fault if fault <= 0 else fault * values[place]
    series, (found,) = mended(quarterly(values))
    assert (found.period, found.kind) == (
        8000 + place,
        Kind.LAST_CELL if place == 59 else Kind.CELL,
    )
    np.testing.assert_allclose(series.values, sound, rtol=0.03)


@settings(max_examples=40)
@given(seeds, st.integers(2, 58), st.sampled_from([1e-3, 1e3, 1 / 7.5345, 1 / 1936.27]))
def test_any_change_of_unit_is_undone(seed, place, factor):
    sound = growing(seed=seed)
    series, (found,) = mended(quarterly(sound * np.where(np.arange(60) < place, 1, factor)))
    assert (found.period, found.kind) == (8000 + place, Kind.UNIT)
    np.testing.assert_allclose(series.values, sound * factor, rtol=0.04)


@settings(max_examples=40)
@given(seeds)
def test_sound_series_are_left_alone(seed):
    shocks = noise(60, seed)
    for values in (
        growing(seed=seed),
        shocks,
        np.cumsum(shocks),
        growing(seed=seed) * np.tile([1, 1, 1, 6], 15),
        np.append(np.linspace(9, 0.3, 59), 0),
        np.repeat([4, 1, 0.1, 0], 15),
        np.exp(np.cumsum(np.linspace(0.01, 2, 60))),
    ):
        assert not mended(quarterly(values)).found
    for values in (growing(seed=seed), shocks, growing(seed=seed) * np.tile([1, 1, 1, 6], 15)):
        assert not spliced(quarterly(values)).found


def test_a_collapse_is_not_taken_for_an_error():
    values = growing()
    values[-1] *= 0.04
    assert not mended(quarterly(values)).found
    assert spliced(quarterly(values)).found[0].kind == Kind.JUMP


def test_a_redenomination_changes_only_the_unit():
    values = growing()
    plain = forecast(table(values)).forecasts
    result = forecast(table(values * np.where(np.arange(60) < 56, 1000, 1)))
    np.testing.assert_allclose(result.forecasts["value"], plain["value"], rtol=1e-5)
    assert (result.forecasts.eval("q90 - q10") < 5).all()
    assert "change of unit" in page(result).conclusions[1]


def test_bands_scale_with_the_level_in_a_hyperinflation():
    rates = np.append(np.full(70, 0.02), np.linspace(0.03, 0.8, 30)) + 0.01 * noise(100)
    made = forecast(table(np.exp(np.cumsum(rates)), "M"), steps=6).forecasts.query("steps == 6")
    assert (made.eval("(q90 - q10) / value") > 0.1).all()
    assert (made["q05"] > 0).all()


@pytest.mark.parametrize("model", ["auto", "ar", "ridge", "boosting"])
def test_growth_that_has_run_away_is_not_taken_for_outliers(model):
    rates = np.append(np.full(100, 0.02), np.linspace(0.03, 0.6, 22)) + 0.01 * noise(122)
    data = table(np.exp(np.cumsum(rates)), "M")
    made = forecast(data, models=[model], steps=2, transform="growth", record=0).forecasts
    np.testing.assert_allclose(made["value"], 100 * np.expm1(rates[-1]), rtol=0.2)


@pytest.mark.parametrize("months", [36, 96])
def test_december_gets_its_peak(months):
    truth = 100 * np.exp(0.004 * np.arange(months) + np.resize(SEASONS, months))
    data = table(truth * np.exp(0.003 * noise(months)), "M")[:-2]
    made = forecast(data).forecasts.query("steps == 2")
    np.testing.assert_allclose(made["value"], truth[-1], rtol=0.015)


def test_seasons_that_hide_a_trend_still_grow_with_it():
    truth = 100 * np.exp(0.003 * np.arange(48) + np.resize(SEASONS, 48))
    data = table(truth * np.exp(0.002 * noise(48)), "M")[:-2]
    made = forecast(data, record=0).forecasts.query("steps == 2")
    np.testing.assert_allclose(made["value"], truth[-1], rtol=0.006)


def test_a_swelling_season_is_no_outlier_to_arima():
    swell = np.resize(np.eye(12)[-1], 120) * np.linspace(20, 60, 120)
    truth = swell + 0.1 * np.arange(120) - 5
    made = forecast(table(truth + 0.2 * noise(120), "M")[:-2], ["arima"], record=0).forecasts
    assert made["value"].iloc[-1] == pytest.approx(truth[-1], abs=4.5)


def test_a_dwindling_series_stays_positive():
    made = forecast(table(np.linspace(118, 2, 30) + 0.3 * noise(30), "Y")).forecasts
    assert (made["q05"] > 0).all()


def test_a_rate_at_its_floor_has_mass_there():
    rate = np.maximum(np.linspace(4, -3, 70) + 0.1 * noise(70), 0)
    result = forecast(table(rate))
    assert (result.forecasts[["q05", "probability_of_fall"]] == 0).all(axis=None)
    paths = result.paths().to_numpy()
    assert paths.min() == 0 and (paths == 0).mean() > 0.25


def test_every_model_knows_a_base_effect():
    logs = np.cumsum(np.log(1.02) / 12 + 0.0003 * noise(96)) + 0.03 * (np.arange(96) >= 85)
    data = table(100 * np.exp(logs), "M", oil=80 + np.cumsum(noise(96, 1)))
    models = [*ALONE, "var", "bvar", "dfm", "bridge", "ridge(lags=1)", "ar(1)"]
    made = forecast(data, models, transform="yoy", record=0).forecasts
    made = made.pivot(index="source", columns="steps", values="value")
    np.testing.assert_allclose(made.drop("ar(1)"), np.tile([5.1, 2], (8, 1)), atol=0.35)
    assert made.loc["ar(1)", 2] > 4


def test_a_predictors_seasons_do_not_hide_its_signal():
    signal = noise(97)
    signal[-1] = 2
    data = table(np.append(signal[:-1], np.nan), "M", x=signal + 100 * np.resize(SEASONS, 97))
    made = forecast(data, ["auto", "ridge"], record=0, steps=1).forecasts
    np.testing.assert_allclose(made["value"], 2, atol=0.7)


def test_an_entity_without_growth_is_named_with_the_cause():
    parts = {"A": growing(), "B": growing(seed=1), "C": noise(60)}
    panel = pd.concat(table(values).assign(entity=name) for name, values in parts.items())
    said = page(forecast(panel, ["auto"], transform=None)).conclusions
    assert "no forecast for C: y has zero or negative values" in said[1]

"""Tests keep their size, and no slip in their input gives a false verdict."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from vintagecast import InputError, stats

ALONE = [stats.bias, stats.efficiency, stats.predictability, stats.pesaran_timmermann]
TOGETHER = [stats.diebold_mariano, stats.clark_west, stats.encompassing, stats.giacomini_rossi]
EVERY = pytest.mark.parametrize("test", ALONE + TOGETHER)


def invented(test, n=60, seed=0):
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=n)
    vectors = [signal + rng.normal(size=n) * noise for noise in (0.5, 0.3, 0.6)]
    return vectors[: 2 if test in ALONE else 3]


def efficient(draws, n, steps):
    series = lfilter([1], [1, -0.9], np.random.default_rng(1).standard_t(5, (draws, n + 60)))
    return zip(series[:, -n:], 0.9**steps * series[:, -n - steps : -steps], strict=True)


def rejected(results):
    return np.mean([result.p_value < 0.05 for result in results])


@pytest.mark.parametrize(("test", "most"), [(stats.bias, 0.075), (stats.efficiency, 0.1)])
def test_size_holds_where_newey_west_fails(test, most):
    assert 0.02 < rejected(test(*one, 5) for one in efficient(1000, 40, 5)) <= most
    assert rejected(test(*one, 5, method="newey_west") for one in efficient(200, 40, 5)) > 0.15


def test_real_faults_are_found():
    draws = list(efficient(200, 40, 1))
    assert rejected(stats.bias(y, f + 0.65) for y, f in draws) > 0.7
    assert rejected(stats.efficiency(y, 2 * f) for y, f in draws) > 0.95
    actual, forecast = draws[0]
    assert stats.bias(actual, forecast + 3).verdict.startswith("biased: too high")


def test_the_fluctuation_test_finds_a_reversal_that_averages_out():
    rng = np.random.default_rng(0)
    noise = np.repeat([0.3, 1.5], 60)
    actual, first, second = np.zeros(120), *rng.normal(size=(2, 120)) * [noise, noise[::-1]]
    assert stats.diebold_mariano(actual, first, second).p_value > 0.3
    assert stats.giacomini_rossi(actual, first, second).p_value < 0.01
    equal = rng.normal(size=(300, 3, 60))
    assert 0.01 < rejected(stats.giacomini_rossi(*one) for one in equal) < 0.08


def test_a_panels_common_shock_is_not_mistaken_for_bias():
    rng, periods = np.random.default_rng(0), np.repeat(np.arange(25), 30)
    draws = [rng.normal(size=25)[periods] + rng.normal(size=750) for _ in range(300)]
    assert rejected(stats.bias(y, np.zeros(750), periods=periods) for y in draws) < 0.08


def test_overlap_follows_the_spacing_of_origins():
    actual, forecast = invented(stats.bias)
    yearly = stats.bias(actual, forecast, 4, periods=4 * np.arange(60))
    assert yearly == stats.bias(actual, forecast, 1) != stats.bias(actual, forecast, 4)


@EVERY
@given(exponent=st.integers(-30, 30))
def test_the_unit_does_not_matter(test, exponent):
    vectors = invented(test)
    scaled = test(*(vector * 10.0**exponent for vector in vectors), 2)
    assert scaled.p_value == pytest.approx(test(*vectors, 2).p_value, rel=1e-8)


@EVERY
@pytest.mark.parametrize(
    "spell", [lambda p: p, lambda p: p.to_timestamp(), lambda p: p.astype(str)]
)
def test_dated_series_pair_by_date_in_any_order(test, spell):
    vectors, index = invented(test), spell(pd.period_range("2000Q1", periods=60, freq="Q"))
    series = [pd.Series(vector, index) for vector in vectors]
    series[0], series[1] = series[0].iloc[3:].sample(frac=1, random_state=0), series[1].iloc[:-2]
    assert test(*series, 2) == test(*(vector[3:-2] for vector in vectors), 2)


def test_rows_that_cannot_be_paired_are_refused():
    with pytest.raises(InputError, match="different lengths"):
        stats.bias([1, 2, 3], [1, 2])
    with pytest.raises(InputError, match="no index value in common"):
        stats.bias(pd.Series([1, 2], [2000, 2001]), pd.Series([1, 2], [2002, 2003]))


@pytest.mark.parametrize("test", TOGETHER)
@pytest.mark.parametrize("gap", [0, 1e-15, 1e-6])
@pytest.mark.parametrize("method", ["robust", "textbook"])
def test_nearly_identical_forecasts_get_no_p_value(test, gap, method):
    actual, first, _ = invented(test)
    result = test(actual + 5, first, first + gap, method=method)
    assert np.isnan(result.p_value)
    assert "identical" in result.verdict


def test_nearly_identical_forecasts_share_the_confidence_set():
    actual, first, _ = invented(stats.clark_west)
    results = stats.model_confidence_set(actual + 5, {"a": first, "b": first + 1e-9, "c": first})
    assert [result.p_value for result in results.values()] == [1, 1, 1]


@EVERY
def test_an_infinite_value_is_never_a_pass(test):
    vectors = invented(test)
    vectors[1][7] = np.inf
    result = test(*vectors)
    assert np.isnan(result.p_value)
    assert "infinite" in result.verdict


@EVERY
@pytest.mark.parametrize("n", [0, 1, 2, 7])
def test_too_few_data_is_a_verdict(test, n):
    result = test(*invented(test, n))
    assert (result.n, np.isnan(result.p_value)) == (n, True)
    assert result.verdict.startswith("too few data")


@EVERY
def test_constant_input_gets_a_reason(test):
    result = test(
        *(np.full(40, value) for value, _ in zip([1, 1.1, 0.7], invented(test), strict=False))
    )
    assert np.isnan(result.p_value)
    assert result.verdict.startswith("not tested")


def test_a_negative_variance_does_not_change_the_horizon():
    actual = np.tile([2.0, 0.1], 20) + np.linspace(0, 0.01, 40)
    given = actual, np.zeros(40), np.ones(40)
    result = stats.diebold_mariano(*given, 2, method="textbook")
    assert np.isnan(result.p_value)
    assert "negative" in result.verdict
    assert np.isfinite(stats.diebold_mariano(*given, 2).p_value)


@pytest.mark.parametrize(
    "options",
    [{"method": "textbok"}, {"loss": "mae"}, {"steps": 0}, {"steps": 1.5}, {"steps": "2"}],
)
def test_a_misspelt_option_is_refused(options):
    with pytest.raises(InputError):
        stats.diebold_mariano(*invented(stats.diebold_mariano), **options)


def test_percent_against_fractions_is_noticed():
    actual, forecast = invented(stats.bias)
    assert "percent" in stats.bias(actual, forecast / 100).verdict
    with pytest.raises(InputError, match="divide percentages"):
        stats.brier([0, 1], [20, 70])


def test_no_significant_difference_comes_with_an_interval():
    actual, first, second = np.random.default_rng(1).normal(size=(3, 40))
    result = stats.diebold_mariano(actual, first, second)
    assert result.low < 0 < result.high
    assert result.verdict.startswith(f"no significant difference (95% interval {result.low:.3g}")


def test_a_band_that_is_never_missed_in_a_short_sample_is_not_condemned():
    actual = np.random.default_rng(0).normal(size=200)
    assert stats.coverage(actual[:20], np.full(20, -9), np.full(20, 9), 0.9).p_value > 0.05
    assert "too narrow" in stats.coverage(actual, np.full(200, -1), np.ones(200), 0.9).verdict


def test_a_band_missed_ten_times_in_25_is_too_narrow_despite_overlap():
    from scipy.stats import beta

    missed = np.resize([0, 0, 2, 0, 2], 25)
    band = missed, -np.ones(25), np.ones(25), 0.9
    assert stats.coverage(*band, 3).finding is stats.Finding.BELOW
    alone = stats.coverage(*band)  # Independent outturns get Jeffreys's interval.
    assert (alone.low, alone.high) == pytest.approx(beta.ppf([0.025, 0.975], 15.5, 10.5))


def test_the_confidence_set_keeps_equal_forecasts_in_a_short_overlapping_record():
    shocks = np.random.default_rng(0).normal(size=(300, 4, 44))
    errors = np.lib.stride_tricks.sliding_window_view(shocks, 5, axis=-1).sum(axis=-1)
    sets = (stats.model_confidence_set(np.zeros(40), dict(enumerate(one)), 5) for one in errors)
    assert np.mean([min(one.p_value for one in found.values()) < 0.05 for found in sets]) < 0.08


def test_a_confidence_set_of_two_agrees_with_diebold_mariano():
    rng = np.random.default_rng(2)
    actual = rng.normal(size=50)
    good, bad = actual + rng.normal(size=(2, 50)) * [[1], [1.4]]
    found = stats.model_confidence_set(actual, {"good": good, "bad": bad}, 2)
    expected = stats.diebold_mariano(actual, good, bad, 2).p_value
    assert (found["good"].p_value, found["bad"].p_value) == pytest.approx((1, expected), abs=0.03)


def test_a_verdict_spells_thousands_without_an_exponent():
    actual, forecast = invented(stats.bias)
    assert "e+" not in stats.bias(3e4 * actual, 3e4 * forecast).verdict


def test_allowing_for_persistence_cuts_false_alarms_on_a_random_walk():
    shocks = np.random.default_rng(0).normal(size=(500, 41))
    pairs = list(zip(shocks[:, 1:], shocks.cumsum(axis=1)[:, :-1], strict=True))
    plain, guarded = (
        [stats.predictability(*pair, persistent=flag) for pair in pairs] for flag in (False, True)
    )
    assert [one.estimate for one in guarded] == [one.estimate for one in plain]
    rejected = [np.mean([one.p_value < 0.05 for one in found]) for found in (guarded, plain)]
    assert rejected[0] < 0.75 * rejected[1]

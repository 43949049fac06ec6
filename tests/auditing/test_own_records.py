"""A desk's own short record, of one series or a few."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import vintagecast
from vintagecast.data.transforms import Transform
from vintagecast.evaluation.alignment import align
from vintagecast.evaluation.copas import slope_tests as copas_slopes
from vintagecast.evaluation.pairing import pair
from vintagecast.evaluation.settings import Scoring
from vintagecast.io import load


def rational(length, persistence, seed=0, entity="", shocks=0):
    """The best forecasts of an autoregression, one and three years ahead, and its outturns."""
    noise = np.random.default_rng(seed).normal(size=length + 50) + shocks
    values = lfilter([1], [1, -persistence], noise)[50:]
    years = np.arange(1970, 1970 + length)
    origins = [f"{year + 1}-04-15" for year in years]
    forecasts = pd.concat(
        pd.DataFrame({"origin": origins, "period": years + k, "value": persistence**k * values})
        for k in (1, 3)
    )
    actuals = pd.DataFrame({"period": years, "value": values})
    return forecasts.assign(entity=entity), actuals.assign(entity=entity)


def stacked(records):
    return tuple(pd.concat(tables) for tables in zip(*records, strict=True))


def audit(forecasts, actuals=(), **options):
    return vintagecast.audit(forecasts, actuals=actuals, **{"jobs": 1, "draws": 0} | options)


def test_a_rational_forecaster_of_one_short_series_is_hardly_harmed():
    contests = pd.concat(audit(*rational(30, 0.9, seed)).contests for seed in range(10))
    repaired = contests.query("rival == 'repaired' and sample == 'full'")
    assert repaired["rival_mse"].sum() / repaired["mse"].sum() < 1.04


def slope_tests(records, groups):
    """Every group's Copas tests, without the rest of an audit."""
    forecasts, actuals = stacked(records)
    loaded = load([forecasts.assign(series="y"), actuals.assign(series="y")])
    aligned = align(loaded.forecasts, loaded.archive, "y", Transform.LEVEL)
    scoring = Scoring(groups=groups)
    tests = copas_slopes(pair(aligned, loaded.archive, scoring), scoring, "copas")
    return tests.query("group != 'all'").dropna(subset="p_value").eval("rejects = p_value < 0.05")


def test_a_rational_forecaster_of_a_persistent_series_is_seldom_called_overfitted():
    groups = {f"E{seed}": f"G{seed}" for seed in range(150)}
    tests = slope_tests((rational(30, 0.98, n, name) for n, name in enumerate(groups)), groups)
    robust = tests.query("test == 'copas_robust'")
    assert len(robust) == 300
    assert robust["rejects"].mean() < 0.09


def test_a_short_panels_common_shocks_are_not_taken_for_overfitting():
    shocks = np.random.default_rng(1).normal(size=(20, 57))
    records = (rational(7, 0.5, n, f"E{n}", shocks[n % 20]) for n in range(300))
    tests = slope_tests(records, {f"E{n}": f"G{n % 20}" for n in range(300)})
    rates = tests.groupby("test")["rejects"].mean()
    assert rates["copas_robust"] < 0.1 < 0.3 < rates["copas"]


def test_the_advice_never_rests_on_errors_that_ignore_common_shocks():
    result = audit(*stacked(rational(9, 0.5, n, f"E{n}") for n in range(2)))
    assert result.tests.query("test == 'copas' and horizon == 2")["p_value"].notna().any()
    assert result.trust.query("horizon == 2")["slope_p_value"].isna().all()


@pytest.mark.parametrize(
    ("names", "options"), [(("gdp", "value"), {}), (("gdp", "output"), {"target": "gdp=output"})]
)
def test_one_series_may_go_by_two_names(names, options):
    record = rational(30, 0.5)
    named = (table.assign(series=name) for table, name in zip(record, names, strict=True))
    pd.testing.assert_frame_equal(audit(*named, **options).trust, audit(*record).trust)


@pytest.mark.parametrize("labels", [{}, {"series": "orders", "entity": "US"}])
def test_a_lone_predictor_needs_no_name_and_may_name_its_country(labels):
    forecasts, actuals = rational(40, 0.5)
    leading = pd.DataFrame({"period": actuals["period"] - 1, "value": actuals["value"], **labels})
    accuracy = audit(forecasts, actuals, predictors=leading).accuracy
    assert accuracy.query("source == 'lasso' and horizon == 0")["rmse"].max() < 0.1


def test_side_by_side_forecasts_learn_only_what_was_known_so_many_steps_ahead():
    table = pd.DataFrame({"period": range(1990, 2020), "actual": 2.0 ** np.arange(30)})
    result = audit(table.assign(staff=table["actual"] + np.arange(30)), steps=4)
    null = result.forecasts.query("source == 'null_model' and period == '2000'")
    assert null["value"].item() == pytest.approx(table.query("period <= 1996")["actual"].mean())


def test_a_timid_forecaster_is_told_so():
    forecasts, actuals = rational(100, 0.9)
    trust = audit(forecasts.assign(value=forecasts["value"] / 2), actuals).trust
    assert "timid" in trust["advice"].iloc[0]


def test_a_record_decided_by_one_error_says_so_first():
    forecasts, actuals = rational(60, 0.5)
    assert "--clip" not in audit(forecasts, actuals).conclusions[0]
    forecasts.iloc[5, forecasts.columns.get_loc("value")] = 1e6
    assert "--clip" in audit(forecasts, actuals).conclusions[0]


def test_outturns_too_late_for_first_releases_are_named_first():
    forecasts, actuals = rational(30, 0.5)
    late = pd.concat(
        [actuals[:-1].assign(vintage="1999-03-31"), actuals.assign(vintage="2000-03-31")]
    )
    assert "--release latest" in audit(forecasts, late).conclusions[0]


def test_a_record_is_called_short_whatever_the_length_of_its_predecessors():
    forecasts, actuals = rational(50, 0.5)
    source = np.where(forecasts["origin"] >= "2005", "council", "ministry")
    result = audit(forecasts.assign(source=source), actuals, source="council")
    assert any(sentence.startswith("The record is short") for sentence in result.conclusions)

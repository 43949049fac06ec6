"""Which forecasts are compared with which."""

import numpy as np
import pandas as pd
import pytest
from evaluation.invented import ACTUALS, QUARTERS, TRUTH, forecasts, row, rows

from vintagecast import InputError, evaluate, stats
from vintagecast.report.pages.evaluate import page


def judged(*tables, actuals=ACTUALS, **options):
    options.setdefault("benchmarks", "none")
    return evaluate(pd.concat(tables), actuals=actuals, jobs=1, **options)


def said(result, text):
    return any(text in sentence for sentence in [*result.conclusions, *result.notes])


def test_a_source_cannot_win_by_skipping_its_worst_forecasts():
    good, bad = forecasts("good", 0.5), forecasts("bad", 0.7)
    hard = np.arange(56) % 5 == 0
    good.loc[hard, "value"] += 3
    result = judged(good, bad[~hard])
    assert row(result.accuracy, source="good").n == row(result.accuracy, source="bad").n == 44
    assert result.conclusions[0].startswith("good had the smallest errors")
    assert said(result, "12 by good") and said(result, "hard ones")
    assert row(result.accuracy, source="good", sample="own").n == 56
    assert row(result.tests, source="good", test="bias").n == 56


def test_benchmarks_run_at_the_forecasters_origins_and_never_shrink_its_sample():
    own = forecasts("desk", origins=QUARTERS[2:60], horizons=(0, 1))
    result = judged(own, benchmarks="auto")
    sizes = rows(result.accuracy, horizon=0).set_index("source")["n"]
    assert sizes["desk"] == 58 > sizes["ar"]
    test = row(result.tests, test="diebold_mariano", source="desk", benchmark="ar", horizon=0)
    assert test.n == sizes["ar"]
    mean = row(result.forecasts, source="mean", origin="2000-02-15", horizon=1)
    assert (mean.period, mean.steps) == ("2000Q2", 2)
    assert mean.value == pytest.approx(TRUTH[:"1999Q4"].mean())


def test_any_model_can_be_the_benchmark():
    result = judged(forecasts("desk"), benchmark="ar(2)")
    assert row(result.accuracy, source="desk").benchmark == "ar(2)"


def test_neither_the_order_of_rows_nor_the_unit_matters():
    table = pd.concat([forecasts(name, horizons=(0, 2)) for name in "ab"])
    shuffled = table.assign(value=1e6 * table["value"]).sample(frac=1, random_state=0)
    other = judged(shuffled, actuals=ACTUALS.assign(gdp=1e6 * ACTUALS["gdp"])[::-1])
    pd.testing.assert_series_equal(judged(table).tests["p_value"], other.tests["p_value"])


def test_sources_with_different_origins_pair_by_horizon():
    result = judged(forecasts("early", day=35), forecasts("late", day=70))
    assert rows(result.accuracy)[["n", "round"]].to_numpy().tolist() == [[56, ""]] * 2
    assert said(result, "late had later information than early in 56 of 56 pairs, typically by 35")


def test_by_steps_pairs_on_what_was_known():
    tables = forecasts("early", day=10, horizons=(0,)), forecasts("late", day=70, horizons=(1,))
    assert rows(judged(*tables).tests, test="diebold_mariano").empty
    test = row(judged(*tables, by="steps").tests, test="diebold_mariano")
    assert (test.steps, test.n) == (2, 55)


def test_regular_rounds_are_scored_apart():
    tables = forecasts("desk", 1, day=40), forecasts("desk", 0.1, day=75), forecasts("survey")
    accuracy = judged(*tables).accuracy
    assert (
        row(accuracy, source="desk", round="2").rmse
        > 5 * row(accuracy, source="desk", round="3").rmse
    )
    assert rows(accuracy, source="survey")["n"].tolist() == [56, 56]
    assert set(judged(*tables, round=3).accuracy["round"]) == {"3"}
    with pytest.raises(InputError, match="Choose from: 2, 3"):
        judged(*tables, round="spring")


def test_yearly_rounds_are_spring_and_fall():
    years = np.arange(2000, 2020)
    tables = [
        pd.DataFrame({"origin": [f"{y}-{day}" for y in years], "period": years, "value": 1.0})
        for day in ("04-15", "10-15")
    ]
    result = judged(*tables, actuals=pd.DataFrame({"period": years, "value": years % 3}))
    assert result.accuracy["round"].tolist() == ["spring", "fall"]


def test_an_occasional_update_supersedes_and_is_counted():
    update = forecasts("desk", day=80, origins=QUARTERS[30:31])
    result = judged(forecasts("desk"), update)
    assert row(result.accuracy, source="desk").n == 56
    assert row(result.forecasts, left_out="superseded").origin == "2002-08-15"
    assert said(result, "Not scored: 1 forecast")


def test_too_few_data_is_a_verdict_for_that_cell_only():
    result = judged(forecasts("desk"), forecasts("desk", horizons=(3,), origins=QUARTERS[20:24]))
    assert row(result.tests, test="bias", horizon=3).verdict.startswith("too few data")
    assert row(result.tests, test="bias", horizon=0).p_value > 0


def test_periods_that_decide_the_ranking_are_named_and_left_out():
    steady, lucky = forecasts("steady", 0.3), forecasts("lucky", 0.8)
    steady.loc[steady["period"] == "2005Q2", "value"] += 30
    result = judged(steady, lucky)
    assert result.conclusions[0].startswith("lucky had the smallest")
    assert said(result, "2005Q2 alone makes up 99%") and said(result, "The lead then passes to")
    assert row(result.accuracy, source="steady", sample="without 2005Q2").rmse < 0.4


def test_two_extreme_periods_do_not_hide_each_other_in_a_short_record():
    table = forecasts("desk", origins=QUARTERS[20:36])
    table.loc[[5, 6], "value"] += [30, -30]
    assert said(judged(table), "2001Q2 and 2001Q3 alone make up 100%")


def test_a_panel_clusters_by_period_and_splits_by_group_and_subperiod():
    entities = dict(zip("abc", ["north", "north", "south"], strict=True))
    result = judged(
        *(forecasts(name).assign(source="desk", entity=name) for name in entities),
        actuals=pd.concat([ACTUALS.assign(entity=name) for name in entities]),
        groups=pd.DataFrame(entities.items(), columns=["entity", "group"]),
        subperiod="2000Q1:2004Q4",
    )
    assert rows(result.accuracy)["n"].tolist() == [168, 112, 56]
    assert row(result.accuracy, group="north", sample="2000Q1:2004Q4").n == 40
    means = result.forecasts.groupby("period")[["actual", "value"]].mean()
    expected = stats.bias(means["actual"], means["value"]).p_value
    assert row(result.tests, test="bias", group="all").p_value == pytest.approx(expected)
    assert result.entities["n"].tolist() == [56] * 3


def test_sources_without_a_common_sample_are_not_ranked():
    result = judged(
        forecasts("a", origins=QUARTERS[20:40]), forecasts("b", origins=QUARTERS[40:70])
    )
    assert result.accuracy[["sample", "n"]].to_numpy().tolist() == [["own", 20], ["own", 30]]
    assert "too few targets to be ranked" in result.conclusions[0]


def test_clipping_and_dropping_are_stated():
    table = forecasts("desk")
    table.loc[3, "value"] = 99
    dropped, clipped = judged(table, max_error=10), judged(table, clip=10)
    assert row(dropped.accuracy).n == 55 and said(dropped, "exceeds 10")
    assert clipped.forecasts["value"].max() == 10 and said(clipped, "changes 1 pair")


def test_conditional_forecasts_are_labelled_and_not_ranked():
    cheat = forecasts("scenario", 0.01).assign(conditional=True)
    result = judged(
        cheat,
        forecasts("a", 0.3).assign(conditional=False),
        forecasts("b", 1).assign(conditional=False),
    )
    assert result.conclusions[0].startswith("a had the smallest")
    assert said(result, "Conditional, not ex ante: scenario")


@pytest.mark.parametrize(
    "options",
    [
        {"benchmark": "dsk"},
        {"nested": "desk:rivl"},
        {"nested": "desk"},
        {"nested": "desk:desk"},
        {"by": "step"},
        {"release": "frist"},
        {"subperiod": "2005:2001"},
        {"errors_on": "gpd"},
        {"errors_on": "gdp=grwth"},
        {"source": "dsk"},
        {"steps": 2},
        {"start": "2030"},
        {"clip": 0},
    ],
    ids=str,
)
def test_a_mistaken_option_is_refused(options):
    with pytest.raises(InputError):
        judged(forecasts("desk"), forecasts("rival"), **options)


def test_a_winner_whose_own_worst_forecasts_are_missing_is_flagged_at_once():
    rival, desk = forecasts("rival", 0.5), forecasts("desk", 0.8)
    errors = (desk["value"] - TRUTH.iloc[20:76].to_numpy()).abs()
    result = judged(rival, desk[errors < 0.4])
    assert result.conclusions[0].startswith("desk had the smallest errors")
    assert result.conclusions[1].startswith("The record of desk has gaps")
    assert not said(judged(rival, forecasts("desk", 0.1)[20:]), "has gaps")


def test_the_best_of_poor_rivals_is_set_against_the_naive_benchmarks():
    result = judged(forecasts("a", 3), forecasts("b", 5), benchmarks="auto")
    assert "a had the smallest" not in result.conclusions[0]
    assert said(result, "a was further from the outturn than the ")


def test_a_round_that_no_forecast_has_is_explained():
    with pytest.raises(InputError, match="every forecast is from the month-2 round"):
        judged(forecasts("desk"), round="spring")


def test_levels_without_an_earlier_level_are_counted():
    levels = 100 + TRUTH.cumsum()
    table = forecasts("desk", horizons=(0, 2), truth=levels)
    actuals = ACTUALS.assign(gdp=levels.to_numpy())
    result = judged(table, actuals=actuals, transform="growth", forecasts_in="levels")
    assert set(result.accuracy["horizon"]) == {0}
    assert said(result, "Left out: 56 forecasts in levels")


def test_many_series_give_the_same_tables_on_two_workers(monkeypatch):
    monkeypatch.setattr("vintagecast.parallel.WORTH_PROCESSES_SECONDS", 0)
    names = [f"s{number}" for number in range(13)]
    table = pd.concat(
        forecasts("desk", 0.5 + n).assign(series=name) for n, name in enumerate(names)
    )
    actuals = ACTUALS[["period"]].assign(**dict.fromkeys(names, ACTUALS["gdp"]))
    one, two = (evaluate(table, actuals=actuals, benchmarks="none", jobs=jobs) for jobs in (1, 2))
    assert set(one.accuracy["series"]) == set(names)
    pd.testing.assert_frame_equal(one.tests, two.tests)
    assert one.conclusions == two.conclusions


def test_a_benchmark_that_starts_late_is_ranked_on_its_overlap():
    tables = (forecasts(name, origins=QUARTERS[:40]) for name in "ab")
    first = judged(*tables, benchmarks="auto").conclusions[0]
    assert "On 30 of them it was 0.485 for a and 0.822 for the autoregression" in first


def test_an_empty_subperiod_is_noted():
    result = judged(forecasts("desk"), subperiod=["2030:2031", "2005:2006"])
    assert said(result, "--subperiod 2030:2031") and not said(result, "--subperiod 2005")


def test_the_report_rounds_an_estimate_and_its_interval_alike():
    report = page(judged(forecasts("desk", horizons=(0, 1))))
    (section,) = (one for one in report.sections if one.title == "Bias and efficiency")
    decimals = section.blocks[0].decimals
    assert decimals["size"] == decimals["low"] == decimals["high"]


def test_no_difference_is_not_claimed_on_the_strength_of_one_shared_disaster():
    pair = forecasts("a", 0.3), forecasts("b", 0.4)
    for one in pair:
        one.loc[one["period"] == "2005Q2", "value"] = 80
    verdicts = rows(
        judged(*pair, benchmark="b").verdicts, question="accuracy", source="a", rival="b"
    )
    assert set(verdicts["evidence"]) <= {"inconclusive", "significant"} and len(verdicts)

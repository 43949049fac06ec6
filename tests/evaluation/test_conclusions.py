"""What is planted in a record leads its conclusions, and no two statements conflict."""

import re

import numpy as np
import pandas as pd
import pytest
from evaluation.invented import row, rows

from vintagecast import audit, backtest, evaluate, forecast
from vintagecast.evaluation.claims import Evidence, Question
from vintagecast.evaluation.conclusions import conclusions_of
from vintagecast.report import frames, wording

HORIZONS = range(4)
AHEAD = ["For the current year", "One year ahead", "Two years ahead", "Three years ahead"]


def record(seed, years=60, source="desk", noise=0.0, horizons=HORIZONS):
    """Efficient forecasts of a sum of shocks, one of which is learnt each year; and outturns."""
    shocks = np.random.default_rng(seed).normal(size=(years, 6)) * [1, 0.5, 0.5, 0.5, 1, 2]
    shocks -= shocks.mean(axis=0)
    periods, own = np.arange(2020 - years, 2020), np.random.default_rng([seed, *source.encode()])
    table = pd.concat(
        pd.DataFrame(
            {
                "source": source,
                "origin": [f"{year - horizon}-04-15" for year in periods],
                "period": periods,
                "ahead": horizon,
                "value": shocks[:, horizon + 1 :].sum(axis=1) + noise * own.normal(size=years),
            }
        )
        for horizon in horizons
    )
    actuals = pd.DataFrame({"period": periods, "value": shocks.sum(axis=1)})
    return table.reset_index(drop=True), actuals


def judged(table, actuals, **options):
    options.setdefault("benchmarks", "none")
    result = evaluate(table.drop(columns="ahead"), actuals=actuals, jobs=1, **options)
    assert_consistent(result)
    return result


def assert_consistent(result):
    """Sentences, the scoreboard and the verdicts agree, and an interval never contradicts."""
    board, text = result.evaluations[0].board, " ".join(result.conclusions)
    assert not re.search(r"\b(nan|inf|None)\b|  | [.,]", text)
    stated = {}
    for one in conclusions_of(board):
        key = one.quoted.question, one.quoted.source, one.quoted.rival
        stated.setdefault(key, []).append(bool(one.found or one.pooled))
        assert all(c.is_significant and c.side == one.quoted.side for c in one.found)
        assert not any(c.is_significant for c in one.rest)
    assert all(len(found) == 1 or any(found) for found in stated.values())
    shown = frames.verdicts(board)
    marked = shown["verdict"].str.contains("weak evidence")
    assert marked.tolist() == shown["weak"].tolist()
    assert (shown["p_value"] < 0.05).equals(shown["evidence"] == Evidence.SIGNIFICANT)
    for claim in shown[shown["low"].notna() & shown["p_value"].notna()].itertuples():
        inside = claim.low <= Question(claim.question).null <= claim.high
        if inside == (claim.evidence == Evidence.SIGNIFICANT) and claim.question != "nordhaus":
            assert re.search("joint test|one-sided test|by absolute|by the count", claim.verdict)
    scores = frames.scores(board)
    assert (scores.loc[scores["verdict"].str.startswith("better"), "ratio"] < 1).all()
    assert (scores.loc[scores["verdict"].str.startswith("worse"), "ratio"] > 1).all()


def planted(seed):
    """Two horizons, of which the first is to be the worse."""
    return np.random.default_rng(seed).permutation(HORIZONS)[:2].tolist()


def firm_horizons(result, question):
    found = rows(result.verdicts, question=question, evidence="significant", weak=False)
    return set(found["horizon"].dropna())


@pytest.mark.parametrize("seed", range(4))
def test_a_planted_bias_leads_with_its_size_and_count(seed):
    (table, actuals), (worst, other), sign = record(seed), planted(seed), (-1) ** seed
    table["value"] -= sign * table["ahead"].map({worst: 3, other: 1.5}).fillna(0)
    result = judged(table, actuals)
    errors = actuals["value"].to_numpy() - table.loc[table["ahead"] == worst, "value"]
    assert result.conclusions[0].startswith(
        f"{AHEAD[worst]}, desk was too {'low' if sign > 0 else 'high'} in "
        f"{(sign * errors > 0).sum()} of 60 years, by {abs(errors.mean()):.2f} on average. The "
        "bias is statistically significant (at the 5% level) "
    )
    assert firm_horizons(result, "bias") == {worst, other}


@pytest.mark.parametrize("seed", range(4))
def test_a_planted_inefficiency_leads(seed):
    (table, actuals), (worst, _) = record(seed), planted(seed)
    scale, habit = [(2, "overreacted"), (0.4, "underreacted")][seed % 2]
    table.loc[table["ahead"] == worst, "value"] *= scale
    result = judged(table, actuals)
    assert result.conclusions[0].startswith(f"{AHEAD[worst]}, desk {habit}")
    assert firm_horizons(result, "efficiency") == {worst}


@pytest.mark.parametrize("seed", range(3))
def test_a_planted_winner_is_named_where_it_wins(seed):
    (desk, actuals), (rival, _) = record(seed, noise=2), record(seed, source="consensus", noise=2)
    lost, best = planted(seed)[0], record(seed)[0]["value"]
    desk["value"] = best.where(desk["ahead"] != lost, desk["value"])
    rival["value"] = best.where(rival["ahead"] == lost, rival["value"])
    result = judged(pd.concat([desk, rival]), actuals)
    assert result.conclusions[0].startswith(
        "desk had the smallest errors over all horizons together, but was beaten by consensus "
        f"{AHEAD[lost].lower()}."
    )
    assert any(f"{AHEAD[lost]}, desk was further from" in one for one in result.conclusions[1:6])


def test_a_bias_too_recent_to_test_leads_and_is_not_called_unbiased():
    table, actuals = record(0, years=9, horizons=(0, 5))
    table.loc[table["ahead"] == 5, "value"] = actuals["value"].to_numpy() - np.linspace(3, 5, 9)
    first = judged(table, actuals).conclusions[0]
    assert first.startswith(
        "Five years ahead, desk was too low in 9 of 9 years, by 4.00 on average"
    )
    assert "At that horizon, the record is too short to test for bias" in first


def test_untested_inconclusive_and_no_difference_are_kept_apart():
    actual = np.random.default_rng(0).normal(size=400)
    errors = np.random.default_rng(1).normal(size=400)
    periods = pd.period_range("1980-01", periods=400, freq="M")
    for n, evidence in ((6, "untested"), (15, "inconclusive"), (400, "no difference")):
        desk = actual[:n] + errors[:n] - errors[:n].mean()
        table = pd.DataFrame({"period": periods[:n], "actual": actual[:n], "desk": desk})
        result = evaluate(table, steps=1, benchmarks="none")
        assert row(result.verdicts, question="bias").evidence == evidence
        margin_is_named = "rules out a bias of more than 25% of" in " ".join(result.conclusions)
        assert margin_is_named == (evidence == "no difference")


def test_skewed_errors_are_lopsided_but_not_biased():
    errors = np.random.default_rng(0).exponential(size=400)
    periods = pd.period_range("1980-01", periods=400, freq="M")
    table = pd.DataFrame({"period": periods, "actual": errors - errors.mean() - 0.01, "desk": 0.0})
    result = evaluate(table, steps=1, benchmarks="none")
    assert row(result.tests, test="bias_sign").finding == "below"
    assert row(result.verdicts, question="bias").evidence == "no difference"


def test_one_wild_year_does_not_hide_a_steady_lead():
    desk, actuals = record(0, years=15, horizons=(0,))
    errors = desk["value"] - actuals["value"]
    rival = desk.assign(source="consensus", value=actuals["value"] + 3 * errors)
    rival.loc[3, "value"] = actuals.loc[3, "value"] + errors[3] / 2
    rival.loc[10, "value"] += 40
    result = judged(pd.concat([desk, rival]), actuals)
    assert row(result.tests, test="diebold_mariano").p_value > 0.2
    (said,) = (one for one in result.conclusions if "closer to the outturn" in one)
    assert "in 14 of 15 years" in said and said.endswith("significant (at the 5% level).")


def test_a_verdict_that_rests_on_two_years_says_so_in_sentence_and_table():
    table, actuals = record(1, years=30, horizons=(0,))
    table.loc[[8, 20], "value"] = -20
    actuals.loc[[8, 20], "value"] = -30
    result = judged(table, actuals)
    (said,) = (one for one in result.conclusions if "underreacted" in one)
    assert "may have underreacted" in said and "but not without 1998 and 2010" in said
    shown = row(frames.verdicts(result.evaluations[0].board), question="efficiency")
    assert shown.rests_on_few_periods and "not without 1998 and 2010" in shown.verdict


def test_coverage_is_given_by_horizon():
    table, actuals = record(0, years=50, horizons=(0, 1))
    outturn = np.tile(actuals["value"], 2)
    missed = np.arange(100) % 50 < np.where(table["ahead"], 20, 4)
    table = table.assign(value=outturn + 2 * missed + np.sin(np.arange(100)) / 2)
    result = judged(table.assign(q05=table["value"] - 1, q95=table["value"] + 1), actuals)
    expected = "92% for the current year (46 of 50) and 60% one year ahead (30 of 50)"
    assert any(expected in one for one in result.conclusions[:2])


def test_coverage_cites_no_horizon_with_a_handful_of_outturns():
    table, actuals = record(0, years=30, horizons=(0, 1))
    table = table[:31].assign(q05=table["value"] - 2, q95=table["value"] + 2)
    (said,) = (one for one in judged(table, actuals).conclusions if "90% bands" in one)
    assert " of 30)" in said and " of 1)" not in said


@pytest.mark.parametrize(
    ("horizons", "words"),
    [
        ([0, 1, 2, 3], "from the current year to three years ahead"),
        ([-1, 0], "for the year just ended and the current year"),
        ([0, 2, 3, 4], "for the current year and two to four years ahead"),
        ([1, 12], "1 and 12 years ahead"),
    ],
)
def test_horizons_are_named_in_the_targets_own_periods(horizons, words):
    board = judged(*record(0, years=10, horizons=(0,))).evaluations[0].board
    assert wording.at(board, pd.DataFrame({"round": "", "horizon": horizons})) == words


def test_terms_are_defined_once_and_close_figures_are_told_apart():
    said = wording.defined(["Its RMSE fell.", "The MSE and the RMSE rose."])
    assert said == [
        "Its typical error (root mean squared error, RMSE) fell.",
        "The mean squared error (MSE) and the RMSE rose.",
    ]
    assert wording.figures(1.0042, 1.0011) == ["1.004", "1.001"]
    assert wording.figures(2.5, 2.5, 31.26) == ["2.50", "2.50", "31.3"]


@pytest.mark.parametrize(("years", "opening"), [(5, "too short to audit"), (14, "record is short")])
def test_a_short_record_of_several_series_says_that_it_is_short(years, opening):
    table, actuals = (
        pd.concat([one.assign(series=name) for name in ("gdp", "prices")])
        for one in record(0, years=years, horizons=(0, 1))
    )
    result = audit(table.drop(columns="ahead"), actuals=actuals, jobs=1)
    assert opening in result.conclusions[0]
    assert "also covers prices" in result.conclusions[-1]
    assert not re.search(r"over [1-4] forecast", " ".join(result.trust["advice"]))


def test_subperiods_that_disagree_are_named_though_they_cancel():
    table, actuals = record(0, horizons=(0,))
    halves = ["1960:1989", "1990:2019"]
    assert "disagree" not in " ".join(judged(table, actuals, subperiod=halves).conclusions)
    table["value"] += np.where(table["period"] < 1990, 2, -2)
    result = judged(table, actuals, subperiod=halves)
    assert row(result.verdicts, question="bias").subperiods_disagree
    (said,) = (one for one in result.conclusions if "disagree" in one and "average error" in one)
    assert "in 1960 to 1989 (30 forecasts) and" in said


def test_subperiods_do_not_disagree_over_slopes_that_are_both_close_to_one():
    table, actuals = record(0, horizons=(0,))
    outturns = table["period"].map(actuals.set_index("period")["value"])
    noise = np.random.default_rng(0).normal(0, 0.01, len(table))
    table["value"] = outturns * np.where(table["period"] < 1990, 0.97, 1.03) + noise
    result = judged(table, actuals, subperiod=["1960:1989", "1990:2019"])
    assert not row(result.verdicts, question="efficiency").subperiods_disagree


def test_no_claim_is_measured_against_an_explosive_benchmark():
    desk, actuals = record(0, years=30, horizons=(0,))
    wild = desk.assign(source="ar", value=np.where(desk.index == 20, 1e4, 0))
    result = judged(pd.concat([desk, wild]), actuals)
    claim = row(result.verdicts, question="accuracy")
    assert (claim.evidence, claim.obstacle) == ("untested", "explosive benchmark")
    text = " ".join(result.conclusions)
    assert "desk cannot be measured against ar" in text and "% lower" not in text


def test_where_a_few_errors_decide_every_mean_the_conclusions_use_medians():
    parts = [record(seed, years=30, horizons=(0,)) for seed in range(8)]
    table, actuals = (
        pd.concat([one.assign(entity=f"E{n}") for n, one in enumerate(side)], ignore_index=True)
        for side in zip(*parts, strict=True)
    )
    table.loc[5, "value"] = 1e7
    result = judged(table, actuals)
    median = (actuals["value"] - table["value"]).abs().median()
    assert result.conclusions[0].startswith("The worst 2 of 240 forecasts, above all those for E0,")
    assert f"median absolute error for the current year was {median:.3f}" in result.conclusions[1]
    assert row(result.verdicts, question="efficiency").evidence == "untested"


def test_a_backtest_tests_each_model_against_the_users_rival():
    desk, actuals = record(0, years=50, source="staff", horizons=(0,))
    against = desk.drop(columns="ahead")[25:]
    for options in ({}, {"benchmark": "mean"}):
        result = backtest(actuals, models=["ar(1)", "mean"], against=against, jobs=1, **options)
        assert row(result.verdicts, question="accuracy", source="ar(1)", rival="staff").size > 1
        assert any("ar(1) was further from the outturn than staff" in c for c in result.conclusions)


def test_a_track_record_is_given_again_without_the_periods_that_dominate_it():
    values = np.random.default_rng(0).normal(size=70)
    values[60] = -30
    data = pd.DataFrame({"period": pd.period_range("2005Q1", periods=70, freq="Q"), "gdp": values})
    result = forecast(data, models=["mean"], steps=1, transform="level", jobs=1)
    calm = row(result.accuracy, source="mean", sample="without 2020Q1")
    (said,) = (one for one in result.conclusions if one.startswith("Track record"))
    assert f"{calm.rmse:#.3g} for mean, over 39" in said.partition("Without it, the RMSE")[2]


def test_trust_needs_beating_no_change_too():
    values = np.random.default_rng(0).normal(size=70).cumsum() + np.arange(70) / 2
    table = pd.DataFrame({"period": range(1951, 2020), "actual": values[1:], "desk": values[:-1]})
    table["desk"] += np.random.default_rng(1).normal(0, 0.5, 69)
    (trust,) = audit(table, steps=1, jobs=1).trust.itertuples()
    assert trust.beats_null and not trust.beats_naive and trust.finding == "care"
    assert trust.n_repaired < trust.n

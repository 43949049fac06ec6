"""Several targets in one run: joint paths, identities, bounds, judgement and scenarios."""

import numpy as np
import pandas as pd
import pytest
from desk import accounts, judgement, months, values
from statsmodels.tsa.api import VAR

import vintagecast
from vintagecast.api.forecast import stored
from vintagecast.data.calendar import Calendar
from vintagecast.data.snapshot import Series
from vintagecast.data.transforms import Transform
from vintagecast.errors import InputError
from vintagecast.models.var.spillovers import Spillovers, Variable

ACCOUNTS, MONTHS = accounts(), months()
QUICK = {"models": ["network"], "record": 0, "jobs": 1, "vintage": "2025-02-28"}
UNITS = {"gdp": "annualised", "cpi": "yoy", "u": "level", "rate": "level"}
SUM = {"identity": "gdp = c + i", "transform": ["growth", "rate=level"], "target": ["gdp", "rate"]}


def mixed(**options):
    asked = {"target": list(UNITS), "transform": UNITS}
    return vintagecast.forecast(ACCOUNTS, MONTHS, **QUICK | asked | options)


def summed(table=ACCOUNTS, **options):
    return vintagecast.forecast(table, **QUICK | SUM | {"steps": 4} | options)


def levels(result, source):
    names = ("gdp", "c", "i")
    return [result.paths(source, series=name, transform="level").to_numpy() for name in names]


@pytest.fixture(scope="module")
def plain():
    return mixed()


def test_targets_keep_their_own_unit_and_frequency_and_run_to_one_date(plain):
    ends = plain.forecasts.groupby("series", sort=False)["period"].last().to_dict()
    assert ends == {"gdp": "2026Q4", "cpi": "2026-12", "u": "2026-12", "rate": "2026Q4"}
    alone = vintagecast.forecast(MONTHS, target="cpi", transform="yoy", steps=23, **QUICK)
    pd.testing.assert_series_equal(values(plain, "network", "cpi"), values(alone, "network", "cpi"))


def test_the_summary_averages_rates_and_gives_growth_for_levels(plain):
    table = plain.summary.set_index(["series", "period"])
    u = np.append(MONTHS["u"].iloc[-1], values(plain, "network", "u"))
    assert table.loc[("u", "2025"), "value"] == pytest.approx(u[:12].mean())
    assert table.loc[("u", "2025Q1"), "value"] == pytest.approx(u[:3].mean())
    gdp = ACCOUNTS["gdp"].iloc[-1] * np.cumprod((1 + values(plain, "network", "gdp") / 100) ** 0.25)
    growth = 100 * (gdp.iloc[:4].mean() / ACCOUNTS["gdp"].tail(4).mean() - 1)
    assert table.loc[("gdp", "2025"), ["unit", "value"]].tolist() == [
        "growth",
        pytest.approx(growth),
    ]
    assert table.loc[("gdp", "2024"), "published"] and next(iter(plain.tables)) == "summary"


def test_a_jump_drops_out_a_year_later_as_a_base_effect(plain):
    effects = plain.base_effects.set_index("period")
    assert effects["base_effect"].idxmin() == "2025-04"
    assert effects.loc["2025-04", "base_effect"] == pytest.approx(-3.3, abs=0.2)
    np.testing.assert_allclose(
        effects.eval("base_effect + momentum")[1:], effects["value"].diff()[1:]
    )
    assert any("April 2025" in one and "Base effects" in one for one in plain.conclusions)


def test_paths_move_together_as_the_series_have(plain):
    gdp, rate, u = (plain.paths(series=name).iloc[:, 0] for name in ("gdp", "rate", "u"))
    assert gdp.corr(rate) > 0.7 and abs(gdp.corr(u)) < 0.25


def test_identities_hold_on_every_path_and_contributions_sum_to_the_total():
    result = summed(
        judgement=judgement({"series": "gdp", "period": "2025Q1", "value": 2, "width": 2})
    )
    for source in ("network", "judged"):
        gdp, c, i = levels(result, source)
        np.testing.assert_allclose(gdp, c + i, rtol=1e-8)
    parts = result.contributions.query("source == 'judged'").groupby("period")["contribution"].sum()
    growth = result.summary.query("source == 'judged' and series == 'gdp'").set_index("period")
    pd.testing.assert_series_equal(parts, growth["value"].sort_index(), check_names=False)
    assert parts["2025Q1"] == pytest.approx(2)


def test_a_weighted_index_may_be_defined_by_its_identity():
    result = summed(
        ACCOUNTS.drop(columns="gdp"),
        identity="index = 0.3 * c + 0.7 * i",
        target="index",
        transform="yoy",
    )
    index, c, i = (result.paths(series=name, transform="level") for name in ("index", "c", "i"))
    np.testing.assert_allclose(index, 0.3 * c + 0.7 * i, rtol=1e-8)


def test_a_discrepancy_in_the_data_is_held_so_that_the_total_does_not_jump():
    result = summed(ACCOUNTS.assign(gdp=ACCOUNTS["gdp"] + 8))
    gdp, c, i = levels(result, "network")
    np.testing.assert_allclose(gdp - c - i, 8, rtol=1e-6)
    assert any("discrepancy is held constant" in one for one in result.notes)


def test_bounds_and_identities_hold_together():
    result = summed(bounds={"i": "0:1", "rate": ":5"})
    gdp, c, i = levels(result, "network")
    np.testing.assert_allclose(gdp, c + i, rtol=1e-8)
    growth = result.paths(series="i").to_numpy()
    assert (growth.min(), growth.max()) == (0, 1) and result.paths(series="rate").max().max() == 5
    assert (gdp.std(axis=0) > 0).all() and len(np.unique(gdp[:, 0])) == len(gdp)


def test_judgement_is_met_exactly_carries_on_and_leaves_the_model_beside_it(plain):
    model = values(plain, "network", "gdp")
    result = mixed(judgement=judgement({"series": "GDP", "period": "2025 q1", "add": -2}))
    moved = values(result, "judged", "gdp") - model
    assert moved["2025Q1"] == pytest.approx(-2) and -1.2 < moved["2025Q2"] < -0.4
    rate = values(result, "judged", "rate") - values(plain, "network", "rate")
    assert rate["2025Q1"] == pytest.approx(-2 / 4 * 0.6, abs=0.1)
    pd.testing.assert_series_equal(values(result, "network", "gdp"), model)
    (row,) = result.judgement.itertuples()
    chance = (plain.paths(series="gdp")["2025Q1"] < row.judged).mean()
    assert row.probability == pytest.approx(chance, abs=0.003) and row.reason == "Staff view"


def test_judgement_moves_no_earlier_period_and_no_median_off_its_path():
    result = summed(judgement=judgement(row("i", "2025Q3", add=2, width=1.5, skew=0.6)))
    for name in ("gdp", "c", "i", "rate"):
        for column in ("value", "q10", "q90"):
            both = [values(result, one, name, column)[:2] for one in ("judged", "network")]
            np.testing.assert_allclose(*both, atol=1e-3)
        centre, median = (values(result, "judged", name, one) for one in ("value", "q50"))
        np.testing.assert_allclose(median, centre, atol=0.06)


def test_a_year_may_be_judged_and_a_fan_widened_or_skewed(plain):
    rows = [
        {"series": "cpi", "period": "2026", "value": 3.5},
        {"series": "u", "period": "2025-03", "width": 2},
        {"series": "gdp", "period": "2025Q2", "skew": -0.5},
    ]
    result = mixed(judgement=judgement(*rows))
    table = result.summary.query("source == 'judged'").set_index(["series", "period"])
    assert table.loc[("cpi", "2026"), "value"] == pytest.approx(3.5)

    def ratio(name, period, end):
        judged, model = (
            (values(result, one, name, end) - values(result, one, name))[period]
            for one in ("judged", "network")
        )
        return judged / model

    assert ratio("u", "2025-03", "q90") == pytest.approx(2, abs=0.02)
    assert 1.1 < ratio("u", "2025-06", "q90") < 2
    assert (ratio("gdp", "2025Q2", "q10"), ratio("gdp", "2025Q2", "q90")) == pytest.approx(
        (1.5, 0.5), abs=0.02
    )


def test_a_judgement_file_is_read_as_people_save_it(tmp_path):
    text = "\ufeffMay round;;;\n\nSeries;Period;Value;Reason\nrate;15.05.2025;4,25;=cut\n;;;\n"
    (tmp_path / "j.csv").write_text(text)
    result = summed(judgement=tmp_path / "j.csv", out=tmp_path / "out")
    assert values(result, "judged", "rate")["2025Q2"] == 4.25
    assert "'=cut" in (tmp_path / "out" / "judgement.csv").read_text()


def row(series, period, **numbers):
    return {"series": series, "period": period, **numbers}


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (
            {
                "judgement": judgement(
                    *(row(s, "2025Q1", value=v) for s, v in (("gdp", 2), ("c", 0), ("i", 0)))
                )
            },
            ["gdp in 2025Q1", "c in 2025Q1", "i in 2025Q1", "identity 'gdp = c + i' in 2025Q1"],
        ),
        (
            {"judgement": judgement(row("rate", "2025Q2", value=3)), "bounds": "rate=4:"},
            ["rate in 2025Q2", "bounds of rate"],
        ),
        (
            {"judgement": judgement(row("c", "2024Q4", add=1), row("i", "2030Q1", add=1))},
            ["c in 2024Q4", "already published", "i in 2030Q1", "after the forecast's end"],
        ),
        (
            {"judgement": judgement(row("c", "2025Q1", value=1), row("c", "2025Q1", value=2))},
            ["two values"],
        ),
        (
            {"judgement": judgement(row("gdp", "2025Q1", value=210))},
            ["another unit", "is 210, where the forecast is 0."],
        ),
        ({"judgement": judgement(row("x", "2025Q1", value=1))}, ["'x' is not among the targets"]),
        ({"judgement": judgement(row("c", "2025Q1", value=1, widht=2))}, ["Did you mean 'width'"]),
        ({"judgement": judgement(row("c", "2025Q1", skew=2))}, ["no skew"]),
        ({"bounds": ["gdp=3:", "c=:0", "i=:0"]}, ["bounds of gdp", "identity"]),
        ({"bounds": "rate=5:1"}, ["the least value"]),
        ({"identity": "gdp = c - i"}, ["does not hold in the data"]),
        ({"identity": "gdp = c + j"}, ["Unknown series"]),
        ({"transform": ["gdp=growth", "gdp=yoy"]}, ["two values for gdp"]),
        ({"shock": "rate"}, ["no scenario gives a path of rate"]),
    ],
)
def test_what_cannot_hold_gets_one_message_that_names_it(options, named):
    with pytest.raises(InputError) as refusal:
        summed(**options)
    assert [one for one in named if one not in str(refusal.value)] == []


def test_a_rate_shock_slows_growth_where_mere_conditioning_raises_it(plain):
    higher = values(plain, "network", "rate")["2025Q1"] + 0.5
    paths = pd.DataFrame({"scenario": ["seen", "caused"], "period": "2025Q1", "rate": higher})
    asked = {"target": ["rate", "gdp"], "transform": "gdp=annualised"}
    result = mixed(scenario=paths, shock="caused=rate", **asked)
    gaps = result.differences.set_index(["scenario", "series", "period"])["difference"]
    assert gaps["seen", "gdp", "2025Q1"] > 1.5
    assert gaps["caused", "gdp", "2025Q1"] == pytest.approx(0, abs=1e-8)
    assert gaps["caused", "gdp", "2025Q2"] == pytest.approx(4 * -0.2 * 0.5, abs=0.25)
    assert values(result, "caused", "rate", "q90")["2025Q1"] == pytest.approx(higher)
    said = " ".join(result.conclusions)
    assert "not what it would cause" in said and "shocks to rate alone" in said
    assert set(result.forecasts.query("conditional")["source"]) == {"seen", "caused"}


@pytest.mark.parametrize("dates", [["2025-06", "2025-12"], ["2025-06-01", "2025-12-01"]])
def test_june_and_december_of_a_monthly_series_are_those_months(dates):
    given = pd.DataFrame({"period": dates, "u": MONTHS["u"].iloc[-1] + np.array([0.3, 0.6])})
    made = values(mixed(scenario=given), "scenario 1", "u")
    assert made[["2025-06", "2025-12"]].tolist() == pytest.approx(given["u"].tolist())
    assert made["2025-06"] < made["2025-09"] < made["2025-12"]
    options = QUICK | {"models": ["bvar"], "target": "gdp", "predictors": "u", "scenario": given}
    alone = vintagecast.forecast(ACCOUNTS, MONTHS, **options)
    assert alone.scenarios[0].carried_by == "bvar" and alone.differences["difference"].any()


def test_a_scenario_that_is_no_baseline_is_never_the_desks_forecast(plain):
    result = mixed(scenario=pd.DataFrame({"scenario": ["high"], "period": "2025Q1", "rate": 6}))
    assert result.desk == "network" == result.forecasts["source"][0]
    assert result.conclusions[0] == plain.conclusions[0]


def test_a_rate_that_has_never_moved_may_be_raised_and_moves_nothing_else():
    asked = {"identity": (), "target": ["gdp", "held"], "transform": "held=level"}
    view = judgement(row("held", "2025Q2", value=0.25))
    result = summed(ACCOUNTS.assign(held=0.0), judgement=view, **asked)
    np.testing.assert_allclose(values(result, "judged", "held"), [0, 0.25, 0.25, 0.25], atol=1e-6)
    np.testing.assert_allclose(*(values(result, one, "gdp") for one in ("judged", "network")))


def test_judgement_rests_on_a_baseline_whose_assumptions_stay():
    paths = pd.DataFrame({"scenario": ["baseline", "high"], "period": "2025Q2", "rate": [5, 5.5]})
    result = summed(scenario=paths, judgement=judgement(row("gdp", "2025Q1", add=1)))
    assert values(result, "judged", "rate")["2025Q2"] == 5
    moved = values(result, "judged", "gdp") - values(result, "baseline", "gdp")
    assert moved["2025Q1"] == pytest.approx(1)
    high = result.differences.query("scenario == 'high' and series == 'rate'").set_index("period")
    assert high.loc["2025Q2", "difference"] == pytest.approx(0.5)
    gdp, c, i = levels(result, "high")
    np.testing.assert_allclose(gdp, c + i, rtol=1e-8)


def test_impulse_responses_approach_statsmodels_in_a_long_sample():
    table = accounts(1600)
    data = np.column_stack([np.log(table["gdp"]).diff(), table["rate"]])[-160:]
    series = (
        Series(name, Calendar.QUARTERLY, 0, table[name].to_numpy()) for name in ("gdp", "rate")
    )
    ours = Spillovers([*map(Variable, series, (Transform.GROWTH, Transform.LEVEL), (1, 1))])
    theirs = VAR(data).fit(1).irf(7).orth_irfs[..., 0]
    theirs[:, 0] = theirs[:, 0].cumsum()
    found = ours.impulse_responses(0, [0, 1], 8)
    np.testing.assert_allclose(found / found.max(axis=0), theirs / found.max(axis=0), atol=0.2)


def test_the_order_of_the_targets_changes_no_figure():
    given = judgement(row("gdp", "2025Q1", add=1))
    first, second = (
        summed(target=order, judgement=given) for order in (["gdp", "rate"], ["rate", "i", "gdp"])
    )
    for name in ("gdp", "rate", "c"):
        np.testing.assert_allclose(*(values(one, "judged", name) for one in (first, second)), 1e-5)


@pytest.mark.parametrize(
    ("year", "start", "quarters"), [("2025", (), slice(0, 4)), ("2025/26", "april", slice(1, 5))]
)
def test_a_consensus_for_years_is_set_against_the_quarters(year, start, quarters):
    poll = pd.DataFrame(
        {"source": ["poll"], "series": "rate", "origin": "2025-02-20", "period": year, "value": 5.0}
    )
    result = mixed(against=poll, fiscal_year_start=start)
    (found,) = result.consensus.itertuples()
    assert found.ours == pytest.approx(values(result, "network", "rate").iloc[quarters].mean())
    assert (found.period, found.value) == (year, 5)


def test_an_earlier_run_is_a_comparator_and_is_not_averaged_in():
    options = {"target": "rate", "predictors": "rate", "record": 0, "jobs": 1}
    earlier = vintagecast.forecast(ACCOUNTS, as_of="2024-12-01", **options)
    result = vintagecast.forecast(ACCOUNTS, compare=earlier, **options)
    assert result.forecasts["source"].unique().tolist() == ["auto", "earlier auto"]
    assert (
        values(result, "earlier auto", "rate")["2025Q1"]
        == values(earlier, "auto", "rate")["2025Q1"]
    )


def test_a_change_of_judgement_refits_no_target_and_changes_no_table(monkeypatch):
    options = {"identity": (), "target": ["gdp", "rate"], "steps": 1, "record": 5, "seed": 7}
    first, fitted, work = summed(**options), [], stored.forecast_target
    monkeypatch.setattr(
        stored, "forecast_target", lambda *given: fitted.append(given[1]) or work(*given)
    )
    again = summed(**options)
    for name, table in first.tables.items():
        pd.testing.assert_frame_equal(again.tables[name], table, check_exact=True)
    summed(judgement=judgement(row("rate", "2025Q1", add=1)), **options)
    summed(ACCOUNTS.assign(rate=ACCOUNTS["rate"] + 0.1), **options)
    assert fitted == ["gdp", "rate"]


def test_an_edited_system_inside_a_combination_is_not_answered_from_the_cache(tmp_path):
    file, made = tmp_path / "m.txt", []
    for step in (1, 2):
        file.write_text(f"rate = lag(rate) + {step}")
        models = {"both": f'combine(system("{file.as_posix()}"), mean)'}
        result = summed(identity=(), target="rate", transform="level", steps=1, models=models)
        made.append(result.forecasts["value"].item())
    assert made[1] - made[0] == pytest.approx(0.5)


def test_a_system_answers_a_scenario_itself_beside_a_joint_model(tmp_path):
    (tmp_path / "m.txt").write_text("c ~ lag(c) + i\ngdp = c + i")
    models = {"ours": f'system("{(tmp_path / "m.txt").as_posix()}", draws=0)', "var": "var(1)"}
    given = pd.DataFrame({"period": ["2025Q1"], "i": ACCOUNTS["i"].iloc[-1] + 1})
    asked = {"identity": (), "target": ["gdp", "c"], "transform": "growth", "steps": 1}
    assert summed(models=models, scenario=given, **asked).scenarios[0].carried_by == "ours"


def test_a_predictor_named_like_part_of_an_identity_keeps_its_running_reading():
    survey = pd.DataFrame({"period": ["2024Q4", "2025Q1"], "p": [50.0, 52.0]})
    options = QUICK | SUM | {"steps": 1}
    assert vintagecast.forecast(ACCOUNTS, survey, **options).timing.projected == {}


@pytest.mark.parametrize(("start", "year"), [((), "2025"), ("april", "2025/26")])
def test_a_scenarios_differences_are_for_the_years_of_the_summary(start, year):
    path = pd.DataFrame({"scenario": "high", "period": ["2025Q2", "2026Q1"], "rate": 8.0})
    result = summed(scenario=path, steps=5, fiscal_year_start=start)
    summary = result.summary.set_index(["source", "series", "period"])["value"]
    row = result.differences.set_index(["series", "period"]).loc["rate", year]
    assert row["baseline"] == pytest.approx(summary["network", "rate", year])
    assert row["value"] == pytest.approx(summary["high", "rate", year])
    assert set(result.differences["frequency"]) == set(result.summary["frequency"])

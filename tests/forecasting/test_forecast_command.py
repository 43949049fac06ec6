"""The forecast command: its tables, its news, and what it refuses."""

import numpy as np
import pandas as pd
import pytest
from economy import vintage_table, wide_table
from scipy.stats import norm

import vintagecast
from vintagecast.data.quantiles import LEVELS
from vintagecast.engine.paths import chance_below
from vintagecast.errors import InputError


def forecast(table=None, **options):
    table = vintage_table() if table is None else table
    return vintagecast.forecast(
        table, **{"target": "gdp", "transform": "annualised", "jobs": 1} | options
    )


@pytest.mark.parametrize("model", ["auto", "dfm", "bvar", "ridge", "bridge(midas=true)", "ar(2)"])
def test_news_sums_to_the_change_across_a_release_of_the_target(model):
    options = {"models": [model], "record": 0, "steps": 2}
    before = forecast(as_of="2013-05-01", **options).forecasts.set_index("period")["value"]
    now = forecast(as_of="2013-08-12", news_since="2013-05-01", **options)
    change = now.forecasts["value"].iloc[0] - before["2013Q2"]
    assert now.news["impact"].sum() == pytest.approx(change, abs=1e-10)
    assert now.news.query("series == 'gdp'")["period"].tolist() == ["2013Q1"]
    assert now.nowcast_path["value"].iloc[-1] == pytest.approx(now.forecasts["value"].iloc[0])


@pytest.mark.parametrize("model", ["auto", "dfm", "bridge", "bvar"])
def test_the_last_month_of_the_quarter_is_news(model):
    table = vintage_table()
    table.loc[(table["series"] == "production") & (table["period"] == "2013-06"), "value"] *= 1.015
    options = {"models": [model], "record": 0, "as_of": "2013-08-09", "news_since": "2013-08-08"}
    usual, raised = (forecast(one, **options).news for one in (None, table))
    assert raised["kind"].tolist() == ["re-estimation", "revisions", "release"]
    assert raised.loc[2, ["series", "period"]].tolist() == ["production", "2013-06"]
    extra = raised["impact"] - usual["impact"]
    assert extra[2] > 0.05 > abs(extra[0])
    assert raised.loc[1, "impact"] == 0


def test_news_tells_twins_apart_and_does_not_cite_what_changed_nothing():
    table = vintage_table().replace({"series": {"gdp": "GDPC1", "production": "ROUTPUT"}})
    options = {"target": "GDPC1", "record": 0, "as_of": "2013-08-12", "news_since": "2013-06-14"}
    result = forecast(table, **options)
    assert result.labels["GDPC1"] == "Real GDP"
    assert result.labels["ROUTPUT"] == "Real GDP (ROUTPUT)"
    assert "counted most" in " ".join(result.conclusions)
    said = " ".join(forecast(table, models=["ar(1)"], **options).conclusions)
    assert "releases" in said and "counted most" not in said


def test_a_revision_alone_is_no_release():
    news = forecast(as_of="2013-06-14", news_since="2013-06-13", record=0).news
    assert news["kind"].tolist() == ["re-estimation", "revisions"]
    assert news.loc[1, "impact"] != 0


def test_annual_growth_follows_from_the_quarterly_path():
    table = vintage_table()
    result = forecast(as_of="2012-09-30", steps=6, models=["ar"])
    known = table.query("series == 'gdp' and period <= '2012Q2'").groupby("period")["value"].last()
    future = known.iloc[-1] * np.cumprod((1 + result.forecasts["value"] / 100) ** 0.25)
    years = np.append(known["2011Q1":], future).reshape(3, 4)
    expected = np.column_stack([years.mean(axis=1), years[:, -1]])
    annual = result.annual
    assert annual["year"].tolist() == ["2012", "2012", "2013", "2013"]
    np.testing.assert_allclose(annual["value"], 100 * (expected[1:] / expected[:-1] - 1).ravel())
    assert 0 < annual.eval("q90 - q10")[0] < annual.eval("q90 - q10")[2]


@pytest.mark.parametrize("mean", [-3, -0.5, 0, 1, 2.5])
def test_the_chance_of_a_fall_is_exact_for_normal_quantiles(mean):
    assert chance_below(0, norm.ppf(LEVELS, mean)) == pytest.approx(norm.cdf(-mean))


def test_a_consensus_is_shown_and_combined_under_its_own_name():
    rounds = {"source": "poll", "origin": ["2013-06-01", "2013-07-20"], "period": "2013Q2"}
    consensus = pd.DataFrame(rounds | {"value": [5.0, 9.0]})
    made = forecast(as_of="2013-07-01", against=consensus, steps=1, record=4).forecasts
    auto, both, poll = made["value"]
    assert made["source"].tolist() == ["auto", "auto+poll", "poll"]
    assert (both, poll) == pytest.approx(((auto + 5) / 2, 5))


def test_a_panel_gets_a_forecast_for_each_entity():
    parts = [
        wide_table(seed=n).melt("period", var_name="series").assign(entity=f"E{n}") for n in (0, 1)
    ]
    options = {"target": "y", "transform": "level", "steps": 1, "record": 14}
    panel = forecast(pd.concat(parts), **options).forecasts.set_index("entity")
    alone = forecast(parts[1], **options).forecasts.set_index("entity")
    pd.testing.assert_series_equal(panel.loc["E1"], alone.loc["E1"])


def test_the_command_writes_a_report_with_its_track_record(cli, tmp_path):
    vintage_table().to_csv(tmp_path / "data.csv", index=False)
    done = cli("forecast", "data.csv", "--target", "gdp", "--as-of", "2013Q2", "--out", "out")
    assert done.returncode == 0, done.stderr
    assert "We expect gdp to fall" in done.stdout
    assert set(pd.read_csv(tmp_path / "out" / "accuracy.csv")["source"]) == {"auto", "ar"}
    assert pd.read_csv(tmp_path / "out" / "track_record.csv")["origin"].max() < "2013-06-30"
    assert pd.read_csv(tmp_path / "out" / "forecasts.csv")["q05"].notna().sum() == 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"as_of": "1999"}, "no value of gdp was published until 2000-05-15"),
        ({"as_of": "soon"}, "`as_of`: 'soon' is not a period"),
        ({"as_of": "2000-09-01"}, "too short a history"),
        ({"as_of": "2012", "news_since": "2013"}, "`news_since` 2013: give a day"),
    ],
)
def test_bad_days_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        forecast(**options)


def test_a_single_vintage_is_replayed_for_a_track_record():
    table = vintage_table().query("vintage <= '2013-08-20'")
    single = table.groupby(["series", "period"], as_index=False).last().assign(vintage="2013-08-20")
    replay, true = forecast(single, steps=1), forecast(table, steps=1, as_of="2013-08-20")
    assert replay.forecasts["value"][0] == true.forecasts["value"][0]
    assert replay.accuracy["n"].max() == 40
    assert "Pseudo real time" in replay.facts["Information"]


@pytest.mark.parametrize("model", ["bridge", "bridge(midas=true)", "pcr", "dfm", "var", "bvar"])
def test_no_model_of_predictors_quietly_becomes_an_autoregression(model):
    with pytest.raises(InputError, match="no predictor has a long enough history"):
        forecast(vintage_table().query("series == 'gdp'"), models=[model], record=0)


def test_on_real_vintages_a_backtest_equals_a_forecast_that_cannot_see_later_data(data):
    files = [data / "rtdsm/ROUTPUTQvQd.xlsx", data / "fred_md/fred_md_vintages.tar.xz"]
    options = {"target": "ROUTPUT", "against": data / "spf/medianGrowth.xlsx", "steps": 1}
    options |= {"predictors": ["INDPRO", "PAYEMS", "RETAILx"], "record": 14, "jobs": 1}
    walked = vintagecast.backtest(files, start="2007Q1", end="2009Q4", **options)
    alone = vintagecast.forecast(files, as_of="2008-11-15", **options)
    rows = [
        one.forecasts.query("origin == '2008-11-15' and steps == 1").set_index("source")
        for one in (walked, alone)
    ]
    pd.testing.assert_frame_equal(
        *(one.loc[["auto", "auto+spf"], ["value", "q10", "q90"]] for one in rows), check_exact=True
    )


def test_a_large_panel_is_scored_in_blocks_and_shown_in_part(monkeypatch, tmp_path):
    table = pd.concat(
        [wide_table(seed=n)[["period", "y"]].assign(entity=f"E{n}") for n in range(3)]
    )
    options = {"target": "y", "transform": "diff", "record": 6, "steps": 2}
    whole = forecast(table, **options).accuracy
    monkeypatch.setattr("vintagecast.evaluation.samples._ROWS_AT_ONCE", 7)
    monkeypatch.setattr("vintagecast.report.pages.forecast._MOST_ENTITIES", 2)
    result = forecast(table, out=tmp_path, **options)
    pd.testing.assert_frame_equal(result.accuracy, whole)
    assert whole["crps"].count() and "the first 2 of 3 entities" in result.notes[0]
    assert "scored" not in vars(result.first.board.pairs)  # It would be a second copy.
    sections = {one.title: one for one in result._presented.report.sections}
    assert set(sections["The forecast in detail"].blocks[0].frame["entity"]) == {"E0", "E1"}
    assert set(pd.read_csv(tmp_path / "forecasts.csv")["entity"]) == {"E0", "E1", "E2"}

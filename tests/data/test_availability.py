"""When values without vintages count as known."""

import os
import re
from datetime import date, datetime
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vintagecast
from vintagecast.data.archive import Archive
from vintagecast.data.availability import Availability
from vintagecast.data.calendar import FREQUENCIES, Calendar, day_of
from vintagecast.data.history import History, SeriesInfo


class Edge:
    """Forecasts how many months `x` is out beyond the target's last period."""

    def fit(self, snapshot, request):
        self.target, self.steps = request.target, request.steps

    def predict(self, snapshot):
        target = snapshot[self.target]
        return [snapshot["x"].end + 1 - target.frequency.first_month(target.end + 1)] * self.steps


class Ends:
    """Keeps each snapshot's last periods, by day."""

    seen: ClassVar[dict] = {}

    def fit(self, snapshot, request):
        ends = {name: one.frequency.label(one.end) for name, one in snapshot.items()}
        Ends.seen[str(np.datetime64(snapshot.day, "D"))] = ends

    def predict(self, snapshot):
        return [0.0]


def series(name, last, count, freq="M", values=None):
    periods = pd.period_range(end=last, periods=count, freq=freq).astype(str)
    values = np.random.default_rng(count).normal(size=count) if values is None else values
    return pd.DataFrame({"series": name, "period": periods, "value": values})


def table(*parts):
    return pd.concat(parts, ignore_index=True)


def seen_by_day(data, **options):
    Ends.seen.clear()
    vintagecast.backtest(data, target="y", models=[Ends()], record=0, jobs=1, **options)
    return Ends.seen


@pytest.mark.parametrize("apart", [False, True], ids=["one table", "two"])
@pytest.mark.parametrize("months", [-3, -1, 0, 1, 2, 3, 5])
def test_a_track_record_keeps_the_edge_of_the_live_forecast(months, apart):
    parts = [series("y", "2019Q2", 60, "Q"), series("x", pd.Period("2019-06") + months, 200)]
    data = parts if apart else table(*parts)
    result = vintagecast.forecast(data, target="y", models=[Edge()], steps=1, record=12, jobs=1)
    assert result.forecasts["value"].tolist() == [months]
    assert result.track_record.query("source == 'Edge'")["value"].tolist() == [months] * 12


def test_a_backtest_keeps_the_tables_edge_and_says_so():
    data = table(series("y", "2019Q2", 60, "Q"), series("x", "2019-04", 200))
    result = vintagecast.backtest(data, target="y", models=[Edge()], record=0, jobs=1)
    assert set(result.forecasts["value"]) == {-2}
    assert any("x (92 days)" in note for note in result.notes)


def test_a_discontinued_series_is_not_a_late_one():
    data = table(series("y", "2019Q2", 60, "Q"), series("x", "2015-12", 200))
    assert seen_by_day(data)["2010-07-31"] == {"x": "2010-06", "y": "2010Q2"}


def test_a_survey_for_this_month_is_data_and_a_projection_is_not():
    data = table(series("y", "2019-09", 90), series("x", "2019-09", 100))
    result = vintagecast.forecast(data, target="y", models=[Edge()], steps=1, vintage="2019-06-20")
    assert result.forecasts[["origin", "period", "value"]].values.tolist() == [
        ["2019-06-20", "2019-06", 1]
    ]
    assert set(result.track_record.query("source == 'Edge'")["value"]) == {1}
    assert any("x from 2019-07, y from 2019-06" in note for note in result.notes)


def test_a_file_is_never_dated_after_the_day_it_was_saved(tmp_path):
    path, today = tmp_path / "y.csv", date.today()
    series("y", pd.Period(today, "M") + 7, 60).to_csv(path, index=False)
    made = vintagecast.forecast(path, models=["mean"]).forecasts.iloc[0]
    assert (made["origin"], made["period"]) == (str(today), f"{today:%Y-%m}")
    series("y", "2019-05", 60).to_csv(path, index=False)
    os.utime(path, (0, datetime(2019, 6, 7, 12).timestamp()))
    assert vintagecast.forecast(path, models=["mean"]).facts["As of"] == "2019-06-07"
    os.utime(path, (0, 86_400))  # A clock that the data contradict.
    assert vintagecast.forecast(path, models=["mean"]).facts["As of"] == "2019-06-30"


def test_as_of_says_what_an_assumed_lag_hides():
    result = vintagecast.forecast(series("y", "2019-09", 90), models=["mean"], as_of="2019-06-20")
    assert any("y for 2019-05 (from 2019-06-30)" in note for note in result.notes)


def test_a_label_counts_two_years_late_and_the_nbers_from_its_announcement():
    months = pd.period_range(end="2012-12", periods=200, freq="M")
    slump = ((months > "2007-12") & (months <= "2009-06")).astype(float)
    parts = [series(name, "2012-12", 200, values=slump) for name in ("crisis", "USREC")]
    seen = seen_by_day(table(series("y", "2012-12", 200), *parts))
    assert seen["2008-11-30"] == {"USREC": "2007-11", "crisis": "2006-11", "y": "2008-10"}
    assert seen["2010-08-31"]["USREC"] == "2008-01"
    assert seen["2010-09-30"]["USREC"] == "2009-09"
    stated = seen_by_day(table(series("y", "2012-12", 200), *parts), lag={"crisis": 0})
    assert stated["2008-11-30"]["crisis"] == "2008-11"


def test_a_reading_for_a_period_under_way_is_data_only_for_a_predictor():
    rows = [
        series(name, last, 40).assign(vintage=day)
        for name in "xy"
        for last, day in (("2019-06", "2019-06-20"), ("2019-07", "2019-07-20"))
    ]
    seen = seen_by_day(table(*rows), origins=["2019-06-20", "2019-07-20"])
    assert seen["2019-06-20"] == {"x": "2019-06", "y": "2019-05"}
    assert seen["2019-07-20"] == {"x": "2019-07", "y": "2019-06"}


@pytest.mark.parametrize("command", [vintagecast.backtest, vintagecast.forecast])
def test_a_second_vintage_does_not_cut_the_record(command):
    values = np.random.default_rng(0).normal(size=81)
    first = series("y", "2019Q3", 80, "Q", values[:-1]).assign(vintage="2019-11-01")
    second = series("y", "2019Q4", 81, "Q", values).assign(vintage="2020-02-01")
    one, two = (command(data, models=["mean"], steps=1) for data in (first, table(first, second)))
    scored = [
        r.accuracy.query("source == 'mean' and sample == 'full'")["n"].sum() for r in (one, two)
    ]
    assert scored[1] >= scored[0] >= 39
    assert two.facts["Information"].startswith("Pseudo real time before 2019-11-01")


def test_the_unit_is_chosen_once_and_written_into_the_study(tmp_path):
    level = 100 * np.exp(
        np.cumsum(np.r_[np.zeros(35), np.full(85, 0.02)]) + np.sin(range(120)) / 99
    )
    data = series("y", "2019Q4", 120, "Q", level)
    for command in (vintagecast.backtest, vintagecast.forecast):
        result = command(data, models=["mean"], out=tmp_path / command.__name__)
        assert set(result.forecasts["unit"]) == {"growth"}
        assert 'transform = "growth"' in (result.saved_to / "study.toml").read_text()


@given(
    st.lists(
        st.tuples(st.sampled_from(FREQUENCIES[:4]), st.integers(0, 900)), min_size=1, max_size=4
    ),
    st.integers(0, 365),
)
def test_a_table_is_whole_on_its_day_and_each_value_comes_after_the_one_before(ends, offset):
    saved = day_of(date(2019, 1, 1)) + offset
    histories = [
        History.without_vintages(
            SeriesInfo(f"s{n}", one),
            one.period_of(saved - ago) + np.arange(-30, 0),
            np.arange(2.0, 32),
        )
        for n, (one, ago) in enumerate(ends)
    ]
    dated, projected = Availability(saved).dated(Archive(histories), ())
    assert not projected
    for history in dated:
        frequency: Calendar = history.info.frequency
        assert history.vintage[-1] <= saved and (np.diff(history.vintage) > 0).all()
        assert (history.vintage > frequency.last_day(history.period)).all()


def test_notes_name_the_country_unless_they_are_true_of_all():
    months = pd.period_range("2020-01", periods=48, freq="M").astype(str)
    table = pd.concat(
        pd.DataFrame({"entity": one, "period": months, "x": np.arange(48.0), "y": 2.0, "z": 3.0})
        for one in ("DEU", "FRA")
    )
    table.loc[(table["entity"] == "FRA") & (table["period"] > "2023-09"), "x"] = np.nan
    table.loc[table["period"] > "2023-10", "z"] = np.nan
    options = {"target": "y", "models": ["mean"], "record": 0, "jobs": 1}
    notes = " ".join(vintagecast.forecast(table, vintage="2024-01-20", **options).notes)
    assert re.search(r"after each period: z \(\d+ days\), x FRA \(\d+ days\)\.", notes)
    table = table[(table["entity"] == "DEU") | (table["period"] < "2023-12")]
    options["vintage"] = "2023-12-20"
    assert vintagecast.forecast(table, **options).timing.projected == {"y DEU": "2023-12"}
    assert vintagecast.forecast(table, entity="FRA", **options).timing.projected == {}

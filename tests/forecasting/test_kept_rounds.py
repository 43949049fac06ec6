"""Rounds that are kept: what changed, what cannot change, and what they teach."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from desk import accounts, judgement, months, values

import vintagecast
from vintagecast.errors import InputError
from vintagecast.io import rounds

ACCOUNTS = accounts()
ASKED = {"target": ["gdp", "rate"], "transform": {"gdp": "growth"}, "steps": 3, "jobs": 1}
ASKED |= {"models": ["var(1)"], "record": 0, "predictors": ["i"]}


def run(folder, quarters, table=ACCOUNTS, **options):
    """From the desk's one workbook, as it stood a month after its last quarter."""
    day = (pd.Period(table["period"][quarters - 1]).end_time + pd.Timedelta(days=45)).date()
    return vintagecast.forecast(table[:quarters], rounds=folder, vintage=day, **ASKED | options)


def contents(folder):
    return {
        one: one.read_bytes() for one in folder.rglob("*") if one.is_file() and one.name[0] != "."
    }


def effects(result):
    return result.changes.pivot_table("effect", ["series", "period"], "cause", "sum")


def test_the_causes_sum_to_the_change_for_every_target_and_period(tmp_path):
    rates = pd.DataFrame({"scenario": "baseline", "period": ["2025Q2"], "rate": [5.0]})
    view = judgement({"series": "gdp", "period": "2025Q1", "add": 0.3})
    before = run(tmp_path, 119, scenario=rates, judgement=view)
    revised = ACCOUNTS.assign(gdp=ACCOUNTS["gdp"] * np.where(ACCOUNTS.index == 118, 1.004, 1))
    groups = pd.DataFrame({"series": ["gdp", "i", "rate"], "group": ["Real", "Real", "Money"]})
    now = run(
        tmp_path,
        120,
        revised,
        scenario=rates.assign(rate=5.4),
        judgement=view.assign(add=-0.2),
        groups=groups,
    )
    found = effects(now)
    assert set(found) == {"new data", "revisions", "re-estimation", "assumptions", "judgement"}
    assert set(now.changes.query("cause == 'new data'")["group"]) == {"Real", "Money"}
    for name in ("gdp", "rate"):
        was = values(before, "judged", name)
        outturn = 100 * revised[name].pct_change() if name == "gdp" else revised[name]
        current = [outturn.iloc[-1], *values(now, "judged", name)[:2]]
        np.testing.assert_allclose(found.loc[name].sum(axis=1), current - was, atol=1e-12)
        np.testing.assert_allclose(values(now, "previous round", name), was[1:])
    assert found.loc[("gdp", "2025Q1"), "judgement"] == pytest.approx(-0.5)
    assert found["re-estimation"].abs().max() < 0.05 and found["revisions"].abs().max() > 0.01
    assert now.conclusions[1].startswith("Since the round of 2024-11-14")


@pytest.mark.parametrize("model", ["auto", "bvar", "dfm(factors=1)", "ar"])
def test_without_revisions_or_judgement_only_data_and_estimates_change(tmp_path, model):
    run(tmp_path, 119, models=[model], steps=2)
    found = effects(run(tmp_path, 120, models=[model], steps=2)).abs().max()
    assert found[["revisions", "assumptions", "judgement"]].max() < 1e-12
    assert found["new data"] > 3 * found["re-estimation"]


def test_a_round_is_never_changed_and_a_rerun_is_an_edition_or_nothing(tmp_path):
    first = run(tmp_path, 119)
    kept = contents(tmp_path)
    assert run(tmp_path, 119).kept_in == first.kept_in and contents(tmp_path) == kept
    view = judgement({"series": "gdp", "period": "2025Q1", "add": 0.3})
    second = run(tmp_path, 119, judgement=view)
    assert second.kept_in.name == "2024-11-14.2"
    assert effects(second).drop(columns="judgement").abs().max().max() < 1e-12
    run(tmp_path, 120)
    with pytest.raises(InputError, match="2024-11-14 is closed"):
        run(tmp_path, 119, judgement=view.assign(add=1))
    assert kept.items() <= contents(tmp_path).items()


def test_a_round_is_reproduced_from_its_folder_alone(tmp_path):
    monthly = months()
    monthly.to_csv(tmp_path / "m.csv", index=False, sep=";", decimal=",")
    poll = pd.DataFrame(
        {
            "source": ["poll"],
            "series": "rate",
            "origin": "2025-01-20",
            "period": "2025Q2",
            "value": 5.0,
        }
    )
    options = {
        "target": ["gdp", "u"], "transform": {"gdp": "growth"}, "identity": "gdp = c + i",
        "steps": 2,
        "models": ["ar"], "record": 6, "jobs": 1, "rounds": tmp_path / "rounds", "shock": "u",
        "scenario": pd.DataFrame({"period": ["2025-03"], "u": [monthly["u"].iloc[-1] + 0.3]}),
        "judgement": judgement({"series": "gdp", "period": "2025Q1", "add": 0.3, "reason": "=why"}),
        "against": poll.assign(series="gdp", value=0.5),
    }  # fmt: skip
    vintagecast.forecast(ACCOUNTS, tmp_path / "m.csv", as_of="2024-12-20", **options)
    made = vintagecast.forecast(ACCOUNTS, tmp_path / "m.csv", **options)
    (tmp_path / "m.csv").unlink()
    moved = Path(shutil.move(tmp_path / "rounds", tmp_path / "elsewhere"))
    kept = contents(moved)
    again = vintagecast.run(moved / made.kept_in.name / "study.toml", jobs=1)
    for name in ("forecasts", "summary", "changes", "differences", "judgement", "track_record"):
        pd.testing.assert_frame_equal(again.tables[name], made.tables[name], check_exact=True)
    assert again.facts["Information"] == made.facts["Information"] and contents(moved) == kept
    assert not any(str(tmp_path).encode() in one for one in kept.values())


def test_an_edited_or_newer_round_is_refused_by_name(tmp_path):
    folder = run(tmp_path, 119).kept_in
    with (folder / "forecasts.parquet").open("ab") as file:
        file.write(b" ")
    with pytest.raises(InputError, match=r"forecasts\.parquet has been changed"):
        run(tmp_path, 120)
    described = json.loads((folder / "round.json").read_text())
    (folder / "round.json").write_text(json.dumps(described | {"format": 99}))
    with pytest.raises(InputError, match="round format 99 is newer"):
        vintagecast.evaluate(tmp_path)


@pytest.mark.parametrize("failing", [1, 4])
def test_a_failed_write_leaves_no_part_of_a_round(tmp_path, monkeypatch, failing):
    run(tmp_path, 119)
    kept, calls, write = contents(tmp_path), [], rounds.write_through

    def until_full(path, content):
        calls.append(path)
        if len(calls) == failing:
            raise OSError(28, "full")
        write(path, content)

    monkeypatch.setattr(rounds, "write_through", until_full)
    with pytest.raises(InputError, match="the disk is full"):
        run(tmp_path, 120)
    assert contents(tmp_path) == kept
    assert run(tmp_path, 120).kept_in.name == "2025-02-14"


def test_rounds_inside_the_data_folder_are_not_read_as_data(tmp_path):
    ACCOUNTS.to_csv(tmp_path / "data.csv", index=False)
    first, second = (
        vintagecast.forecast(tmp_path, rounds=tmp_path / "rounds", vintage="2025-02-14", **ASKED)
        for _ in range(2)
    )
    assert first.kept_in == second.kept_in


def test_rounds_replayed_from_one_workbook_are_not_taken_for_vintages(tmp_path):
    for day in ("2024-05-15", "2024-08-15", "2024-11-15"):
        vintagecast.forecast(ACCOUNTS, rounds=tmp_path, as_of=day, **ASKED)
    facts = vintagecast.evaluate(tmp_path, target="rate", benchmarks="none", jobs=1).facts
    assert "pseudo real time" in facts["Outturn"]


def test_a_system_of_equations_is_kept_with_its_round(tmp_path):
    (tmp_path / "m.txt").write_text(
        "dlog(c) ~ lag(rate)\ndlog(i) ~ lag(rate)\nrate ~ lag(rate)\ngdp = c + i"
    )
    options = {"models": {"ours": f'system("{tmp_path / "m.txt"}")'}, "predictors": ["c", "i"]}
    made = run(tmp_path / "rounds", 120, **options)
    (tmp_path / "m.txt").unlink()
    again = vintagecast.run(made.kept_in / "study.toml", jobs=1)
    pd.testing.assert_frame_equal(again.forecasts, made.forecasts)


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    """A desk that knows each coming quarter's growth, and always marks the rate up by one."""
    folder, growth = tmp_path_factory.mktemp("rounds"), 100 * ACCOUNTS["gdp"].pct_change()
    for known in range(107, 120):
        period = ACCOUNTS["period"][known]
        rows = [{"series": "gdp", "period": period, "value": growth[known] + 0.01 * (known % 3)}]
        rows += [{"series": "rate", "period": period, "add": 1}]
        last = run(
            folder,
            known,
            judgement=judgement(*rows) if known > 107 else (),
            steps=1,
            models=["network"],
        )
    return folder, last


def test_evaluate_says_whether_judgement_added_value(record):
    result = vintagecast.evaluate(record[0], jobs=1)
    gdp, rate = result.conclusions[:2]
    assert gdp.startswith("Did our judgement add value? For gdp, it lowered")
    assert result.facts["Outturn"] == "the first release"
    assert "closer in 11 of the 11" in gdp and "For rate, it raised" in rate
    own = result.forecasts.query("source == 'judged' and series == 'rate'").dropna(subset="actual")
    np.testing.assert_allclose(own["actual"], ACCOUNTS["rate"][107:119])


def test_audit_reads_the_rounds_and_a_long_record_is_repaired(record):
    folder, last = record
    audited = vintagecast.audit(folder, draws=0, jobs=1)
    assert (audited.forecaster, audited.record.series) == ("judged", "gdp")
    judged, repaired = (values(last, one, "rate").item() for one in ("judged", "repaired"))
    assert -1.3 < repaired - judged < -0.3


def test_an_unstated_unit_comes_from_the_round_before_and_never_from_a_later_one(tmp_path):
    run(tmp_path, 116, transform={"gdp": "yoy"})
    run(tmp_path, 120, transform={"gdp": "diff"})
    between = run(tmp_path, 118, transform=())
    assert between.each["gdp"].request.transform == "yoy"
    assert run(tmp_path, 118, transform=()).kept_in == between.kept_in
    assert run(tmp_path, 120, transform=()).each["gdp"].request.transform == "diff"

"""The repair on one institution's record: what it removes, what it leaves, and its bands."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from forecaster import world

import vintagecast
from vintagecast.stats.correction import Errors, Habits, correction
from vintagecast.stats.correction_bands import band_offsets
from vintagecast.stats.persistent_bias import common_drift, independent_errors

HORIZONS = np.arange(6)


def random_walk(seed, years, drift=0.0):
    """No-change forecasts of a random walk: rational without the drift, and optimistic with it."""
    values = np.cumsum(np.random.default_rng(seed).normal(drift, 1, years + 7))
    made, horizon = (one.ravel() for one in np.mgrid[1 : years + 1, :6])
    return values, made, horizon


def newest_path(seed, years, drift=0.0):
    """The corrections, bands and errors of the last round, from the errors known by then."""
    values, made, horizon = random_walk(seed, years, drift)
    period, errors = made + horizon, values[made + horizon] - values[made - 1]
    past = np.lexsort((made, period))
    past, new = past[period[past] < years], np.flatnonzero(made == years)
    lead = horizon[np.append(past, new)] + 0.7
    known = errors[past], 0 * past, period[past], horizon[past], horizon[past] + 1.0
    record = Errors(*known, lead, np.ones(len(lead)))
    signals = np.random.default_rng(seed).normal(size=(len(lead), 4))
    flat = Habits(0 * lead, 0 * lead, np.empty((0, 0)))
    change = correction(record, signals, *np.zeros((2, len(lead)), int), flat).change
    return change[-6:], band_offsets(record, change, 10, (0.1, 0.9)), errors[new]


def test_a_rational_forecaster_loses_little_and_its_bands_hold():
    change, bands, errors = map(
        np.array, zip(*(newest_path(n, 25) for n in range(300)), strict=True)
    )
    assert (change**2).mean() / (HORIZONS + 1).mean() < 0.02  # The expected rise in the MSE.
    assert 0.72 < (np.abs(errors - change) <= bands[..., 1]).mean() < 0.88
    assert (np.diff(bands[..., 1]) >= 0).all()


def test_most_of_a_plain_bias_is_removed_smoothly():
    change = np.array([newest_path(seed, 15, drift=1)[0] for seed in range(40)])
    assert np.median(change, axis=0) / (HORIZONS + 1) == pytest.approx([1] * 6, abs=0.45)
    assert (np.diff(np.median(change, axis=0)) > 0).all()


def test_one_crisis_does_not_set_the_outer_band():
    errors, ones = np.append(np.linspace(-1, 1, 9), 100), np.ones(11)
    zeros, each = np.zeros(10, int), np.arange(10)
    panel, alone = (
        band_offsets(Errors(errors, *keys, zeros, ones[1:], ones, ones), 0 * ones, 10, (0.9, 0.95))
        for keys in ((each, zeros), (zeros, each))
    )
    assert panel[0] == pytest.approx([1, 2])
    assert 1 < alone[0, 0] < alone[0, 1] < 2.2


def test_bands_from_a_few_overlapping_errors_hold_at_the_longest_lead():
    change, bands, errors = map(
        np.array, zip(*(newest_path(n, 7) for n in range(300)), strict=True)
    )
    held = (np.abs(errors - change) <= bands[..., 1]).mean(axis=0)
    assert (held > 0.7).all() and held.mean() < 0.88


def council(years=14, promise=0.7, others=0, seed=0):
    """A deficit that wanders near 5, with one crisis, and is always forecast to fall by `promise`
    a year. Further series are random walks, forecast to fall as fast."""
    random = np.random.default_rng(seed)
    values = 5 + random.normal(0, 0.9, years)
    values[years - 4] += 12
    made, horizon = (one.ravel() for one in np.mgrid[:years, :6])
    known = {"deficit": np.minimum(values, 7)}
    known |= {f"tax {n}": random.normal(size=years).cumsum() for n in range(others)}
    where = {"origin": [f"{2000 + year}-11-15" for year in made], "period": 2000 + made + horizon}
    forecasts = pd.concat(
        pd.DataFrame(
            where | {"source": "desk", "series": name, "value": one[made] - promise * horizon}
        )
        for name, one in known.items()
    )
    return forecasts, pd.DataFrame({"period": 2000 + np.arange(years), "deficit": values})


def corrections(forecasts, actuals, **options):
    result = vintagecast.audit(forecasts, actuals=actuals, transform="level", jobs=1, **options)
    rows = result.forecasts.query("source in ['desk', 'repaired']")
    table = rows.pivot(index=["origin", "horizon"], columns="source", values="value").dropna()
    return (table["repaired"] - table["desk"]).unstack(), result


def test_a_fall_that_never_comes_is_taken_out_despite_a_crisis():
    moves, result = corrections(*council(years=16, promise=0.5))
    newest = moves.iloc[-1]
    assert 1.25 < newest[5] <= 2.5 + 1e-9 and (np.diff(newest) >= 0).all()
    assert any("In the newest round" in sentence for sentence in result.conclusions)


def test_other_series_that_drift_bring_a_correction_forward_without_look_ahead(tmp_path):
    forecasts, actuals = council(others=6)
    alone, _ = corrections(forecasts.query("series == 'deficit'"), actuals)
    forecasts.to_csv(tmp_path / "record.csv", index=False)
    together, _ = corrections(tmp_path / "record.csv", actuals, target="deficit")
    assert together[5].sum() > 1.2 * alone[5].sum() > 0
    then, _ = corrections(forecasts.query("origin < '2011'"), actuals)
    pd.testing.assert_frame_equal(then, together[: len(then)])


def test_only_series_that_differ_add_evidence_of_drift():
    noise = np.random.default_rng(0).normal(size=(200, 12, 15))
    assert np.mean([common_drift(one, 3.5) for one in noise]) < 0.02
    assert np.mean([common_drift(one + 0.6, 3.5) for one in noise]) > 0.4
    weak = np.resize([1.0, 1.0, -1.0], 15)  # Its squared t is 5/3.
    assert common_drift(np.outer([1, 2, -30, 4], weak), 3.5) == 0


def test_errors_count_as_fewer_the_more_they_overlap():
    period, ones = np.arange(12), np.ones(12)
    assert independent_errors(period, 0.5 * ones, ones) == pytest.approx(12)
    shared = np.maximum(1 - np.abs(period[:, None] - period) / 4, 0)
    assert independent_errors(period, 3.5 * ones, ones) == pytest.approx(144 / shared.sum())


def test_a_signal_that_had_hardly_moved_makes_no_huge_correction():
    errors, ones = np.random.default_rng(0).normal(size=40), np.ones(41)
    zeros = np.zeros(41, int)
    record = Errors(errors, zeros[1:], np.arange(40), zeros[1:], ones[1:], ones, ones)
    change = correction(record, np.append(errors / 1000, 1)[:, None], zeros, zeros).change
    assert 0 < change[-1] < 1.5 * np.abs(errors).max()


def test_a_short_record_gets_its_whole_newest_path_inside_its_bands():
    values, made, horizon = random_walk(0, 12, drift=1.5)
    forecasts = pd.DataFrame({"period": 2000 + made + horizon, "value": values[made - 1]})
    forecasts["origin"] = [f"{2000 + year}-04-15" for year in made]
    actuals = pd.DataFrame({"period": 2000 + np.arange(12), "value": values[:12]})
    result = vintagecast.audit(forecasts, actuals=actuals, transform="level", jobs=1)
    repaired = result.forecasts.query("source == 'repaired'")
    newest = repaired.query("origin == '2012-04-15'")
    assert newest["horizon"].tolist() == HORIZONS.tolist()
    assert (newest["value"] - values[11] > 0.75 * (HORIZONS + 1)).all()
    assert ((repaired["q25"] < repaired["value"]) & (repaired["value"] < repaired["q75"])).all()


def test_a_new_entity_is_corrected_only_as_its_own_record_grows():
    period, entity = np.r_[:30, 25:30], np.repeat([0, 1], [30, 5])
    values, ones = np.random.default_rng(0).normal(3, 1, 35), np.ones(37)
    record = Errors(values, entity, period, 0 * period, ones[2:], ones, ones)
    old, new = correction(record, np.zeros((37, 1)), np.zeros(37, int), np.r_[entity, 0, 1]).bias
    assert old == pytest.approx(3, abs=0.5) and new == pytest.approx(old / 4)


def test_bands_widen_for_an_entity_whose_errors_have_grown(audit):
    given = world(countries=8, horizons=1, efficient=True)
    wild = (given.actuals["entity"] == "C00") & (given.actuals["period"] >= 2015)
    shocks = wild * 6.0 * (-1.0) ** given.actuals["period"]
    result = audit(given, actuals=given.actuals.assign(value=given.actuals["value"] + shocks))
    rows = result.forecasts.query("source == 'repaired' and entity == 'C00'").set_index("period")
    widths = rows["q90"] - rows["q10"]
    assert widths["2019"] > 2 * widths["2014"]


def test_clipping_changes_the_scores_and_not_the_figures_shown(audit, tmp_path):
    given = world(countries=6, horizons=1, efficient=True)
    made, seen = (
        table.assign(
            value=table["value"].mask(table.eval("entity == 'C00' and period == 2010"), to)
        )
        for table, to in ((given.forecasts, 64.5), (given.actuals, -31.5))
    )
    result = audit(replace(given, forecasts=made, actuals=seen), clip=20, out=tmp_path)
    rows = result.forecasts.query("entity == 'C00' and period == '2010'").set_index("source")
    assert rows.loc["desk", "value"] == 64.5
    assert set(rows["actual"]) == {-31.5}
    assert rows.loc["repaired", "q10"] < rows.loc["repaired", "value"] < rows.loc["repaired", "q90"]
    assert "64.5" in (tmp_path / "report.html").read_text(encoding="utf-8")
    worst = result.errors_over_time.query("source == 'desk'")["mse"].max()
    assert worst == pytest.approx(40**2 / 6, abs=2)

"""The shipped network on invented series whose right forecast is known, and its training."""

from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vintagecast.data.calendar import Calendar
from vintagecast.data.quantiles import LEVELS
from vintagecast.data.snapshot import Failure, Series, Snapshot
from vintagecast.data.transforms import Transform
from vintagecast.models import Network
from vintagecast.models.base import Request
from vintagecast.models.network.distribution import load, predictive
from vintagecast.models.network.inputs import FREQUENCIES, STEPS, encode
from vintagecast.models.network.layers import LEVELS as KNOT_LEVELS
from vintagecast.models.network.layers import forward
from vintagecast.models.network.simulation import simulate

MONTHLY, QUARTERLY, ANNUAL = Calendar.MONTHLY, Calendar.QUARTERLY, Calendar.ANNUAL
LOW, MEDIAN, HIGH = (LEVELS.index(level) for level in (0.1, 0.5, 0.9))


def snapshot(values, calendar=QUARTERLY):
    series = Series("y", calendar, 1980 * calendar.per_year, np.asarray(values, dtype=float))
    return Snapshot(0, "", {"y": series})


def answer(values, calendar=QUARTERLY, steps=4, **options):
    request = Request("y", steps=steps, **options)
    return Network().predict_many([snapshot(values, calendar)], [request])[0]


def noise(count, seed=0):
    return np.random.default_rng(seed).normal(size=count)


def output(count=120, seed=0):
    return 100 * np.exp(np.cumsum(0.6 + 0.6 * noise(count, seed)) / 100)


def width(prediction):
    return prediction.quantiles[:, HIGH] - prediction.quantiles[:, LOW]


@pytest.mark.parametrize("keep", [0, 0.7, 1])
def test_it_is_nearly_as_good_as_knowing_the_true_autoregression(keep):
    paths = np.random.default_rng(1).normal(size=(125, 600))
    for period in range(1, len(paths)):
        paths[period] += keep * paths[period - 1]
    past, future = paths[:-4].T, paths[-4:].T
    deviation = np.sqrt(np.cumsum(float(keep) ** (2 * np.arange(4))))
    ideal = (past[:, -1:] * keep ** np.arange(1, 5))[..., None]
    ideal = ideal + np.outer(deviation, [NormalDist().inv_cdf(level) for level in LEVELS])
    made = predictive(past, 4, 4).quantiles(LEVELS)

    def pinball(quantiles):
        errors = future[..., None] - quantiles
        return (errors * (np.array(LEVELS) - (errors < 0))).mean()

    assert 1 < pinball(made) / pinball(ideal) < 1.1
    assert 0.75 < np.mean((made[..., LOW] < future) & (future < made[..., HIGH])) < 0.87


@pytest.mark.parametrize("per_year", FREQUENCIES)
def test_levels_and_changes_are_calibrated_on_fresh_simulated_series(per_year):
    past, future = simulate(np.random.default_rng(123), per_year, 500)
    made, future = predictive(past, per_year, 6), future[:, :6]
    low, high = np.moveaxis(made.quantiles([0.1, 0.9]), 2, 0)
    assert np.mean((low <= future) & (future <= high)) == pytest.approx(0.8, abs=0.05)
    low, high = np.quantile(np.diff(made.paths(200)), [0.1, 0.9], axis=1)
    assert np.mean((low <= np.diff(future)) & (np.diff(future) <= high)) == pytest.approx(
        0.8, abs=0.06
    )


@pytest.mark.parametrize("transform", Transform)
@pytest.mark.parametrize("calendar", [ANNUAL, MONTHLY])
def test_an_origin_is_the_same_to_the_bit_in_any_batch(transform, calendar):
    values = output(320) * (1 + 0.02 * np.sin(np.arange(320) * np.pi / 6))
    values[200:203] = np.nan
    snapshots = [snapshot(values[:end], calendar) for end in range(20, 321)]
    requests = [Request("y", transform, steps=14)] * len(snapshots)
    together = Network().predict_many(snapshots, requests)
    for first, count in [(0, 1), (7, 3), (181, 2), (183, 17), (255, 2), (300, 1)]:
        apart = Network().predict_many(snapshots[first : first + count], requests[:count])
        for one, other in zip(apart, together[first:], strict=False):
            assert one.quantiles.tobytes() == other.quantiles.tobytes()


@settings(max_examples=150)
@given(
    st.lists(
        st.sampled_from([0.0, 1.0, np.nan]) | st.floats(-1e12, 1e12, allow_subnormal=False),
        max_size=30,
    ),
    st.sampled_from([ANNUAL.starting_in(4), Calendar.HALF_YEARLY, QUARTERLY, MONTHLY]),
    st.sampled_from([1, 5, 40]),
)
def test_any_three_values_get_finite_ordered_quantiles(values, calendar, steps):
    made = answer([*values, np.nan], calendar, steps)
    if np.isfinite(values).sum() < 3:
        assert isinstance(made, Failure) and "too short a history" in made.reason
    else:
        assert made.quantiles.shape == (steps, len(LEVELS))
        assert np.isfinite(made.quantiles).all() and (np.diff(made.quantiles) >= 0).all()


def test_a_constant_and_a_straight_line_go_on():
    assert answer([4.0] * 30).quantiles == pytest.approx(4)
    made, line = answer(np.arange(-20.0, 20)), np.arange(20, 24)
    assert made.values == pytest.approx(line, abs=0.1)
    assert ((made.quantiles[:, LOW] < line) & (line < made.quantiles[:, HIGH])).all()


def test_a_level_shift_is_followed():
    values = np.repeat([50, 65], [60, 6]) + 0.5 * noise(66)
    assert answer(values).values == pytest.approx(65, abs=1.5)


def test_bands_widen_after_a_shock_and_narrow_again_after_a_rebound():
    calm = output()
    shaken = calm * np.concatenate([np.ones(100), [0.99, 0.9, 0.97, 0.98, 0.99], np.ones(15)])
    usual, after, later = (
        width(answer(one, transform=Transform.GROWTH))[0] for one in (calm, shaken[:102], shaken)
    )
    assert after > 3 * usual and later < 1.35 * usual


def test_seasons_are_seen_in_four_years():
    pattern = np.array([0, 0, 0, 1, 2, 1, 0, 0, 0, 2, 8, 40]) / 100 + 1
    sales = 150 * np.tile(pattern, 5) * np.exp(0.002 * np.arange(60) + 0.01 * noise(60))
    assert answer(sales[:48], MONTHLY, 12).values == pytest.approx(sales[48:], rel=0.04)


def test_seasons_that_the_last_year_contradicts_are_not_taken_out():
    moves = np.tile([0, 0, 0, 0, 0, 0.25, 0, 0, 0, 0, 0, -0.25], 10) + 0.05 * noise(120)

    def swing(changes):
        return np.ptp(np.diff(encode(np.cumsum([0, *changes])[None], 12).centre))

    assert swing(moves) == pytest.approx(0.5, abs=0.1)
    assert swing([*moves[:-12], *[0] * 12]) < 1e-6


def test_a_policy_rate_on_hold_is_not_given_seasons(data):
    """It had stood at 5.33% for eight months, and by chance had often risen in June."""
    table = pd.read_csv(data / "fred_md/2026-02-MD.csv", index_col=0)
    made = answer(table.loc["1/1/2000":"3/1/2024", "FEDFUNDS"], MONTHLY, 6)
    assert made.values == pytest.approx(5.33, abs=0.3)


def test_a_dwindling_series_stays_positive():
    made = answer(500 * 0.88 ** np.arange(50) * np.exp(0.05 * noise(50)), steps=12)
    assert (made.quantiles > 0).all() and made.values[-1] < made.values[0] / 2


@pytest.mark.parametrize("fault", ["unit", "bad cell", "gaps"])
def test_a_fault_in_the_past_changes_little(fault):
    clean = output()
    values = clean.copy()
    if fault == "unit":
        values[:-14] *= 1000
    elif fault == "bad cell":
        values[-14] = -999
    else:
        values[[30, 31, 32, 33, -9, -4]] = np.nan
    made, usual = answer(values), answer(clean)
    assert (np.abs(made.values - usual.values) < width(usual) / 3).all()
    assert width(made) == pytest.approx(width(usual), rel=0.8)


def test_missing_last_values_are_forecast_too():
    values = output()
    assert (
        answer([*values, np.nan, np.nan], steps=2).values.tolist()
        == answer(values).values[2:].tolist()
    )


def test_base_effects_are_exact():
    growth = 0.2 + 0.02 * noise(120)
    growth[-10] += 3
    made = answer(100 * np.cumprod(1 + growth / 100), MONTHLY, 3, transform=Transform.YOY)
    assert made.values == pytest.approx([5.5, 5.5, 2.4], abs=0.2)


@pytest.mark.parametrize("transform", Transform)
def test_quantiles_in_every_unit_agree_with_the_paths(transform):
    values, request = output(), Request("y", transform, steps=8)
    paths = Network().paths(snapshot(values), request, 4000)
    whole = np.hstack([np.tile(values[-4:], (len(paths), 1)), paths])
    drawn = np.quantile(transform.apply(whole, QUARTERLY)[:, 4:], LEVELS, axis=0).T
    made = answer(values, steps=8, transform=transform)
    assert (np.abs(made.quantiles - drawn)[:, LOW : HIGH + 1] < 0.12 * width(made)[:, None]).all()


def test_paths_remember_in_a_random_walk_and_forget_in_noise():
    shocks = noise(120)
    walk, flat = predictive([np.cumsum(shocks), shocks], 4, 2).paths(2000)
    assert np.corrcoef(walk.T)[0, 1] == pytest.approx(0.5**0.5, abs=0.12)
    assert np.corrcoef(flat.T)[0, 1] == pytest.approx(0, abs=0.25)


def test_more_steps_change_no_earlier_one_and_carry_on_smoothly():
    values = output() * np.tile([1.1, 1, 0.9, 1], 30)
    short, long = (predictive([values], 4, steps) for steps in (5, 100))
    assert short.paths(50, seed=3).tolist() == long.paths(50, seed=3)[..., :5].tolist()
    assert short.paths(50, seed=3).tolist() != short.paths(50, seed=4).tolist()
    low, median, high = np.log(long.quantiles([0.1, 0.5, 0.9])[0].T)
    yearly = median[4:] - median[:-4]
    assert yearly[STEPS - 4 : STEPS + 8] == pytest.approx(yearly[STEPS - 5], abs=0.006)
    assert (np.diff((high - low)[::4]) > 0).all()


@pytest.mark.needs("jax")
def test_training_learns_and_resumes_to_the_same_weights(tmp_path):
    from vintagecast.models.network import training

    recipe = training.Recipe(
        rounds=3,
        fresh=1024,
        remembered=2,
        members=2,
        steps=20,
        batch=128,
        width=16,
        inner=16,
        blocks=1,
        rate=0.03,
    )

    def stop(done):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        training.train(recipe, tmp_path / "stopped.npz", stop)
    for name in ("stopped", "whole"):
        training.save(
            training.train(recipe, tmp_path / f"{name}.npz"), tmp_path / f"{name}.weights"
        )
    resumed, whole = (dict(np.load(tmp_path / f"{name}.weights")) for name in ("stopped", "whole"))
    assert all(np.array_equal(resumed[name], whole[name]) for name in whole)

    batch = training.examples(np.random.default_rng(5), 2000)

    def miss(members):
        made = forward(members, batch.features, batch.shapes, np, np.matmul).quantiles
        errors = np.arcsinh(batch.outturns[:, None]) - np.arcsinh(made)
        return (errors * (np.array(KNOT_LEVELS)[:, None] - (errors < 0))).mean()

    untrained = training.first_weights(recipe, np.random.default_rng(0))
    assert miss(load(tmp_path / "whole.weights")) < 0.98 * miss([untrained])

"""The simulate command and the model `system`: Klein and FRB/US, and an invented economy."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import vintagecast
from vintagecast import InputError
from vintagecast.data.calendar import Calendar
from vintagecast.data.snapshot import Series, Snapshot
from vintagecast.models import Regression, System
from vintagecast.models.base import Request
from vintagecast.models.regression.system_file import SystemFile
from vintagecast.models.specs import files_of, parse_model

ROOT = Path(__file__).parents[2]
KEYNES = "cons ~ income + lag(cons)\nincome = cons + gov\n"
#: Income is 10 + 2 gov + 0.4 lag(cons), and twice any add factor on consumption.
GIVEN = "cons = 5 + 0.5 * income + 0.2 * lag(cons)\nincome = cons + gov\n"


def economy(periods=60, seed=0):
    rng = np.random.default_rng(seed)
    gov, cons = 20 + np.cumsum(rng.normal(0.1, 0.5, periods)), [50.0]
    for spent in gov[1:]:
        cons.append(2 * (5 + 0.5 * spent + 0.2 * cons[-1] + rng.normal(0, 0.3)))
    labels = pd.period_range(end="2019Q4", periods=periods, freq="Q").astype(str)
    return pd.DataFrame({"period": labels, "cons": cons, "gov": gov, "income": cons + gov})


DATA = economy()


def by_hand(gov, shifts=0.0, last=DATA["cons"].iloc[-1]):
    """Consumption in `GIVEN`."""
    path = [last]
    for spent, shift in np.broadcast(gov, shifts):
        path.append(10 + spent + 0.4 * path[-1] + 2 * shift)
    return path[1:]


@pytest.fixture
def file(tmp_path):
    def written(text, encoding="utf-8"):
        (path := tmp_path / "model.txt").write_bytes(text.encode(encoding))
        return path

    return written


@pytest.fixture
def simulate(file):
    def run(text=GIVEN, data=DATA, **options):
        return vintagecast.simulate(data, equations=file(text), **{"draws": 0} | options)

    return run


def snapshot_of(table):
    columns = {name: table[name].dropna().to_numpy() for name in table.columns[1:]}
    return Snapshot(0, "", {n: Series(n, Calendar.QUARTERLY, 8000, v) for n, v in columns.items()})


def test_klein_equals_bimets(data, file):
    result = vintagecast.run(ROOT / "examples" / "klein.toml", data=data)
    least_squares = [
        [16.236600, 0.192934, 0.089885, 0.796219],
        [10.125789, 0.479636, 0.333039, -0.111795],
        [1.497044, 0.439477, 0.146090, 0.130245],
    ]
    assert_allclose(result.params, np.ravel(least_squares), atol=1e-6)
    for source, expected in {
        "static": [47.616598, 59.212619, 98.516151],
        "dynamic": [47.616598, 62.600116, 96.489771],
    }.items():
        assert_allclose(
            result.predict(source)["output"][["1921", "1930", "1941"]], expected, atol=1e-6
        )
    effects = result.multipliers.query("series == 'output'")["multiplier"]
    assert_allclose(effects[9:14], [0, 3.661807, 6.679687, 7.805659, 7.211521], atol=1e-6)

    text = (ROOT / "examples" / "klein.txt").read_text().replace("# instruments", "instruments")
    result = vintagecast.simulate(
        data / "models/klein.csv", equations=file(text), start=1921, draws=0
    )
    two_stage = [
        [16.554756, 0.017302, 0.216234, 0.810183],
        [20.278209, 0.150222, 0.615944, -0.157788],
        [1.500297, 0.438859, 0.146674, 0.130396],
    ]
    assert_allclose(result.params, np.ravel(two_stage), atol=1e-6)


def test_frbus_responds_to_a_rate_shock_as_in_bimets(data, simulate):
    text = runpy.run_path(ROOT / "benchmarks" / "frbus.py")["converted"](data / "models/frbus.mdl")
    baseline = data / "models/frbus_baseline.csv"
    result = simulate(text, baseline, start="2040Q1", track=True, add="rffintay:2040Q1=1")
    shocked, base = (result.predict(source) for source in ("dynamic", "unadjusted"))
    expected = pd.read_csv(baseline, index_col="period").loc[base.index, base.columns]
    assert base.shape == (24, 284)
    assert_allclose(base, expected, rtol=1e-7, atol=1e-7)
    changes = (shocked - base).assign(xgdp=100 * (shocked / base - 1)["xgdp"])
    responses = {
        "rff": [1.00011, 0.50699, 0.02990, -0.20575, -0.11735],
        "xgdp": [0.00081, -0.37528, -0.50241, -0.44503, -0.05476],
        "lur": [-0.00032, 0.19798, 0.26514, 0.23572, 0.00702],
    }
    assert_allclose(
        changes[list(responses)].iloc[[0, 3, 7, 11, 23]].T, [*responses.values()], atol=1e-5
    )


def test_add_factors_fixes_scenarios_and_shocks_equal_the_algebra(simulate):
    gov, last = DATA["gov"][-4:].to_numpy(), DATA["cons"].iloc[-5]
    scenario = pd.DataFrame({"scenario": "cuts", "period": ["2019Q2", "2019Q3"], "GOV": 15.0})
    factors = pd.DataFrame({"period": ["2019Q3"], "cons": [-2.0]})
    shocks = ["gov:2019Q3:=10%", "cons:2019Q4=1"]
    options = {"add": {"cons:2019Q1:2019Q2": 1}, "add_factors": factors, "shock": shocks}
    result, shifts = simulate(until="2018Q4", scenario=scenario, **options), np.array([1, 1, -2, 0])
    for source, expected in {
        "unadjusted": by_hand(gov, 0, last),
        "dynamic": by_hand(gov, shifts, last),
        "static": 10 + gov + 0.4 * DATA["cons"][-5:-1] + 2 * shifts,
        "cuts": by_hand([gov[0], 15, 15, gov[3]], shifts, last),
        "gov +10% from 2019Q3": by_hand(gov * [1, 1, 1.1, 1.1], shifts, last),
        "cons +1 in 2019Q4": by_hand(gov, [1, 1, -2, 1], last),
    }.items():
        assert_allclose(result.predict(source)["cons"], expected, err_msg=source)
    assert result.forecasts["conditional"].all()
    held = result.solve(fix={"income:2019Q1": 100})
    assert_allclose(held.loc["2019Q1"], [5 + 50 + 0.2 * last + 1, 100])
    assert_allclose(result.solve(fix="cons"), DATA[["cons", "income"]][-4:])
    assert_allclose(result.solve(add="cons:2019=1"), result.solve(shock="cons:2019Q1:=1"))


def test_tracking_reproduces_the_data_and_the_errors_split_by_equation(simulate):
    text = "dlog(cons) ~ dlog(income) + ar(1)\ngov ~ lag(gov)\nincome = cons + gov"
    tracked = simulate(text, start="2017Q1", track=True)
    assert_allclose(tracked.predict(), DATA[["cons", "gov", "income"]][-12:])
    result = simulate(KEYNES + "gov ~ lag(gov)", until="2016Q4")
    parts = result.error_split.groupby(["series", "period"], sort=False)["contribution"].sum()
    assert_allclose(parts, result.forecasts.query("source == 'dynamic'")["error"])
    shares = result.error_shares.groupby("series")["equation"].agg(set)
    assert (shares["gov"], shares["income"]) == ({"gov"}, {"cons", "gov"})
    assert list(result.equations["kind"]) == ["least squares", "identity", "least squares"]


def test_a_live_forecast_keeps_what_is_published_and_forecasts_what_is_not(simulate, tmp_path):
    data = DATA.drop(columns="income").assign(
        cons=DATA["cons"][:-1], time=np.arange(60.0), strike=1.0 * (DATA.index == 9)
    )
    data["tax"] = 0.3 * DATA["income"] + 0.1 * np.sin(data["time"])
    result = simulate(GIVEN + "tax ~ income + time + strike", data, steps=3, draws=200)
    solution, assumed = result.predict(), result.exogenous.set_index(["series", "period"])
    auto = vintagecast.forecast(DATA[["period", "gov"]], transform="level", steps=2, record=0)
    assert_allclose(assumed.loc["gov", "value"], auto.forecasts["value"])
    assert assumed.loc[["time", "strike"], "value"].tolist() == [60, 61, 0, 0]
    gov = [DATA["gov"].iloc[-1], *auto.forecasts["value"]]
    assert_allclose(solution["cons"], by_hand(gov, 0, DATA["cons"].iloc[-2]))
    assert solution["tax"]["2019Q4"] == data["tax"].iloc[-1]
    assert result.paths()["tax"].groupby("period").std().round(9).gt(0).tolist() == [
        False,
        True,
        True,
    ]
    assert set(result.forecasts["source"]) == {"dynamic"}
    assert "tax to 2019Q4" in " ".join(result.notes)
    assert str(tmp_path) not in (result.save(tmp_path / "out") / "report.html").read_text()


def test_paths_hold_identities_and_the_errors_correlation(simulate):
    rng = np.random.default_rng(1)
    a, b, given = rng.multivariate_normal(
        [0, 0, 0], [[1, 1.6, -0.5], [1.6, 4, 0], [-0.5, 0, 1]], 300
    ).T
    data = economy(300)[["period"]].assign(a=a, b=b, given=given)
    result = simulate("a ~ 1\nb ~ 1\ngiven = 0\nsum = a + b\nshocks: given", data, steps=40)
    paths = result.paths(draws=4000)
    assert_allclose(paths["sum"], paths["a"] + paths["b"])
    assert_allclose(paths[["a", "b", "given"]].cov(), np.cov([a, b, given]), atol=0.06)
    # A path's mean also holds the errors in the estimates, which are correlated as the shocks are.
    spread = paths["sum"].groupby("path").mean().var()
    assert spread == pytest.approx(np.var(a + b) * (1 / 40 + 1 / 300), rel=0.06)


def test_90_percent_bands_of_a_simultaneous_system_cover(file):
    model, inside = System(file(KEYNES + "instruments: gov, lag(cons)"), draws=200), []
    for seed in range(300):
        truth = economy(84, seed)
        snapshot = snapshot_of(truth.assign(cons=truth["cons"][:80], income=truth["income"][:80]))
        bands = (
            model.fit(snapshot, Request("income", steps=4, seed=seed)).predict(snapshot).quantiles
        )
        inside.append(
            (bands[:, 0] <= truth["income"][80:]) & (truth["income"][80:] <= bands[:, -1])
        )
    assert 0.86 <= np.mean(inside) <= 0.94


def test_the_model_answers_for_each_series_under_a_scenario(file):
    model, snapshot = System(file(KEYNES)), snapshot_of(DATA)

    def predicted(model, target, **given):
        scenario = {n: Series(n, Calendar.QUARTERLY, 8060, np.array(v)) for n, v in given.items()}
        request = Request(target, steps=2, scenario=scenario, explain=True)
        return model.fit(snapshot, request).predict(snapshot)

    cons, income = (predicted(model, target, gov=[30.0, 31]) for target in ("cons", "income"))
    assert_allclose(income.paths - cons.paths, np.tile([30, 31], (1000, 1)))
    assert income.conditional and not predicted(model, "income").conditional
    assert predicted(model, "income", cons=[60.0], gov=[30.0]).values[0] == 90
    alone, regression = System(file("cons ~ gov + lag(cons)")), Regression("cons ~ gov + lag(cons)")
    assert_allclose(*(predicted(one, "cons", gov=[30.0, 31]).values for one in (alone, regression)))
    with pytest.raises(InputError, match="explains cons, but not the target gov"):
        predicted(alone, "gov")


def test_a_study_finds_its_equations_and_notices_when_they_change(file, tmp_path, monkeypatch):
    monkeypatch.setenv("VINTAGECAST_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("vintagecast.engine.fitting._WORTH_KEEPING_SECONDS", 0)
    DATA.to_csv(tmp_path / "data.csv", index=False)
    file("cons = lag(cons) + 1")
    (tmp_path / "study.toml").write_text(
        'command = "backtest"\ndata = ["data.csv"]\ntarget = "cons"\ntransform = "diff"\n'
        "start = '2019Q1'\nrecord = 0\nmodels = ['system(\"model.txt\")']\n"
    )
    first = vintagecast.run(tmp_path / "study.toml", out=tmp_path / "out", jobs=1)
    file("cons = lag(cons) + 2")
    second = vintagecast.run(tmp_path / "out" / "study.toml", jobs=1)
    assert_allclose(first.forecasts["value"], 1)
    assert_allclose(second.forecasts["value"], 2)
    assert set(second.forecasts["source"]) == {'system("model.txt")'}
    assert "'model.txt' has changed" in second.conclusions[0]
    assert str(tmp_path) not in (tmp_path / "out" / "report.html").read_text()


@pytest.mark.parametrize(
    ("spec", "files"),
    [
        ("System( my model.txt, draws=5)", ["my model.txt"]),
        (r"system(draws=5, file='C:\models\new.txt')", ["C:/models/new.txt"]),
        ('combine(system("a.txt"), system("b (2).txt"))', ["a.txt", "b (2).txt"]),
        ('regression("y ~ system(-1)")', []),
    ],
)
def test_a_spec_names_its_files_however_it_is_typed(spec, files):
    assert files_of(spec) == files_of(parse_model(spec).spec.replace('\\"', '"')) == files


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_people_type_it_means_the_same(file, simulate, encoding):
    typed = (
        "# Modèle\r\n\r\nCONS = 5 +  # autonomous\r\n\t0.5 × `Income`\r\n"
        "  + 0.2 * (\r\ncons(-1));\r\nIncome\r\n  = Cons + GOV"
    )
    result = vintagecast.simulate(DATA, equations=file(typed, encoding), until="2018Q4", draws=0)
    pd.testing.assert_frame_equal(result.predict(), simulate(until="2018Q4").predict())


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (GIVEN + "\nlog(CONS) ~ gov", {}, "line 4: cons is defined twice, here and on line 1"),
        ("cons ~ incmoe", {}, "line 1: Unknown variable 'incmoe'. Did you mean 'income'"),
        (KEYNES + "gov = income(+1)", {}, "line 3: .* a lead of income"),
        ("cons = __import__('os')", {}, "line 1: Unknown"),
        ("cons = (gov\nincome = cons", {}, "line 1: .* not closed"),
        ("cons = C(1) + C(2) * income", {}, "coefficients have no names"),
        ("# nothing", {}, "holds 0 equations"),
        ("a = 1\n" * 3001, {}, "3,001 equations"),
        ("#" * 3_000_000, {}, "2 MB"),
        (GIVEN + "wealth ~ income", {}, "hold no wealth"),
        (GIVEN + "wealth = lag(wealth) + income", {}, "for wealth, wealth has no value for 2018Q4"),
        (KEYNES + "instruments: gov", {}, "equation for cons: it has 3 coefficients but only 2"),
        (KEYNES + "instruments for gov: income", {}, "Unknown estimated series 'gov'"),
        ("cons = income - gov\nincome = cons + gov", {}, "2019Q1: .* block of .* is singular"),
        ("cons = income^2\nincome = cons + gov", {}, "2019Q1: .* not converge .* by [0-9]"),
        ("cons = log(gov - 99)", {}, "2019Q1: an expression in gov is -.*no log"),
        (GIVEN, {"data": DATA.assign(gov=DATA["gov"].drop(57))}, "gov has no value for 2019Q2"),
        (GIVEN, {"start": "2005Q1"}, "cons has no value for 2004Q4"),
        (GIVEN, {"start": "2021Q1"}, "must start by 2020Q1"),
        (GIVEN, {"end": "2018Q1"}, "must cover 1 to 600"),
        (GIVEN, {"track": True, "end": "2020Q1"}, "cons has no value for 2020Q1"),
        (GIVEN, {"track": True, "until": None}, "data, which end in 2019Q4"),
        (GIVEN, {"add": "gov:2019Q1=1"}, "Unknown endogenous series"),
        (GIVEN, {"add": "cons=1"}, "a series, a period and a value"),
        (GIVEN, {"add": "cons:2018Q1=1"}, "2018Q1 lies outside the periods solved"),
        (GIVEN, {"shock": "cons:2019Q1=1%"}, "remove the %"),
        (GIVEN, {"fix": "cons:2020Q1"}, "no value of cons for 2020Q1"),
        (GIVEN, {"scenario": DATA[["period", "gov"]][:9]}, "sets no series"),
        (GIVEN, {"steps": 600, "draws": 200_000}, "pass the limit"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_named_and_gives_no_number(simulate, text, options, message):
    with pytest.raises(InputError, match=message):
        simulate(text, **{"until": "2018Q4"} | options)


def test_a_benchmarks_equations_are_found_and_watched_like_a_models(file, tmp_path):
    DATA.to_csv(tmp_path / "data.csv", index=False)
    file("cons = lag(cons) + 1")
    (tmp_path / "study.toml").write_text(
        'command = "backtest"\ndata = ["data.csv"]\ntarget = "cons"\ntransform = "diff"\n'
        "start = '2019Q1'\nrecord = 0\nmodels = ['mean']\nbenchmark = 'system(\"model.txt\")'\n"
    )
    first = vintagecast.run(tmp_path / "study.toml", out=tmp_path / "out", jobs=1)
    assert "model.txt" in [Path(one.name).name for one in first.inputs]
    file("cons = lag(cons) + 2")
    second = vintagecast.run(tmp_path / "out" / "study.toml", jobs=1)
    assert_allclose(second.forecasts.query("source != 'mean'")["value"], 2)
    assert "'model.txt' has changed" in second.conclusions[0]
    spec = f'system("{(tmp_path / "model.txt").as_posix()}")'
    theirs = first.forecasts.query("source == 'mean'").drop(columns="actual")
    judged = vintagecast.evaluate(theirs, actuals=DATA, benchmark=spec, jobs=1)
    assert 'system("model.txt")' in set(judged.forecasts["source"])
    assert "model.txt" in [Path(one.name).name for one in judged.inputs]
    theirs.to_csv(tmp_path / "theirs.csv", index=False)
    for benchmark in ['system("model.txt")', "mean"]:
        (tmp_path / "judge.toml").write_text(
            'command = "evaluate"\nforecasts = ["theirs.csv"]\nactuals = ["data.csv"]\n'
            f"benchmark = '{benchmark}'\n"
        )
        rerun = vintagecast.run(tmp_path / "judge.toml", jobs=1)
        assert set(rerun.accuracy["benchmark"].dropna()) - {""} == {benchmark}


def test_a_benchmark_that_only_names_a_source_needs_no_file():
    name = 'system("gone.txt")'
    options = {"target": "cons", "transform": "diff", "start": "2018Q1", "record": 0, "jobs": 1}
    result = vintagecast.backtest(
        DATA, models={name: "mean", "ar": "ar"}, benchmark=name, **options
    )
    assert result.board.roles.benchmark == name


@pytest.mark.parametrize("file_remains", [False, True])
@pytest.mark.parametrize("command", ["evaluate", "backtest"])
def test_a_saved_benchmark_that_names_a_source_stays_that_source(command, file_remains, tmp_path):
    name = 'system("models/cons.txt")'
    if file_remains:
        (tmp_path / "models").mkdir()
        (tmp_path / "models/cons.txt").write_text("cons = lag(cons) + 1\n")
    options = {"target": "cons", "transform": "diff", "start": "2016Q1", "record": 0, "jobs": 1}
    made = vintagecast.backtest(DATA, models={name: "mean", "desk": "ar"}, **options).forecasts
    made.drop(columns="actual").to_csv(tmp_path / "theirs.csv", index=False)
    DATA.to_csv(tmp_path / "data.csv", index=False)
    inputs = {
        "evaluate": 'forecasts = ["theirs.csv"]\nactuals = ["data.csv"]\n',
        "backtest": 'against = ["theirs.csv"]\ndata = ["data.csv"]\nmodels = ["mean"]\n',
    }
    (tmp_path / "study.toml").write_text(
        f"command = '{command}'\ntarget = 'cons'\nbenchmark = '{name}'\n{inputs[command]}"
    )
    result = vintagecast.run(tmp_path / "study.toml", jobs=1)
    assert set(result.accuracy["benchmark"].dropna()) - {""} == {name}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_equations_are_read_in_the_encodings_of_tables(encoding, tmp_path):
    (tmp_path / "model.txt").write_text("dépense = lag(dépense) + 1\n", encoding)
    assert SystemFile.at(tmp_path / "model.txt").defined == ["dépense"]

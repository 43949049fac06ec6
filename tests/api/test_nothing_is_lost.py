"""Inputs survive every run, a results folder is one run's, and a failed write is explained."""

import errno
import html
import itertools
import os
import re
import shutil
import stat
import tomllib
from pathlib import Path

import pandas as pd
import pytest
from economy import wide_table

import vintagecast
from vintagecast import InputError
from vintagecast.api import dispatch
from vintagecast.io import load, swap

QUICK = {"target": "y", "models": ["mean"], "start": "2012Q1", "jobs": 1}
SCORING = {"actuals": "table.csv", "target": "y", "benchmarks": "none"}


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # It still counts as a step that can fail, but no test here cuts the power.
    monkeypatch.setattr(os, "fsync", lambda _: None)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    wide_table().to_csv("table.csv", index=False)


@pytest.fixture
def earlier():
    vintagecast.backtest("table.csv", out="out", **QUICK)
    return contents("out")


def contents(folder):
    """Everything below a folder but its lock; None for a folder."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() if path.is_file() else None
        for path in Path(folder).rglob("*")
        if path.name != ".vintagecast.lock"
    }


def test_evaluating_the_default_folder_works_and_keeps_what_it_read(cli):
    vintagecast.backtest("table.csv", out="vintagecast-results", **QUICK)
    before = contents("vintagecast-results")
    done = cli(
        *("evaluate", "vintagecast-results", "--actuals", "table.csv", "--target", "y"),
        *("--benchmarks", "none"),
    )
    folder = Path("vintagecast-results/evaluate")
    assert done.returncode == 0, done.stderr
    assert f"These results are in {folder}." in done.stdout
    assert done.stdout.rstrip().endswith(f"Report: {folder / 'report.html'}")
    first = (folder / "accuracy.csv").read_bytes()
    again = vintagecast.evaluate("vintagecast-results", out="vintagecast-results", **SCORING)
    repeated = vintagecast.run(folder / "study.toml", out="vintagecast-results")
    assert again.saved_to == repeated.saved_to == folder
    assert not repeated.changed_inputs
    assert (folder / "accuracy.csv").read_bytes() == first
    assert before.items() <= contents("vintagecast-results").items()


@pytest.mark.parametrize("way", ["file", "symlink", "hard link", "linked folder", "link in folder"])
def test_an_input_is_kept_however_it_is_named(earlier, way):
    given, real = Path("given.csv"), Path("out/forecasts.csv").resolve()
    if way == "file":
        given = real
    elif way == "symlink":
        given.symlink_to(real)
    elif way == "hard link":
        given.hardlink_to(real)
    elif way == "linked folder":
        (given := Path("given")).symlink_to(real.parent)
    else:
        (given := Path("given")).mkdir()
        (given / "desk.csv").symlink_to(real)
    assert vintagecast.evaluate(given, out="out", **SCORING).saved_to == Path("out/evaluate")
    assert earlier.items() <= contents("out").items()


def test_a_stored_frame_is_kept_and_travels_with_its_study():
    vintagecast.backtest(wide_table(), out="out", **QUICK)
    frame = Path("out/inputs/data-1/frame.parquet")
    before = frame.stat()
    assert vintagecast.run("out/study.toml", out="out").saved_to == Path("out")
    assert vintagecast.backtest(frame, out="out", **QUICK).saved_to == Path("out/backtest")
    assert (frame.stat().st_ino, frame.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    first = vintagecast.run("out/study.toml", out="copy")
    shutil.rmtree("out")
    again = vintagecast.run("copy/study.toml")
    assert again.forecasts.equals(first.forecasts) and not again.changed_inputs


def test_an_edited_study_is_run_and_kept(earlier):
    study = Path("out/study.toml")
    study.write_text(edited := study.read_text().replace("2012Q1", "2013Q1"))
    for _ in range(2):
        result = vintagecast.run(study, out="out")
        assert result.saved_to == Path("out/backtest")
    assert study.read_text() == edited
    assert result.forecasts["period"].min() == "2013Q1"


@pytest.mark.parametrize("out", ["data", "data/results", "data/raw"])
def test_results_among_the_data_are_not_read_next_time(out):
    Path("data/raw").mkdir(parents=True)
    Path("table.csv").rename("data/raw/table.csv")
    first, second = (vintagecast.backtest("data", out=out, **QUICK) for _ in range(2))
    assert first.inputs == second.inputs and first.forecasts.equals(second.forecasts)
    assert first.saved_to == second.saved_to == Path(out, "backtest" * (out == "data/raw"))


def test_results_among_the_forecasts_are_not_read_next_time(earlier):
    Path("desk").mkdir()
    shutil.copy("out/forecasts.csv", "desk/ours.csv")
    first, second = (vintagecast.evaluate("desk", out="desk", **SCORING) for _ in range(2))
    assert first.inputs == second.inputs


OLD = {"study.toml": b"old", "forecasts.csv": b"period,y\n2019,1\n", "inputs/a-1/f.zip": b"old"}
NEW = {"study.toml": b"new", "forecasts.csv": b"period,y\n2019,2\n", "inputs/b-1/f.zip": b"new"}
SHARED = {"inputs/c-1/f.zip": b"read by both", "tests.csv": b"the same by chance"}


def put(folder, files):
    with swap.holding(folder):
        own = swap.own_files(folder)
        swap.swap(folder, own, files | SHARED, own & {"inputs/c-1/f.zip"})


def fresh(name, *runs):
    (folder := Path(name)).mkdir()
    (folder / "notes.txt").write_text("mine")
    for files in runs:
        put(folder, files)
    return folder


def interrupt(patch, step, act):
    """Call `act` in place of the `step`th change to the disk. Returns the counter."""
    count = itertools.count()

    def counted(function):
        return lambda *given, **named: act() if next(count) == step else function(*given, **named)

    for name in ("mkdir", "replace", "fsync", "unlink", "rmdir"):
        patch.setattr(os, name, counted(getattr(os, name)))
    return count


def killed(step, work):
    """Whether a process doing `work` reached that step, where it dies without any clearing up."""
    if not (child := os.fork()):
        try:
            interrupt(pytest.MonkeyPatch(), step, lambda: os._exit(9))
            work()
            os._exit(0)
        finally:
            os._exit(1)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, 9)
    return code == 9


def fail(code=errno.ENOSPC):
    raise OSError(code, os.strerror(code))


@pytest.mark.parametrize("runs", [[OLD], []])
def test_a_failure_at_any_step_leaves_one_run(runs):
    old, new, refused = contents(fresh("old", *runs)), contents(fresh("new", NEW)), 0
    for step in itertools.count():
        folder = fresh(f"out{step}", *runs)
        with pytest.MonkeyPatch.context() as patch:
            count = interrupt(patch, step, fail)
            try:
                put(folder, NEW)
            except InputError as error:
                assert re.match(rf"Cannot write {folder}\S*: the disk is full", str(error))
                assert contents(folder) == old
                refused += 1
                continue
        swap.recover(folder)
        # A failure to remove an emptied folder is no reason to fail the run.
        assert contents(folder) | {"inputs/a-1": None} == new | {"inputs/a-1": None}
        if next(count) <= step:
            break
    assert refused > 15


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
class TestKills:
    @pytest.mark.parametrize("runs", [[OLD], []])
    def test_a_kill_at_any_step_leaves_one_run(self, runs):
        whole, outcomes = [contents(fresh("old", *runs)), contents(fresh("new", NEW))], []
        for step in itertools.count():
            folder = fresh(f"out{step}", *runs)
            if not killed(step, lambda folder=folder: put(folder, NEW)):
                break
            left = {one: v for one, v in contents(folder).items() if v and one[0] != "."}
            assert any(left.items() <= run.items() for run in whole)
            swap.recover(folder)
            outcomes.append(whole.index(contents(folder)))
        assert outcomes == sorted(outcomes) and set(outcomes) == {0, 1}

    def halfway(self, name):
        """A folder whose old files are all out, and whose new ones are partly in."""
        folder, replace = fresh(name, OLD), os.replace

        def work():
            def dying(source, target):
                return (
                    os._exit(9) if target == folder / "forecasts.csv" else replace(source, target)
                )

            os.replace = dying
            put(folder, NEW)

        assert killed(-1, work) and (folder / "study.toml").read_bytes() == b"new"
        return folder

    def test_a_kill_at_any_step_of_the_recovery_is_recovered(self):
        old = contents(fresh("old", OLD))
        for step in itertools.count():
            folder = self.halfway(f"out{step}")
            if not killed(step, lambda folder=folder: swap.recover(folder)):
                break
            swap.recover(folder)
            assert contents(folder) == old
        assert step > 10

    def test_reading_or_writing_the_folder_recovers_it(self):
        old = contents(fresh("old", OLD))
        load([self.halfway("a") / "forecasts.csv"])
        with pytest.raises(InputError, match="where forecasts are needed"):
            load([self.halfway("b")], want="forecasts")
        with pytest.raises(InputError, match="TOML"):
            vintagecast.run(self.halfway("c") / "study.toml")
        assert contents("a") == contents("b") == contents("c") == old
        vintagecast.backtest("table.csv", out=self.halfway("d"), **QUICK)
        assert set(contents("d")) == {*swap.own_files(Path("d")), swap.MANIFEST, "notes.txt"}

    def test_what_the_user_changed_after_the_kill_stays(self):
        (self.halfway("out") / "study.toml").write_text("edited")
        swap.recover(Path("out"))
        assert Path("out/study.toml").read_text() == "edited"


def hold_open(patch, path):
    """As Excel does on Windows: the file can be read, but not opened for writing nor moved."""
    opening, replace = Path.open, os.replace

    def refusing_open(self, mode="r", *given, **named):
        if self == path and mode != "rb":
            fail(errno.EACCES)
        return opening(self, mode, *given, **named)

    def refusing_replace(source, target):
        if path in (source, target):
            error = PermissionError(errno.EACCES, "The process cannot access the file")
            error.winerror = 32
            raise error
        replace(source, target)

    patch.setattr(os, "replace", refusing_replace)
    patch.setattr(Path, "open", refusing_open)
    return opening


def test_an_open_workbook_is_found_before_the_work(earlier, monkeypatch):
    hold_open(monkeypatch, Path("out/results.xlsx"))
    monkeypatch.setattr(dispatch, "_work", lambda _: pytest.fail("the work began"))
    with pytest.raises(InputError, match=r"results\.xlsx.*close it in Excel"):
        vintagecast.backtest("table.csv", out="out", **QUICK)
    assert contents("out") == earlier


def test_a_workbook_opened_late_costs_no_work(earlier, monkeypatch):
    monkeypatch.setattr(Path, "open", hold_open(monkeypatch, Path("out/results.xlsx")))
    with pytest.raises(InputError, match=r"results\.xlsx.*close it in Excel") as caught:
        vintagecast.backtest("table.csv", out="out", **QUICK | {"models": "ar(1)"})
    spare = Path(re.search(r"are kept in (.*)\.$", str(caught.value))[1])
    assert {n: v for n, v in contents("out").items() if spare.name not in n} == earlier
    assert set(pd.read_csv(spare / "forecasts.csv")["source"]) == {"ar(1)"}
    assert set(vintagecast.run(spare / "study.toml").forecasts["source"]) == {"ar(1)"}


def test_work_that_a_full_drive_refuses_is_kept_at_home(earlier, monkeypatch):
    write = swap.write_through
    monkeypatch.setattr(
        swap,
        "write_through",
        lambda path, data: fail() if "out" in path.parts else write(path, data),
    )
    with pytest.raises(InputError, match=r"disk is full.*kept in .*home"):
        vintagecast.backtest("table.csv", out="out", **QUICK)
    assert contents("out") == earlier
    assert len(list(Path("home").glob("*/report.html"))) == 1


@pytest.mark.skipif(os.name == "nt", reason="needs file modes")
def test_results_have_the_permissions_of_any_new_file(monkeypatch):
    modes, mkdir = [], os.mkdir
    monkeypatch.setattr(
        os, "mkdir", lambda path, mode=0o777: (modes.append(mode), mkdir(path, mode))
    )
    result, usual = vintagecast.backtest(wide_table(), **QUICK), os.umask(0o002)
    modes.clear()
    try:
        result.save("out")
    finally:
        os.umask(usual)
    assert set(modes) == {0o777}  # On Windows, 0o700 cuts a folder off from its parent's rights.
    assert {stat.S_IMODE(path.stat().st_mode) for path in Path("out").rglob("*")} == {0o664, 0o775}


@pytest.mark.parametrize(("option", "name"), [("out", ""), ("to", "/record.csv")])
@pytest.mark.parametrize(
    ("place", "advice"), [("table.csv/in", "a file stands"), ("x" * 300, "shorter name")]
)
def test_an_impossible_place_is_named_with_the_remedy(option, name, place, advice):
    with pytest.raises(InputError, match=f"Cannot write .*{place[:9]}.*{advice}"):
        vintagecast.read("table.csv", **{option: place + name})
    assert set(contents(".")) == {"table.csv"}


def test_a_file_marked_read_only_is_respected(earlier):
    Path("out/accuracy.csv").chmod(0o444)
    with pytest.raises(InputError, match=r"accuracy\.csv.*read-only"):
        vintagecast.backtest("table.csv", out="out", **QUICK)
    assert contents("out") == earlier


def test_a_repeated_study_says_first_which_inputs_changed():
    Path("days.csv").write_text("origin\n2013-05-01\n2013-08-01\n")
    Path("more").mkdir()
    Path("more/z.csv").write_text("period,z\n2000Q1,1\n")
    vintagecast.backtest("table.csv", "more", origins="days.csv", out="out", **QUICK)
    assert "changed since" not in repr(vintagecast.run("out/study.toml"))
    Path("days.csv").write_text("origin\n2013-05-01\n")
    Path("more/z.csv").write_text("period,z\n2000Q1,2\n")
    result = vintagecast.run("out/study.toml", out="again")
    said = "The inputs 'more', 'days.csv' have changed since this study was saved"
    assert result.conclusions[0].startswith(said) and repr(result).startswith(said)
    assert said in html.unescape(
        re.search("<li>.*", Path("again/report.html").read_text("utf-8"))[0]
    )
    assert not vintagecast.run("again/study.toml").changed_inputs


def test_a_change_that_breaks_the_study_is_said_before_the_error(earlier):
    wide_table().drop(columns="y").to_csv("table.csv", index=False)
    with pytest.raises(InputError, match=r"^The input 'table\.csv' has changed.*Unknown"):
        vintagecast.run("out/study.toml")


def test_the_fingerprint_is_of_what_was_read_not_of_what_is_there_on_saving():
    result = vintagecast.backtest("table.csv", **QUICK)
    wide_table(seed=1).to_csv("table.csv", index=False)
    study = result.save("out") / "study.toml"
    assert tomllib.loads(study.read_text())["format"] == 2
    assert vintagecast.run(study).changed_inputs == [Path("table.csv")]


def test_an_option_with_one_value_cannot_be_given_twice(cli):
    done = cli("backtest", "table.csv", "--target", "y", "--target", "x")
    assert done.returncode == 2
    assert "--target is given 2 times (y, x)" in done.stderr

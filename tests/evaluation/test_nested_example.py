"""The worked example gives the published statistics."""

import runpy
from pathlib import Path

import pytest
from evaluation.invented import row

import vintagecast

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_script_and_the_study(tmp_path, capsys):
    runpy.run_path(str(EXAMPLES / "nested_models.py"))["main"](str(tmp_path))
    printed = capsys.readouterr().out
    assert "statistic -0.9155, p-value 0.3655" in printed
    assert "statistic -0.4868, p-value 0.6868" in printed
    folds = [line.split() for line in printed.splitlines() if line.startswith("    ")]
    assert [fold[1] for fold in folds] == ["68", "78", "88"] * 2
    assert " ".join(fold[-1] for fold in folds) == "0.0083 0.0127 0.0091 0.0087 0.0123 0.0097"

    tests = vintagecast.run(EXAMPLES / "nested-models.toml", data=tmp_path, jobs=1).tests
    assert row(tests, test="diebold_mariano").statistic == pytest.approx(1.2071520, abs=1e-7)
    assert row(tests, test="clark_west").statistic == pytest.approx(-0.5810641, abs=1e-7)

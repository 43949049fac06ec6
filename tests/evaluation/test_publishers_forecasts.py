"""Figures computed independently from the publishers' files."""

import pytest
from evaluation.invented import row, rows

from vintagecast import InputError, evaluate


def on_gdp(data, name, start="2000Q1", **options):
    actuals = data / "rtdsm/ROUTPUTQvQd.xlsx"
    return evaluate(data / name, actuals=actuals, start=start, end="2019Q4", jobs=1, **options)


@pytest.mark.parametrize(
    ("start", "n", "expected"),
    [
        ("1985Q1", 140, [1.3146, 1.6456, 1.8361, 1.9277, 1.9336]),
        ("2000Q1", 80, [1.2788, 1.7154, 1.9022, 2.0372, 2.0521]),
    ],
)
def test_the_spfs_errors(data, start, n, expected):
    scores = rows(on_gdp(data, "spf/medianGrowth.xlsx", start).accuracy, source="spf")
    assert scores["n"].tolist() == [n] * 5
    assert scores["rmse"].tolist() == pytest.approx(expected, abs=5e-5)


def test_the_spfs_levels_give_the_same_errors_as_growth_and_none_as_levels(data):
    result = on_gdp(data, "spf/medianLevel.xlsx", transform="annualised")
    assert row(result.accuracy, source="spf", horizon=0).rmse == pytest.approx(1.2788, abs=1e-3)
    with pytest.raises(InputError, match="rebased"):
        on_gdp(data, "spf/medianLevel.xlsx")


def test_the_spfs_recession_probabilities(data):
    scores = row(on_gdp(data, "spf/prob.xlsx").accuracy, source="spf", horizon=1)
    assert [scores.auroc, scores.brier] == pytest.approx([0.941, 0.052], abs=5e-4)


def test_the_tealbooks_rounds_are_scored_apart(data):
    scores = rows(
        on_gdp(data, "tealbook/GBweb_Row_Format.xlsx").accuracy, source="tealbook", horizon=0
    )
    assert scores["round"].tolist() == ["1", "2", "3"]
    assert scores["rmse"].iloc[2] < scores["rmse"].iloc[0]

import csv
import zipfile

import pandas as pd
import pytest
from economy import wide_table

import vintagecast
from vintagecast.io.export import csv_bytes
from vintagecast.report.document import Report
from vintagecast.report.formatting import cells
from vintagecast.report.wording import SourceNames
from vintagecast.report.workbook import workbook_bytes


@pytest.mark.parametrize("name", ["=1+1", "@SUM(A1)", "</script><b>x", "[red]a\x1b[2Jb", 'a,"b"'])
def test_a_hostile_name_is_text_in_every_output(name, tmp_path):
    table = wide_table()[["period", "y"]].rename(columns={"y": name})
    result = vintagecast.backtest(table, models={name: "mean", "ar": "ar"}, out=tmp_path)
    with (tmp_path / "forecasts.csv").open(encoding="utf-8", newline="") as file:
        shown = {row["series"] for row in csv.DictReader(file)}
    assert shown == {"'" + name if name[0] in "=@" else name}
    with zipfile.ZipFile(tmp_path / "results.xlsx") as workbook:
        assert not any(b"<f>" in workbook.read(part) for part in workbook.namelist())
    assert "</script><b>" not in (tmp_path / "report.html").read_text("utf-8")
    assert "</script>" not in result._repr_html_()
    assert name.replace("\x1b", "\\x1b") in repr(result)


def test_a_table_written_in_parts_is_quoted_alike_throughout(monkeypatch):
    monkeypatch.setattr("vintagecast.io.export._ROWS_AT_ONCE", 2)
    table = pd.DataFrame({"text": ["a", "b", "=c,d"], "number": [1, 2, 3]})
    assert csv_bytes(table) == b'text,number\n"a",1\n"b",2\n"\'=c,d",3\n'


def test_negative_numbers_and_links_are_left_as_they_are(tmp_path):
    table = pd.DataFrame({"text": ["-1.5", "https://example.org"], "number": [-1.5, None]})
    assert csv_bytes(table) == b"text,number\n-1.5,-1.5\nhttps://example.org,\n"
    (tmp_path / "a.xlsx").write_bytes(workbook_bytes(Report("", "", []), {"table": table}))
    with zipfile.ZipFile(tmp_path / "a.xlsx") as workbook:
        assert b"hyperlink" not in workbook.read("xl/worksheets/sheet2.xml")


def test_rounding_follows_the_size_of_the_numbers():
    assert cells(pd.Series([0.00981, 0.01012])) == ["0.00981", "0.01012"]
    assert cells(pd.Series([3587.669, None])) == ["3,587.7", ""]
    assert cells(pd.Series([0.00001, 0.25], name="p_value")) == ["<0.001", "0.250"]


def test_only_the_results_own_sources_are_respelled():
    names = SourceNames(["ar(2)", "spf", "ridge", "my desk"])
    assert names.sentence("ridge beat ar(2) and spf; var, far and --model ar stay.") == (
        "Ridge beat AR(2) and SPF; var, far and --model ar stay."
    )


def test_charts_are_available_as_figures():
    result = vintagecast.backtest(wide_table(), target="y", models=["ar(1)", "mean"], steps=2)
    figures = result.figures
    assert all(figure.data for figure in figures.values())
    name = "forecasts"
    drawn = {trace.name: trace.y for trace in figures.select(name, horizon=1).data}
    made = result.forecasts.query("source == 'mean' and horizon == 1")["value"]
    assert drawn["mean"][:20] == pytest.approx(
        made.iloc[-2 - len(drawn["mean"]) : -2][:20], abs=1e-3
    )
    assert drawn["ar(1)"] != {t.name: t.y for t in figures[name].data}["ar(1)"]

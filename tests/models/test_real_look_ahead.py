import tarfile

import pandas as pd
import pytest

import vintagecast


def test_files_that_stop_at_the_origin_give_the_same_nowcast(data, tmp_path):
    """The later vintages are physically absent, so no reader, date or model can reach them."""
    gdp, monthly = data / "rtdsm/ROUTPUTQvQd.xlsx", data / "fred_md/fred_md_vintages.tar.xz"
    with tarfile.open(monthly) as archive:
        (tmp_path / "2008-12.csv").write_bytes(archive.extractfile("2008-12.csv").read())
    triangle = pd.read_excel(gdp, engine="calamine")
    triangle[["DATE", "ROUTPUT08Q4"]].to_csv(tmp_path / "ROUTPUTQvQd.csv", index=False)

    def nowcasts(*inputs):
        return vintagecast.backtest(
            inputs,
            target="ROUTPUT",
            transform="annualised",
            models=["auto", "ridge"],
            origins="2009-01-07",
            record=0,
        ).forecasts.set_index(["source", "period"])["value"]

    then = nowcasts(tmp_path)
    assert then.index.tolist() == [("auto", "2008Q4"), ("ridge", "2008Q4")]
    assert nowcasts(gdp, monthly).tolist() == pytest.approx(then.tolist(), rel=1e-12)

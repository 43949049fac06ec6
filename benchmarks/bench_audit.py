"""`audit` on one series, on the IMF's record, and with the bootstrap. No other tool does this."""

import tempfile
from collections.abc import Iterator

from timing import DATA, Case, call, command_line

import vintagecast

SPF, GDP = DATA / "spf/medianGrowth.xlsx", DATA / "rtdsm/ROUTPUTQvQd.xlsx"
RECORD = DATA / "weo/rebuilt/WEOhistorical.xlsx"
RELEASES = [DATA / f"weo/releases/WEOApr{year}all.xlsx" for year in range(2007, 2019)]


def cases() -> Iterator[Case]:
    yield Case(
        "Audit of the SPF's GDP forecasts", call(lambda: vintagecast.audit(SPF, actuals=GDP))
    )
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as cache:
        plain = ["audit", RECORD, "--round", "spring", "--clip", 20, "--out", folder]
        yield Case("Audit and repair of 196 countries, from files to report", command_line(*plain))
        whole = [*plain, "--end", 2017, *(a for path in RELEASES for a in ("--predictors", path))]
        job = "The same with 12 releases of predictors"
        yield Case(f"{job}, no draws", command_line(*whole, "--draws", 0, cache=cache))
        for draws in (100, 1000):
            fits = f"{96 * draws:,} cross-validated fits"
            yield Case(
                f"{job} (cached), {fits}", command_line(*whole, "--draws", draws, cache=cache)
            )

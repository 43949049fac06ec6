"""`evaluate` on the SPF and on a million rows, and the tests beside statsmodels."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from timing import DATA, PEER_PYTHON, Case, call, command_line, process

import vintagecast
from vintagecast import stats

SPF, GDP = DATA / "spf/medianGrowth.xlsx", DATA / "rtdsm/ROUTPUTQvQd.xlsx"
ORIGINS, HORIZONS, SOURCES = 200, 5, 5


def write_panel(folder: Path, entities: int, column: str = "entity") -> tuple[Path, Path]:
    """Invented forecasts, 5,000 for each entity (or series, by `column`), and their outturns."""
    rng = np.random.default_rng(0)
    quarters = pd.period_range("1970Q1", periods=ORIGINS + HORIZONS + 20, freq="Q").astype(str)
    names = pd.Index([f"region {number}" for number in range(entities)])
    truth = 2 + rng.normal(size=(entities, len(quarters)))
    source, entity, origin, horizon = np.indices((SOURCES, entities, ORIGINS, HORIZONS))
    origin, period = origin.ravel() + 20, (origin + horizon).ravel() + 20
    forecasts = {
        "source": pd.Index([f"desk {number}" for number in range(SOURCES)])[source.ravel()],
        column: names[entity.ravel()],
        "origin": quarters[origin],
        "period": quarters[period],
        "value": (1 + truth[entity.ravel(), period] / 2 + rng.normal(size=len(period))).round(3),
    }
    actuals = {
        column: names.repeat(len(quarters)),
        "period": np.tile(quarters, entities),
        "value": truth.ravel(),
    }
    paths = folder / f"forecasts{entities}.csv", folder / f"actuals{entities}.csv"
    for path, columns in zip(paths, (forecasts, actuals), strict=True):
        pd.DataFrame(columns).to_csv(path, index=False)
    return paths


def cases() -> Iterator[Case]:
    imports = process([PEER_PYTHON, "-c", "import forecast_evaluation, forecast_realtime"], 3)
    peer = "Bank of England's packages, imports only"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        whole = command_line("evaluate", SPF, "--actuals", GDP, "--out", folder / "spf", repeats=3)
        yield Case("evaluate the SPF, whole process with report", whole, peer, imports, goal=1)
        in_python = call(lambda: vintagecast.evaluate(SPF, actuals=GDP))
        yield Case("evaluate the SPF, from Python", in_python, peer, imports)
        for entities, column in ((50, "entity"), (200, "entity"), (200, "series")):
            forecasts, actuals = write_panel(folder, entities, column)
            arguments = "--actuals", actuals, "--benchmarks", "none", "--out", folder / "panel"
            rows = entities * ORIGINS * HORIZONS * SOURCES
            timing = command_line("evaluate", forecasts, *arguments)
            yield Case(f"evaluate {rows:,} rows by {column}, whole process with report", timing)
    yield _many_tests()


def _many_tests() -> Case:
    import statsmodels.api as sm

    samples, ones = np.random.default_rng(0).normal(size=(1000, 2, 80)), np.ones(80)

    def with_statsmodels() -> list[float]:
        fits = (
            sm.OLS(y - f, ones).fit(cov_type="HAC", cov_kwds={"maxlags": 4}) for y, f in samples
        )
        return [fit.pvalues[0] for fit in fits]

    ours = call(lambda: [stats.bias(actual, forecast, 5) for actual, forecast in samples])
    return Case("1,000 bias tests", ours, "statsmodels HAC", call(with_statsmodels))

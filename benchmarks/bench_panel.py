"""The default forecast of many series, with bands and track record, beside statsforecast."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from timing import HERE, PEER_PYTHON, Case, call, command_line, self_timed

import vintagecast

QUARTERS, STEPS = 120, 8


def panel(count: int) -> pd.DataFrame:
    """Growing quarterly series, of which half have seasons."""
    random = np.random.default_rng(0)
    logs = random.normal(0.005, 0.01, (count, QUARTERS)).cumsum(axis=1)
    logs[::2] += np.tile(random.normal(0, 0.03, (len(logs[::2]), 4)), QUARTERS // 4)
    periods = pd.period_range("1990Q1", periods=QUARTERS, freq="Q").astype(str)
    entities = np.repeat([f"e{number}" for number in range(count)], QUARTERS)
    return pd.DataFrame(
        {"entity": entities, "period": np.tile(periods, count), "y": 100 * np.exp(logs.ravel())}
    )


def cases() -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as scratch:
        path, table = Path(scratch) / "panel.csv", panel(100)
        table.to_csv(path, index=False)
        yield Case(
            f"`forecast`: 100 series of {QUARTERS} quarters, {STEPS} steps, bands and track record",
            call(lambda: vintagecast.forecast(table, steps=STEPS, jobs=1, progress=False).tables),
            "statsforecast AutoETS, bands but no track record",
            self_timed([PEER_PYTHON, HERE / "peers/panel_ets.py", path, STEPS]),
        )
        for count in (1_000, 10_000):
            panel(count).to_csv(path, index=False)
            options = ("--steps", STEPS, "--jobs", 1, "--out", f"{scratch}/{count}")
            yield Case(
                f"The same for {count:,} series, as a whole process",
                command_line("forecast", path, *options),
            )

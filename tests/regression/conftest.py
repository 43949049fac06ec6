import json
from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture(scope="session")
def r():
    """What tests/reference/regression.R wrote."""
    return json.loads((Path(__file__).parents[1] / "reference" / "regression.json").read_text())


@pytest.fixture
def table(r):
    """R's invented y, x and z, for 1990Q1 to 2021Q4. It estimated them to 2019Q4."""
    periods = pd.period_range("1990Q1", periods=128, freq="Q").astype(str)
    return pd.DataFrame({"period": periods, **r["data"]})

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import vintagecast
from vintagecast.errors import InputError

MONTHS = pd.period_range("2010-01", periods=72, freq="M")
GROWTH = np.random.default_rng(0).normal(0.3, 0.5, 72)
REVISED = pd.DataFrame({"period": MONTHS.astype(str), "sales": 100 * np.cumprod(1 + GROWTH / 100)})
#: From 2014-01, each later than the month end at which a table without vintages is known.
FIRST = pd.DataFrame(
    {
        "series": "first",
        "period": MONTHS.astype(str),
        "vintage": MONTHS.end_time.normalize() + pd.to_timedelta(35 + np.arange(72) % 7, "D"),
        "value": GROWTH + 0.1,
    }
)[48:]
EVES = pd.DataFrame({"origin": FIRST["vintage"][1:] - pd.Timedelta(days=1)})


@dataclass
class Peek:
    """Forecasts whatever `look` reads off the snapshot."""

    look: object

    def fit(self, snapshot, request):
        return self

    def predict(self, snapshot):
        return self.look(snapshot)


def peek(look, data=(FIRST, REVISED), **options):
    return vintagecast.backtest(list(data), target="first", models=[Peek(look)], jobs=1, **options)


def test_a_series_is_known_only_from_the_days_of_its_calendar():
    def lead(snapshot):
        return snapshot["sales"].end - snapshot["first"].end

    assert set(peek(lead, origins=EVES).forecasts["value"]) == {1}
    for origins in EVES, "releases":
        assert set(peek(lead, origins=origins, lag={"sales": "first"}).forecasts["value"]) == {0}


def test_backfill_is_seen_by_models_but_never_scored():
    result = peek(lambda snapshot: snapshot["first"].values[:48].sum(), backfill="sales:growth")
    np.testing.assert_allclose(result.forecasts["value"], GROWTH[1:49].sum() + 0.1)
    scored = result.forecasts.dropna(subset="actual")
    np.testing.assert_allclose(scored["actual"], FIRST["value"][1:])
    assert any("2010-02 to 2013-12" in note and "revised" in note for note in result.notes)


def test_backfill_takes_nothing_published_after_the_first_vintage():
    old = REVISED.melt("period", var_name="series")[:48].assign(vintage=pd.Timestamp("2014-02-01"))
    revision = old.assign(vintage=pd.Timestamp("2015-01-01"), value=old["value"] + 50)
    data = [FIRST, pd.concat([old, revision])]
    result = peek(lambda snapshot: snapshot["first"].values[0], data, backfill="sales:growth")
    np.testing.assert_allclose(result.forecasts["value"], GROWTH[1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"backfill": "sales"}, "as in sales:growth"),
        ({"backfill": "first"}, "nothing earlier"),
        ({"backfill": "sale:growth"}, "Did you mean 'sales'"),
        ({"lag": {"sales": "frist"}}, "Did you mean 'first'"),
        ({"lag": {"first": "sales"}}, "true vintages"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        peek(len, **options)

"""What the repair gains and loses on simulated records of one series.

Each is an autoregression with t(4) shocks, forecast in April and October for six years.
"""

import argparse
from typing import NamedTuple

import numpy as np
import pandas as pd

import vintagecast

FIRST, BURN_IN = 1990, 10


class Design(NamedTuple):
    """`bias` is in yearly shocks for each year of lead. `others` are further series like it."""

    name: str
    years: int
    persistence: float
    bias: float = 0
    noise: float = 0
    others: int = 0


DESIGNS = [
    Design("Rational", 15, 0.5),
    Design("Rational", 15, 0.9),
    Design("Rational", 15, 1),
    Design("Rational", 30, 0.9),
    Design("Noisy", 20, 0.5, noise=1),
    Design("Biased", 15, 0.9, bias=0.5),
    Design("Biased", 25, 0.9, bias=0.5),
    Design("Biased, with 8 other biased series", 25, 0.9, bias=0.5, others=8),
]


def record(design: Design, seed: list[int]) -> tuple[pd.DataFrame, pd.DataFrame]:
    random, rho = np.random.default_rng(seed), design.persistence
    halves = random.standard_t(4, (BURN_IN + design.years, 2)) / 2
    y = np.zeros(len(halves))
    for t in range(1, len(y)):
        y[t] = rho * y[t - 1] + halves[t].sum()
    t, half, horizon = (one.ravel() for one in np.mgrid[BURN_IN : len(y), :2, :6])
    value = (rho * y[t - 1] + half * halves[t, 0]) * rho**horizon
    value -= design.bias * (horizon + 0.7 - half / 2)
    value += design.noise * random.normal(size=2 * design.years).repeat(6)
    origins = [f"{FIRST + year}-{4 + 6 * late:02}-15" for year, late in zip(t, half, strict=True)]
    made = {"source": "desk", "origin": origins, "period": FIRST + t + horizon, "value": value}
    return pd.DataFrame(made), pd.DataFrame({"period": FIRST + np.arange(len(y)), "y0": y})


def scores(design: Design, seed: int) -> tuple[float, float]:
    """The repaired MSE over the original's, and the share of outturns inside the 80% bands."""
    key = [seed, design.years, round(10 * design.persistence)]
    every = [record(design, [*key, number]) for number in range(design.others + 1)]
    forecasts = pd.concat(made.assign(series=f"y{n}") for n, (made, _) in enumerate(every))
    result = vintagecast.audit(forecasts, actuals=every[0][1], transform="level", jobs=1)
    contests = result.contests.query("rival == 'repaired' and sample == 'full'")
    rows = result.forecasts.query("source == 'repaired' and left_out == ''")
    ratio = (contests["n"] @ contests["rival_mse"]) / (contests["n"] @ contests["mse"])
    return ratio, rows["actual"].between(rows["q10"], rows["q90"]).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=60)
    records = parser.parse_args().records
    for design in DESIGNS:
        ratios, held = np.array([scores(design, seed) for seed in range(records)]).T
        print(
            f"| {design.name} | {design.years} | {design.persistence:g} | {ratios.mean():.3f} "
            f"| {(ratios > 1.02).mean():.0%} | {held.mean():.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()

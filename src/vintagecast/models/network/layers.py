"""The network itself, written once for NumPy (to forecast) and for JAX (to train).

Gated residual blocks read the features. For each step they give a weight for each simple path,
whose sum is the median; the distances between quantiles; and how the step depends on earlier ones.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from vintagecast.models.network.inputs import STEPS

#: The quantiles that the network gives.
LEVELS = (0.01, 0.05, 0.10, 0.25, 0.50, 0.75, 0.90, 0.95, 0.99)
SCORES = np.array([NormalDist().inv_cdf(level) for level in LEVELS])
#: The terms of `expected_score`, and the log of the deviation that they leave.
DEPENDENCE = 6
#: Each output is a Bernstein polynomial in the log of the step, so that growth has no kinks.
TERMS = 6
_AHEAD = np.arange(1, STEPS + 1, dtype=np.float32)
_ALONG = np.log(np.arange(1, STEPS + 1)) / math.log(STEPS)
_BASIS = np.array(
    [math.comb(TERMS - 1, n) * _ALONG**n * (1 - _ALONG) ** (TERMS - 1 - n) for n in range(TERMS)]
)
_BASIS = (np.round(_BASIS * 1024) / 1024).astype(np.float32)
#: Where outputs of zero lead: the quantiles of a heavy-tailed random walk.
_GAPS = np.array([1.5, 0.6, 0.8, 0.8, 0.8, 0.8, 0.6, 1.5], np.float32)[:, None] * np.sqrt(_AHEAD)
_MIDDLE = len(LEVELS) // 2

Weights = Mapping[str, Any]
Product = Callable[[Any, Any], Any]


class Outputs(NamedTuple):
    """`quantiles[series, level, step]` in typical surprises; `dependence[series, term, step]`."""

    quantiles: Any
    dependence: Any


def channels(shapes: int) -> int:
    """How many numbers the last layer gives for each term."""
    return shapes + len(LEVELS) + 1 + DEPENDENCE


def _member(weights: Weights, features: Any, xp: Any, product: Product) -> Any:
    def linear(name: str, given: Any) -> Any:
        return product(given, weights[name]) + weights[f"{name} bias"]

    def normalised(hidden: Any) -> Any:
        return hidden / xp.sqrt((hidden * hidden).mean(axis=1, keepdims=True) + 1e-4)

    hidden = linear("first", features)
    for block in range(sum(name.startswith("gate") for name in weights) // 2):
        given = normalised(hidden)
        gate = linear(f"gate {block}", given)
        opened = gate * (1 + gate / xp.sqrt(1 + gate * gate)) / 2
        hidden = hidden + linear(f"down {block}", opened * linear(f"up {block}", given))
    return linear("last", normalised(hidden))


def forward(
    members: Sequence[Weights], features: Any, shapes: Any, xp: Any, product: Product
) -> Outputs:
    """Of the members' mean. `xp` is the array library, and `product` multiplies two matrices."""
    terms: Any = sum(_member(one, features, xp, product) for one in members) / len(members)
    given = product(terms.reshape(-1, TERMS), _BASIS).reshape(len(features), -1, STEPS)

    count = shapes.shape[1]
    shift, spread, gaps = given[:, count], given[:, count + 1], given[:, count + 2 : -DEPENDENCE]
    gaps = _GAPS * xp.exp((2 * spread[:, None] + gaps).clip(-14, 14))
    median = (given[:, :count] * shapes).sum(axis=1) / 2
    quantiles = [median + shift * (gaps[:, _MIDDLE - 1] + gaps[:, _MIDDLE])]
    for outward in range(_MIDDLE):
        lower, upper = gaps[:, _MIDDLE - 1 - outward], gaps[:, _MIDDLE + outward]
        quantiles = [quantiles[0] - lower, *quantiles, quantiles[-1] + upper]
    return Outputs(xp.stack(quantiles, axis=1), given[:, -DEPENDENCE:])


def expected_score(dependence: Any, earlier: Any, mean: Any) -> Any:
    """A step's normal score as expected from the `earlier` ones, the latest first, and their mean.

    The terms are persistence, momentum, a lasting error, and the change 4 and 12 steps before.
    """
    last = earlier[0]
    terms = (
        last,
        last - earlier[1],
        mean - last,
        earlier[3] - earlier[4],
        earlier[11] - earlier[12],
    )
    return 0.8 * last + sum(dependence[:, n] * term for n, term in enumerate(terms))


def log_deviation(dependence: Any) -> Any:
    """Of a step's normal score from what was expected."""
    return (dependence[:, -1] - 0.5).clip(-4, 1)

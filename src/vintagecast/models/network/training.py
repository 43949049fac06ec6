"""Train the network on simulated economies: `python -m vintagecast.models.network.training FILE`.

It needs the `lstm` extra, for JAX. It reads no data, and the same seed gives the same weights on
the same machine. Its state is saved beside FILE after each round, so a stopped run resumes.
"""

import argparse
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from vintagecast.models.network.distribution import WEIGHT_UNIT
from vintagecast.models.network.inputs import STEPS, Singles, encode
from vintagecast.models.network.layers import (
    LEVELS,
    SCORES,
    TERMS,
    Weights,
    channels,
    expected_score,
    forward,
    log_deviation,
)
from vintagecast.models.network.simulation import simulate

#: By periods in a year: the share of the examples, and the steps that count in full.
_MIX = {1: (0.27, 6), 2: (0.03, 8), 4: (0.36, 8), 12: (0.34, 18)}
_LEVELS = np.array(LEVELS, np.float32)[:, None]
_LEVEL_WEIGHTS = np.array([0.7, 1, 1, 1, 1.5, 1, 1, 1, 0.7], np.float32)[:, None]
_SCORES = SCORES.astype(np.float32)
_SIMULATED_AT_ONCE, _ENCODED_AT_ONCE = 16_384, 512


@dataclass(frozen=True)
class Recipe:
    """Each round simulates `fresh` series. Each member then takes `steps` batches of its own, drawn
    from the last `remembered` rounds' series."""

    seed: int = 0
    rounds: int = 80
    fresh: int = 65_536
    remembered: int = 8
    members: int = 1
    steps: int = 160
    batch: int = 1024
    width: int = 160
    inner: int = 192
    blocks: int = 4
    rate: float = 6e-3


class Examples(NamedTuple):
    """`outturns[series, step]` are in the network's own unit; `importance` weighs the steps."""

    features: Singles
    shapes: Singles
    outturns: Singles
    importance: Singles


def examples(random: np.random.Generator, count: int) -> Examples:
    parts = []
    counts = random.multinomial(count, [share for share, _ in _MIX.values()])
    for (per_year, (_, reach)), wanted in zip(_MIX.items(), counts, strict=True):
        ahead = np.arange(1, STEPS + 1)
        importance = np.where(ahead <= reach, 1, 0.1 * reach / ahead) * (1 + 1 / ahead)
        for begun in range(0, wanted, _SIMULATED_AT_ONCE):
            past, future = simulate(random, per_year, min(_SIMULATED_AT_ONCE, wanted - begun))
            for rows in np.array_split(np.arange(len(past)), len(past) // _ENCODED_AT_ONCE + 1):
                # Near the line between logs and levels, the network learns both.
                seen = encode(past[rows], per_year, random.normal(0, 2.5, len(rows)))
                # A value at or below zero has no log, so it counts as far below the rest.
                least = np.where(future[rows] > 0, 1e-300, np.abs(past[rows, -1:]) / 20 + 1e-300)
                later = np.where(
                    seen.logged[:, None], np.log(np.maximum(future[rows], least)), future[rows]
                )
                moved = seen.scale > 0
                outturns = ((later - seen.centre) / np.where(moved, seen.scale, 1)).clip(-1e6, 1e6)
                parts.append(
                    (seen.features, seen.shapes, outturns, moved * importance / importance.sum())
                )
    return Examples(*(np.concatenate(one, dtype=np.float32) for one in zip(*parts, strict=True)))


def first_weights(recipe: Recipe, random: np.random.Generator) -> Weights:
    sample = examples(random, 256)
    sizes = {"first": (sample.features.shape[1], recipe.width, 1.0)}
    for block in range(recipe.blocks):
        sizes[f"gate {block}"] = sizes[f"up {block}"] = (recipe.width, recipe.inner, 1.0)
        sizes[f"down {block}"] = (recipe.inner, recipe.width, 0.5)
    sizes["last"] = (recipe.width, channels(sample.shapes.shape[1]) * TERMS, 0.0)
    weights = {}
    for name, (rows, columns, gain) in sizes.items():
        weights[name] = random.normal(0, gain / rows**0.5, (rows, columns)).astype(np.float32)
        weights[f"{name} bias"] = np.zeros(columns, np.float32)
    return weights


def loss(weights: Weights, batch: Examples) -> Any:
    """Pinball loss over the forecast's own width, so that calm and wild series teach alike.

    A little of the likelihood of the copula is added.
    """
    quantiles, dependence = forward([weights], batch.features, batch.shapes, jnp, jnp.matmul)
    fixed, outturns = jax.lax.stop_gradient(quantiles), batch.outturns[:, None]
    width = fixed[:, -3] - fixed[:, 2] + 0.03 * jnp.abs(batch.shapes).sum(axis=1) + 1e-3
    slopes = ((outturns < fixed) - _LEVELS) * _LEVEL_WEIGHTS
    pinball = (slopes * (quantiles - outturns)).sum(axis=1) / width

    between = ((outturns - fixed[:, :-1]) / (jnp.diff(fixed, axis=1) + 1e-9)).clip(0, 1)
    scores = _SCORES[0] + (between * np.diff(_SCORES)[:, None]).sum(axis=1)
    beyond = batch.outturns - batch.outturns.clip(fixed[:, 0], fixed[:, -1])
    scores += jnp.tanh(beyond / width)
    padded = jnp.pad(scores, ((0, 0), (STEPS, 0)))
    mean = scores @ (np.triu(np.ones((STEPS, STEPS)), 1) / np.arange(STEPS).clip(1)).astype(
        np.float32
    )
    misses = scores - expected_score(
        dependence, [padded[:, STEPS - lag : -lag] for lag in range(1, 14)], mean
    )
    spread = log_deviation(dependence)
    copula = spread + 5.5 * jnp.log1p((misses * jnp.exp(-spread)) ** 2 / 10)
    return ((pinball + 0.1 * copula) * batch.importance).sum(axis=1).mean()


def optimiser(recipe: Recipe) -> optax.GradientTransformation:
    """Muon for the matrices, at a rate that ends in a line to zero."""
    steps = recipe.rounds * recipe.steps
    rise = min(steps // 10 + 1, 100)

    def rate(step: Any) -> Any:
        return (
            recipe.rate
            * jnp.minimum((step + 1) / rise, 1)
            * jnp.minimum(2.5 * (1 - step / steps), 1)
        )

    muon = optax.contrib.muon(
        rate, ns_steps=4, weight_decay=0.03, adam_learning_rate=lambda step: rate(step) / 3
    )
    return optax.chain(optax.clip_by_global_norm(1), muon)


@functools.partial(jax.jit, static_argnums=0)
def _step(recipe: Recipe, state: Any, batch: Examples) -> Any:
    weights, moments = state
    updates, moments = optimiser(recipe).update(jax.grad(loss)(weights, batch), moments, weights)
    return optax.apply_updates(weights, updates), moments


def train(
    recipe: Recipe, checkpoint: Path, report: Callable[[int], None] = lambda _: None
) -> list[Weights]:
    """The members' weights. `report` is told how many rounds are done."""
    descent, random = optimiser(recipe), np.random.default_rng(recipe.seed)
    members = [first_weights(recipe, random) for _ in range(recipe.members)]
    states, done = [(weights, descent.init(weights)) for weights in members], 0
    if checkpoint.exists():
        with np.load(checkpoint) as saved:
            if saved["recipe"] == repr(recipe):
                leaves, layout = jax.tree.flatten(states)
                states = jax.tree.unflatten(layout, [saved[f"arr_{n}"] for n in range(len(leaves))])
                done = int(saved["done"])

    size = recipe.remembered * recipe.fresh
    pool = Examples(
        *(
            np.zeros((size, *one.shape[1:]), np.float32)
            for one in examples(np.random.default_rng(0), 256)
        )
    )
    for number in range(max(done - recipe.remembered, 0), recipe.rounds):
        random = np.random.default_rng([recipe.seed, number])
        first = number * recipe.fresh % size
        for kept, new in zip(pool, examples(random, recipe.fresh), strict=True):
            kept[first : first + recipe.fresh] = new
        if number < done:
            continue
        for member in range(recipe.members):
            order = random.permutation(min((number + 1) * recipe.fresh, size))
            for rows in np.resize(order, (recipe.steps, recipe.batch)):
                batch = Examples(*(one[rows] for one in pool))
                states[member] = jax.block_until_ready(_step(recipe, states[member], batch))
        partial = checkpoint.with_suffix(".part.npz")
        np.savez(partial, *jax.tree.leaves(states), recipe=repr(recipe), done=number + 1)
        partial.replace(checkpoint)
        report(number + 1)
    return [weights for weights, _ in states]


def save(members: Sequence[Weights], path: Path) -> None:
    """As plain arrays of 16-bit integers, `[member, ...]`, with no code or pickle."""
    whole = jax.tree.map(lambda *each: np.rint(np.stack(each) / WEIGHT_UNIT), *members)
    if not all((np.abs(one) < 2**15).all() for one in whole.values()):
        raise OverflowError("Training diverged: a weight is not between -4 and 4.")
    with path.open("wb") as file:
        np.savez_compressed(file, **{name: one.astype(np.int16) for name, one in whole.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="where to write the weights")
    for name, usual in vars(Recipe()).items():
        parser.add_argument(f"--{name}", type=type(usual), default=usual)
    settings = vars(parser.parse_args())
    path, recipe = settings.pop("file"), Recipe(**settings)
    checkpoint = path.with_suffix(".checkpoint.npz")

    def report(done: int) -> None:
        print(f"Round {done} of {recipe.rounds}", flush=True)

    save(train(recipe, checkpoint, report), path)
    checkpoint.unlink()


if __name__ == "__main__":
    main()

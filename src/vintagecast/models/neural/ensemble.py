"""A seeded ensemble of networks, stopped early on the latest part of its sample."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib.util import find_spec
from itertools import islice
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from numpy.lib.stride_tricks import sliding_window_view

from vintagecast.core.arrays import Floats, Ints
from vintagecast.errors import FitError, InputError
from vintagecast.models.trees.ensemble import Scale

#: A round is `UPDATES` updates on `BATCH` windows each, drawn with replacement.
UPDATES, BATCH = 10, 32
#: Inputs are padded with zeros to a multiple of this, so that origins share compiled code.
INPUT_BLOCK = 16
_HELD_OUT = 0.25
_FEWEST_TRAINING_ROWS = 12
_MOST_DEVIATIONS = 4.0
_MOST_CELLS = 50_000_000


def is_installed() -> bool:
    return all(map(find_spec, ("jax", "equinox", "optax")))


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A network reads the last `lags` rows. `dense=0` gives the two-layer variant."""

    lags: Annotated[int, Meta(ge=1, le=120)] = 8
    units: Annotated[int, Meta(ge=1, le=512)] = 30
    dense: Annotated[int, Meta(ge=0, le=512)] = 10
    dropout: Annotated[float, Meta(ge=0, le=0.9)] = 0.2
    members: Annotated[int, Meta(ge=1, le=100)] = 5
    rounds: Annotated[int, Meta(ge=1, le=10_000)] = 40
    patience: Annotated[int, Meta(ge=1, le=10_000)] = 15

    def __post_init__(self) -> None:
        if not is_installed():
            raise InputError(
                "The lstm model needs JAX, which is not installed. "
                "Install it with: pip install 'vintagecast[lstm]'"
            )
        if self.members * UPDATES * BATCH * self.lags * self.units > _MOST_CELLS:
            raise InputError("This lstm is too large. Give it fewer members, lags or units.")


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Trained networks. `spread` is each output's root mean squared error on held-out rows."""

    settings: Settings
    binary: bool
    inputs: Scale
    targets: Scale
    offset: Floats
    networks: Any = None
    spread: Any = None
    rounds: int = 0

    def predict(self, x: Floats) -> Floats:
        """`[row, output]`: the members' mean, from the window that ends at each row."""
        return self._mean(self.windows(x))

    def chance_below_zero(self, predicted: Floats) -> Floats:
        """From a normal distribution around each prediction, with the held-out spread."""
        from scipy.special import ndtr

        return ndtr(-predicted / self.spread)

    def windows(self, x: Floats) -> Floats:
        padding = ((self.settings.lags - 1, 0), (0, -x.shape[1] % INPUT_BLOCK))
        bounded = self.inputs.apply(x).clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)
        padded = np.pad(bounded.astype(np.float32), padding)
        return sliding_window_view(padded, self.settings.lags, axis=0).swapaxes(1, 2)

    def _mean(self, windows: Floats) -> Floats:
        from vintagecast.models.neural.network import outputs

        padded = np.pad(windows, ((0, -len(windows) % BATCH), (0, 0), (0, 0)))
        parts = [outputs(self.networks, part) for part in np.split(padded, len(padded) // BATCH)]
        raw = np.concatenate(parts, axis=1, dtype=float)[:, : len(windows)] + self.offset
        if self.binary:
            return (0.5 + np.tanh(raw / 2) / 2).mean(axis=0)
        return raw.mean(axis=0) * self.targets.spread + self.targets.centre


def train(
    x: Floats, y: Floats, settings: Settings, *, gap: int, seed: int, binary: bool = False
) -> Ensemble:
    """Learn `y[row, output]` (NaN where unknown) from consecutive rows `x` without gaps.

    The number of rounds is chosen on the latest rows, `gap` after the last one trained on.
    The same networks then start again on every row, for that many rounds.
    """
    rows = np.flatnonzero(~np.isnan(y).all(axis=1))
    early, late = _split(rows, y, gap, binary)
    blank = _untrained(x, y, settings, binary)
    windows = blank.windows(x)
    rounds, errors, least = 1, np.full(y.shape[1], np.nan), np.inf
    for count, trained in enumerate(_training(blank, windows, y, early, seed), 1):
        squared = np.nanmean((trained._mean(windows[late]) - y[late]) ** 2, axis=0)
        if (loss := np.mean(squared / blank.targets.spread**2)) < least:
            rounds, errors, least = count, squared, loss
        if count in (settings.rounds, rounds + settings.patience):
            break
    final = next(islice(_training(blank, windows, y, rows, seed), rounds - 1, None))
    return replace(final, spread=np.sqrt(errors), rounds=rounds)


def _split(rows: Ints, y: Floats, gap: int, binary: bool) -> tuple[Ints, Ints]:
    """Hold out the last quarter of the rows, or more if needed to hold a quarter of the events."""
    complete = rows[~np.isnan(y[rows]).any(axis=1)]
    events = rows[(y[rows] == 1).any(axis=1)] if binary else complete
    starts = (part[int(len(part) * (1 - _HELD_OUT))] for part in (complete, events) if len(part))
    start = min(starts, default=0)
    early = rows[rows < start - gap]
    if len(early) < _FEWEST_TRAINING_ROWS or not len(complete):
        raise FitError(f"too short a history: {len(rows)} rows leave too few to train a network")
    return early, rows[rows >= start]


def _untrained(x: Floats, y: Floats, settings: Settings, binary: bool) -> Ensemble:
    """Outputs start from the mean of a number, and from the log odds of an event."""
    zeros = np.zeros(y.shape[1])
    if not binary:
        return Ensemble(settings, binary, Scale.of(x), Scale.of(y[~np.isnan(y).any(axis=1)]), zeros)
    odds = ((y == 1).sum(axis=0) + 0.5) / ((y == 0).sum(axis=0) + 0.5)
    return Ensemble(settings, binary, Scale.of(x), Scale(zeros, zeros + 1), np.log(odds))


def _training(
    blank: Ensemble, windows: Floats, y: Floats, rows: Ints, seed: int
) -> Iterator[Ensemble]:
    """The ensemble after each round. Members differ in their start, batches and dropout."""
    from vintagecast.models.neural import network

    settings, random = blank.settings, np.random.default_rng(seed)
    sizes = (windows.shape[2], settings.units, settings.dense, y.shape[1])
    networks = network.initial(settings.members, sizes, random)
    state = networks, network.start(networks)
    scaled = blank.targets.apply(y).astype(np.float32)
    while True:
        drawn, kept = draw_round(rows, settings, random)
        batches = windows[drawn], kept, scaled[drawn]
        state = network.learn(state, batches, blank.offset, binary=blank.binary)
        yield replace(blank, networks=state[0])


def draw_round(rows: Ints, settings: Settings, random: np.random.Generator) -> tuple[Ints, Floats]:
    """Rows `[member, update, place]`, and for each the dropout factor of every LSTM unit."""
    drawn = random.choice(rows, (settings.members, UPDATES, BATCH))
    kept = random.random((*drawn.shape, settings.units + 1), np.float32) >= settings.dropout
    return drawn, kept / np.float32(1 - settings.dropout)

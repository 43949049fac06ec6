"""Bands: a distribution for today, scaled by past errors against the widths given then."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import ClassVar

import numpy as np

from vintagecast.data.arrays import Floats
from vintagecast.data.irregularities import FAULTS
from vintagecast.data.quantiles import BAND_ENDS, LEVELS, MEDIAN
from vintagecast.data.snapshot import Failure, Prediction, Snapshot, Track, altered
from vintagecast.models.base import BatchModel, Request, Source
from vintagecast.models.network import Network

FEWEST_ERRORS = 12
DEVIATES = np.array([NormalDist().inv_cdf(level) for level in LEVELS])
_FEWEST_TO_SCALE, _LARGEST_FACTOR = 4, 1000
#: Prior variances of a factor's log, for widths made for the source and for borrowed ones.
_OWN_DOUBT, _BORROWED_DOUBT = 0.005, 0.05
_STANDARD_ERRORS, _MOST_MEDIANS, _MOST_BREAKS = 3, 5, 2
#: Where the target has a bad cell or a new unit, errors of so many widths are put down to it.
_ACROSS_A_FAULT = 6
_UNBOUNDED = np.array([-np.inf, np.inf])


@dataclass(frozen=True)
class Bands(BatchModel):
    """A source's forecasts, with its own distribution, the `reference`'s or their average.

    The reference brings today's volatility and skew to a model that does not follow them.
    """

    uses_predictors: ClassVar[bool] = False
    reads_widths: ClassVar[bool] = True
    reads_series: ClassVar[bool] = False

    source: Source
    reference: Source | None

    @property
    def member_sources(self) -> Sequence[Source]:
        return (self.source, self.reference) if self.reference else (self.source,)

    def predict_many(
        self, snapshots: Sequence[Snapshot], requests: Sequence[Request]
    ) -> list[Prediction | Failure]:
        tracks = [list(snapshot.tracks.values()) for snapshot in snapshots]
        errors = np.array([row[0].errors for row in tracks])
        widths = np.array([[one.widths for one in row] for row in tracks])
        offsets = np.array([[_offsets(one) for one in row] for row in tracks])
        if self.reference:
            gaps = np.array([other.values - own.values for own, other in tracks])
            past_gaps = np.array([other.forecasts - own.forecasts for own, other in tracks])
            offsets[:, 1] = np.sign(DEVIATES) * _leaning(offsets[:, 1], gaps, DEVIATES)
            widths[:, 1] = _leaning(widths[:, 1], past_gaps, DEVIATES[BAND_ENDS])
        widths, offsets = _average(widths), _average(offsets)
        faulty = np.array([_has_faults(row[-1].latest) for row in tracks])[:, None, None]
        errors[faulty & (np.abs(errors) > _ACROSS_A_FAULT * widths.max(axis=-1))] = np.nan
        doubt = _BORROWED_DOUBT if self.reference else _OWN_DOUBT
        wide = scale_factors(errors, widths[..., ::3], doubt, 0.8)
        narrow = scale_factors(errors, widths[..., 1:3], doubt, 0.5)
        factors = np.stack([wide, wide, narrow, narrow, narrow, wide, wide], axis=-1)
        factors = np.minimum(factors, _most_widening(errors, offsets)[..., None])
        if not self.reference:
            factors = np.minimum(factors, _most_lately(errors[:, 0], widths[:, 0])[:, None, None])
        ample = ((~np.isnan(errors)).sum(axis=-1) >= FEWEST_ERRORS).all(axis=1).tolist()
        made = [_with_bounds(row[0].latest, row[-1].latest) for row in tracks]
        values = np.array([row[0].values for row in tracks])[..., None]
        limits = (getattr(one, "bounds", None) for one in made)
        bounds = np.array([_UNBOUNDED if one is None else one for one in limits])
        quantiles = _scaled(values, offsets, factors, bounds.T[..., None, None])
        return [
            one if isinstance(one, Failure) else altered(one, quantiles=own, calibrated=enough)
            for one, own, enough in zip(made, quantiles, ample, strict=True)
        ]


def _with_bounds(own: Prediction | Failure, other: Prediction | Failure) -> Prediction | Failure:
    """A model that was not prepared takes its bounds and irregularities from the `other`."""
    if isinstance(own, Failure) or isinstance(other, Failure) or own.bounds is not None:
        return own
    # A textbook model's forecast stays as it came.
    inside = np.all(own.values == bounded(own.values, other.bounds))
    bounds = other.bounds if inside else None
    return altered(own, bounds=bounds, irregularities=other.irregularities)


def with_bands(sources: Sequence[Source]) -> list[Source]:
    network = (one for one in sources if isinstance(one.model, Network))
    reference = next(network, Source("the network's bands", Network()))
    return [
        one
        if one.model and one.model.has_own_bands
        else Source(
            one.name, Bands(one, None if one.model and one.model.reads_levels else reference)
        )
        for one in sources
    ]


def scale_factors(errors: Floats, widths: Floats, doubt: float, share: float = 0.8) -> Floats:
    """What bands must be multiplied by to have held their `share` of `errors[..., step, age]`.

    Its log is shrunk towards zero by its sampling variance. The prior variance is `doubt`, plus
    whatever chance cannot explain, so plain evidence prevails.
    """
    sizes = np.sort(_ratios(errors, widths))
    count = (~np.isnan(sizes)).sum(axis=-1)
    # A break or two would set the factor of a short record, so none counts for far more than the
    # other errors do. In a longer record, those others may themselves be large.
    others = count - _MOST_BREAKS
    limit = np.maximum(_MOST_MEDIANS * _ranked(sizes, (others - 1) / 2), 1)
    limit = np.where(count < FEWEST_ERRORS, limit, np.maximum(limit, _ranked(sizes, others - 1)))
    # The error of rank p (n + 1) exceeds a share p of exchangeable new ones.
    rank = np.minimum(share * (count + 1), count) - 1
    found = np.log(_ranked(np.minimum(sizes, limit[..., None]), rank))
    counts = np.maximum(count + 1 - _FEWEST_TO_SCALE, 1)
    # Errors further ahead overlap, so one episode makes many large.
    noise = np.arange(1, found.shape[-1] + 1) ** 1.5 / counts
    logs = np.where(count < _FEWEST_TO_SCALE, 0, found)
    prior = doubt + np.maximum(logs**2 - _STANDARD_ERRORS**2 * noise, 0)
    return np.exp(logs * prior / (prior + noise))


def _most_widening(errors: Floats, offsets: Floats) -> Floats:
    """No further than takes today's 80% band to the largest error in the record.

    A band that was narrow in a calm gives huge ratios when the calm ends, but today's shape has
    already seen those moves.
    """
    reach = np.abs(offsets[..., BAND_ENDS]).max(axis=-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.fmax(np.fmax.reduce(np.abs(errors), axis=-1, initial=0) / reach, 1)


def _most_lately(errors: Floats, widths: Floats) -> Floats:
    """About twice the factor that the latest third of `errors[series, age]` asks for, or 2.

    A source's own bands follow volatility, so an upheaval that has ended says little about them.
    """
    known = ~np.isnan(errors)
    latest = known.cumsum(axis=1) > 2 / 3 * known.sum(axis=1, keepdims=True)
    sizes = np.sort(np.where(latest, _ratios(errors, widths[..., ::3]), np.nan))
    return np.fmax(4 * _ranked(sizes, ((~np.isnan(sizes)).sum(axis=1) - 1) / 2), 2)


def _ratios(errors: Floats, widths: Floats) -> Floats:
    with np.errstate(all="ignore"):
        sizes = np.abs(errors) / np.where(errors < 0, widths[..., 0], widths[..., 1])
    return sizes.clip(1 / _LARGEST_FACTOR, _LARGEST_FACTOR)


def bounded(values: Floats, bounds: Floats | None) -> Floats:
    return values if bounds is None else values.clip(*bounds)


def _scaled(values: Floats, offsets: Floats, factors: Floats, bounds: Floats) -> Floats:
    """Towards a floor a band widens as it would in logs, so that it is not pushed onto it."""
    quantiles, floor = values + factors * offsets, bounds[0]
    nearer = floor + (values - floor) * (1 + offsets / (values - floor)).clip(0) ** factors
    quantiles = np.where((offsets < 0) & (floor > -np.inf), np.fmax(quantiles, nearer), quantiles)
    return bounded(np.sort(quantiles), bounds)


def _has_faults(made: Prediction | Failure) -> bool:
    return isinstance(made, Prediction) and any(one.kind in FAULTS for one in made.irregularities)


def _offsets(track: Track) -> Floats:
    """`[step, level]`: the distances of today's quantiles from their median."""
    own = getattr(track.latest, "quantiles", None)
    if own is None:
        return np.full((len(track.forecasts), len(LEVELS)), np.nan)
    return own - own[:, MEDIAN, None]


def _leaning(distances: Floats, gaps: Floats, deviates: Floats) -> Floats:
    """The reference's distances, longer on the side where its own forecast lies, `gaps` away."""
    reach = np.sign(deviates) * np.maximum(np.abs(deviates), 1)
    return np.hypot(distances, np.fmax(gaps[..., None] * reach, 0))


def _average(members: Floats) -> Floats:
    """Over the second axis, of one member or two, passing over one that has nothing."""
    first, last = members[:, 0], members[:, -1]
    return first if members.shape[1] == 1 else (np.fmin(first, last) + np.fmax(first, last)) / 2


def normal_quantiles(mean: Floats, spread: Floats) -> Floats:
    """Normal quantiles `[step, level]`, from each step's mean and standard deviation."""
    return mean[:, None] + np.outer(spread, DEVIATES)


def _ranked(ordered: Floats, ranks: Floats) -> Floats:
    """Each row's value at its rank, which counts from zero and may lie between two."""
    ranks = np.maximum(ranks, 0)
    places = np.stack([np.floor(ranks), np.ceil(ranks)], axis=-1).astype(int)
    below, above = np.moveaxis(np.take_along_axis(ordered, places, axis=-1), -1, 0)
    return below + (above - below) * (ranks % 1)

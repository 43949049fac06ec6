"""The default forecast: the network, joined by regressions on indicators where there are any."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from vintagecast.data.arrays import Floats
from vintagecast.data.quantiles import MEDIAN
from vintagecast.data.snapshot import Failure, Snapshot, altered
from vintagecast.models.auto.members import DiscountedFit
from vintagecast.models.bands import DEVIATES
from vintagecast.models.base import Fitted, Model, Prediction, Record, Request
from vintagecast.models.design.alignment import is_late_label, months_ahead
from vintagecast.models.design.matrix import Layout
from vintagecast.models.design.target import ModelledTarget
from vintagecast.models.network import Network
from vintagecast.models.network.record import record_of
from vintagecast.models.ragged_edge import Completion, live_predictors

#: With this many rows, the indicators get half the weight that a long history would give them.
_ROWS_FOR_HALF_WEIGHT = 10
_LEAST_UNEXPLAINED = 0.1


@dataclass(frozen=True, eq=False)
class AutoFit:
    """The regressions on indicators, and their joint `share` of the weight at each step."""

    modelled: ModelledTarget
    direct: DiscountedFit
    completion: Completion
    bridge: DiscountedFit
    share: Floats

    @classmethod
    def of(cls, snapshot: Snapshot, modelled: ModelledTarget) -> "AutoFit | None":
        """None where no regression can be fitted."""
        seen, request = modelled.apply(snapshot), modelled.request
        target, predictors = seen[request.target], live_predictors(seen, request)
        if not predictors:
            return None
        seen = replace(seen, series={one.name: one for one in (target, *predictors)})
        months = target.frequency.months
        layout = Layout(2, min(max(target.frequency.per_year, 2), 4))
        record = _by_network(modelled, snapshot, len(request.history(seen).values))
        direct = DiscountedFit.direct(seen, request, layout, record)
        if not direct.by_step:
            return None
        # In one batch, what the origins of the year before will ask for.
        record_of(snapshot[request.target], modelled.asked, target.frequency.per_year)
        timely = [one for one in predictors if not is_late_label(one, target)] or predictors
        lead = float(np.median([months_ahead(one, target) for one in timely])) / months
        rows = np.array([equations.rows for equations in direct.by_step])
        unseen = np.clip(np.arange(len(rows)) - lead, 0, 2)
        share = rows / (rows + _ROWS_FOR_HALF_WEIGHT) / (1 + unseen / 2)
        completion, bridge = Completion({}), DiscountedFit()
        if lead > 0 and any(one.frequency.months < months for one in predictors):
            begun = replace(request, steps=min(int(np.ceil(lead)), request.steps))
            completion = Completion.learn(predictors)
            completed = completion.through(seen, request.target, begun.steps)
            bridge = direct.bridge(completed, begun, layout, record)
        return cls(
            modelled, direct, completion, bridge, np.pad(share, (0, request.steps - len(rows)))
        )

    def predict(self, snapshot: Snapshot) -> Prediction:
        asked, seen = self.modelled.asked, self.modelled.apply(snapshot)
        (own,) = record_of(snapshot[asked.target], asked, 1)
        if np.isnan(own).any():  # It fails with the reason.
            Network().fit(snapshot, asked).predict(snapshot)
        network = _by_network(self.modelled, snapshot)[0]
        completed = self.completion.through(seen, asked.target, len(self.bridge.by_step))
        others = self.direct.paths(seen, network) | self.bridge.paths(completed, network)
        paths = np.array([network, *others.values()])
        reaching = ~np.isnan(paths[1:])
        weights = np.vstack([1 - self.share, self.share * reaching / reaching.sum(axis=0).clip(1)])
        combined = np.nansum(weights * paths, axis=0)
        values, *members = self.modelled.undo(snapshot, np.vstack([combined, paths]))

        # The network's bands narrow by what the indicators explain, and widen where members differ.
        left = np.ones(asked.steps)
        left[: len(self.direct.by_step)] = [one.unexplained for one in self.direct.by_step]
        narrowing = 1 - self.share * (1 - left.clip(_LEAST_UNEXPLAINED, 1))
        disagreement = np.sqrt(np.nansum(weights * (members - values) ** 2, axis=0))
        distances = (own - own[:, MEDIAN, None]) * narrowing[:, None]
        distances = np.sign(DEVIATES) * np.hypot(distances, np.outer(disagreement, DEVIATES))
        details = _members(["network", *others], members, weights) if asked.explain else {}
        return Prediction(values, values[:, None] + distances, details)


@dataclass(frozen=True)
class _NetworkAlone(Network):
    """`auto` without indicators."""

    def predict_many(
        self, snapshots: Sequence[Snapshot], requests: Sequence[Request]
    ) -> list[Prediction | Failure]:
        return [
            replace(one, details=_members(["network"], [one.values], np.ones((1, request.steps))))
            if request.explain and isinstance(one, Prediction)
            else one
            for one, request in zip(
                super().predict_many(snapshots, requests), requests, strict=True
            )
        ]


@dataclass(frozen=True)
class Auto(Model):
    """The default: the network, joined by regressions on indicators where there are any.

    It has no settings. Its `members` table gives each method's forecast and weight.

    Example:
        >>> Auto().spec
        'auto'
    """

    spec_name: ClassVar[str] = "auto"
    reads_levels: ClassVar[bool] = True
    refits_yearly: ClassVar[bool] = True

    def alone(self) -> Model:
        return _NetworkAlone()

    def fit(self, snapshot: Snapshot, request: Request) -> Fitted:
        fitted = None
        if request.predictors(snapshot):
            fitted = AutoFit.of(snapshot, ModelledTarget.of(snapshot, request))
        return fitted or self.alone().fit(snapshot, request)


def _by_network(modelled: ModelledTarget, snapshot: Snapshot, origins: int = 1) -> Floats:
    """The network's forecasts from each of the last so many periods, `[origin, step]`."""
    target, request = snapshot[modelled.asked.target], modelled.asked
    paths = record_of(target, altered(request, transform=modelled.unit), origins)[..., MEDIAN]
    periods = np.arange(-origins, 0)[:, None] + target.end + 2 + np.arange(request.steps)
    return paths - modelled.seasons[periods % len(modelled.seasons)]


def _members(
    names: Sequence[str], paths: Sequence[Floats], weights: Floats
) -> dict[str, list[Record]]:
    rows: list[Record] = [
        {"member": name, "steps": step + 1, "value": path[step], "weight": weight}
        for name, path, by_step in zip(names, paths, weights, strict=True)
        for step, weight in enumerate(by_step)
        if weight
    ]
    return {"members": rows}

"""What a model is asked, and what it answers."""

import copy
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, ClassVar, Protocol, Self

from vintagecast.data.events import Event
from vintagecast.data.snapshot import Failure, Series, Snapshot
from vintagecast.data.snapshot import Prediction as Prediction
from vintagecast.data.snapshot import Record as Record
from vintagecast.data.transforms import Transform
from vintagecast.errors import FitError, InputError, unknown
from vintagecast.models.settings import checked, literal_settings, written


@dataclass(frozen=True)
class Request:
    """Forecast `target`, in the unit of `transform`, 1 to `steps` periods past its last value.

    A fit uses at most the last `window` target periods, and none before the period `since`.
    `scenario` holds assumed future levels by series, and `joint` the requests of all the targets
    of a round that has several. `explain` asks for `Prediction.details`; the engine sets it at
    the last origin. With an `event`, the values are its probabilities,
    from the series that the user named as `indicators`, by role, and as `further` predictors.
    """

    target: str
    transform: Transform = Transform.LEVEL
    steps: int = 1
    window: int | None = None
    since: int | None = None
    seed: int = 0
    scenario: Mapping[str, Series] = field(default_factory=dict)
    explain: bool = False
    event: Event | None = None
    indicators: Mapping[str, str] = field(default_factory=dict)
    further: Sequence[str] = ()
    joint: tuple["Request", ...] = ()

    def full_history(self, snapshot: Snapshot) -> Series:
        """The transformed target, whatever the window."""
        if self.target not in snapshot:
            raise FitError(f"no value of {self.target} had been published")
        return snapshot[self.target].transformed(self.transform)

    def history(self, snapshot: Snapshot) -> Series:
        """The transformed target inside the estimation window."""
        series = self.full_history(snapshot)
        if self.since is not None:
            series = series.since(self.since)
        if self.window is not None:
            series = series.since(series.end - self.window + 1)
        if all(map(math.isnan, series.values)):
            raise FitError(f"too short a history: no {self.transform} value of {self.target}")
        return series

    def predictors(self, snapshot: Snapshot) -> list[Series]:
        return [series for name, series in snapshot.series.items() if name != self.target]


class Fitted(Protocol):
    """Estimates from one origin. Between refits they are given later snapshots."""

    def predict(self, snapshot: Snapshot) -> Prediction: ...


@dataclass(frozen=True)
class FittedFunction:
    """A fit that is just a function of the snapshot."""

    function: Callable[[Snapshot], Prediction]

    def predict(self, snapshot: Snapshot) -> Prediction:
        return self.function(snapshot)


class Model:
    """Frozen settings. Subclasses are frozen dataclasses, whose fields a model spec sets."""

    #: False spares the engine from assembling the other series.
    uses_predictors: ClassVar[bool] = True
    #: False spares it the target too, for a model that reads nothing but its members' tracks.
    reads_series: ClassVar[bool] = True
    #: False where fitting is quicker than the cache, or `repr` does not identify the model.
    worth_caching: ClassVar[bool] = True
    #: What a spec calls this class. Its subclasses do not go by that name.
    spec_name: ClassVar[str]

    def __new__(cls, /, *given: Any, **named: Any) -> Self:
        """Refuse a setting that does not exist, before `__init__` does so with a TypeError."""
        if _is_built_in(cls):
            names = [one.name for one in fields(cls)]  # type: ignore[arg-type]
            if len(given) > len(names) or (named and not names):
                extra = ", ".join(map(str, [*given[len(names) :], *named]))
                raise InputError(f"{cls.__name__} takes {len(names)} settings. Remove {extra}.")
            for name in named:
                if name not in names:
                    raise unknown(f"{cls.__name__} setting", name, names)
                if name in names[: len(given)]:
                    raise InputError(f"{cls.__name__} is given {name} twice. Keep one.")
        return super().__new__(cls)

    def __post_init__(self) -> None:
        """Check the settings against their annotations. Fields that a user adds are their own."""
        kind = next(filter(_is_built_in, type(self).__mro__), None)
        for name, hint in literal_settings(kind).items() if kind else ():
            value = checked(type(self).__name__, name, getattr(self, name), hint)
            object.__setattr__(self, name, value)

    @property
    def spec(self) -> str | None:
        """The text that names this model, such as `ar(2)`. None for a user's own."""
        name = vars(type(self)).get("spec_name")
        settings = name and ", ".join(written(self))
        return f"{name}({settings})" if settings else name

    #: One fit serves every entity and target at an origin, and its snapshots hold a `panel`.
    pooled: ClassVar[bool] = False
    #: One fit gives all the targets in `Request.joint`.
    fits_jointly: ClassVar[bool] = False
    #: It gives `Prediction.earlier`, and so need not be run at earlier origins for its record.
    replays_itself: ClassVar[bool] = False
    #: Its quantiles come from its own held-out errors, and are kept as they are.
    has_own_bands: ClassVar[bool] = False
    #: Its time is spent in compiled code that releases the GIL, so threads can share it.
    releases_gil: ClassVar[bool] = False
    #: It copes with trends, seasons and volatility itself, so its target is only mended.
    reads_levels: ClassVar[bool] = False
    #: Its fit is slow and changes little, so a long history is fitted only to the last year's end.
    refits_yearly: ClassVar[bool] = False
    #: It has seasonal terms of its own, so its target keeps its seasons.
    models_seasons: ClassVar[bool] = False
    #: Its members' tracks must hold their `widths`.
    reads_widths: ClassVar[bool] = False
    #: Whether it answers a request without an `event`, and one with.
    gives_values: ClassVar[bool] = True
    gives_probabilities: ClassVar[bool] = False
    #: The settings that mean nothing for an event.
    settings_for_values: ClassVar[Sequence[str]] = ()

    @property
    def is_textbook(self) -> bool:
        """Whether it takes the data as they are, without `models.preparation`."""
        return self.spec is None and not self.reads_levels

    def check(self, name: str, request: Request) -> None:
        """Refuse a kind of request that the source `name` cannot answer."""
        if request.event is None:
            if not self.gives_values:
                raise InputError(
                    f"The model '{name}' gives only the probability of an event, but values are "
                    "being forecast. Use it in `recession`, or choose another model."
                )
            return
        if not self.gives_probabilities:
            raise InputError(
                f"The model '{name}' gives no probabilities. Choose from: probit, logit, forest, "
                "lstm, or from Python a classifier."
            )
        for setting in self.settings_for_values:
            if getattr(self, setting) != getattr(type(self), setting):
                raise InputError(f"The model '{name}' has no {setting} for an event. Remove it.")

    #: For a model pretrained on real data, the day of its release: it may have seen earlier values.
    released: ClassVar[int | None] = None

    @property
    def cache_key(self) -> object:
        """What identifies it, by its `repr`, in the cache of fits."""
        return self

    def alone(self) -> "Model":
        """What to run where there are no predictors: a quicker way to the same numbers."""
        return self

    @property
    def member_sources(self) -> Sequence["Source"]:
        """The sources whose forecasts it reads. The engine runs them first."""
        return vars(self).get("_members", ())

    def with_members(self, members: Sequence["Source"]) -> Self:
        linked = copy.copy(self)
        vars(linked)["_members"] = tuple(members)
        return linked

    def linked(self, name: str, sources: "Sources") -> "Model":
        """With the members that it only names looked up, to run as the source `name`."""
        return self

    def fit(self, snapshot: Snapshot, request: Request) -> Fitted:
        """Estimate from the snapshot alone, or raise `FitError`."""
        raise NotImplementedError

    def has_shortcut(self, request: Request) -> bool:
        """Whether its `shortcut` serves, where it is fitted afresh at every origin."""
        return False

    def shortcut(
        self, snapshots: Sequence[Snapshot], requests: Sequence[Request]
    ) -> Mapping[int, Prediction]:
        """By place, for one entity's origins at once. Those that it leaves out go to `fit`."""
        return {}

    def nests(self, smaller: "Model") -> bool:
        """Whether `smaller` is this model with some coefficients fixed."""
        return False


def _is_built_in(kind: type) -> bool:
    return kind.__module__.startswith("vintagecast.") and is_dataclass(kind)


class BatchModel(Model):
    """A model that answers many snapshots in one call, for speed, each from its own alone.

    They are at many origins, and of one entity if it has members or is asked about an event. If it
    is `pooled`, they are all entities' at one origin, and hold the panel alone, and no series.
    """

    worth_caching: ClassVar[bool] = False

    def predict_many(
        self, snapshots: Sequence[Snapshot], requests: Sequence[Request]
    ) -> Sequence[Prediction | Failure]:
        raise NotImplementedError

    def fit(self, snapshot: Snapshot, request: Request) -> Fitted:
        def predict(later: Snapshot) -> Prediction:
            (answer,) = self.predict_many([later], [request])
            if isinstance(answer, Failure):
                raise FitError(answer.reason)
            return answer

        return FittedFunction(predict)


@dataclass(frozen=True, eq=False)
class Source:
    """A model under the name of its forecasts; without one, forecasts that the user supplied."""

    name: str
    model: Model | None = None


class Sources(Protocol):
    """The other sources of a run, for a model to find its members among."""

    def find(self, member: str) -> Source: ...

    def plain(self) -> Sequence[Source]:
        """Those that have no members of their own."""
        ...

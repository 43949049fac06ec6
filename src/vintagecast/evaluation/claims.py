"""One answer to each question about a source: its size, its evidence and how robust that is."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from math import inf, nan

import pandas as pd

from vintagecast.evaluation.samples import ALL, FULL
from vintagecast.evaluation.settings import Scoring
from vintagecast.stats.significance import LEVEL


class Question(StrEnum):
    """All but `ACCURACY` are named for their main test."""

    BIAS = "bias"
    ACCURACY = "accuracy"
    EFFICIENCY = "efficiency"
    REVISIONS = "nordhaus"
    VARIABLE = "blanchard_leigh"
    DIRECTION = "pesaran_timmermann"
    COVERAGE = "coverage_90"
    NESTED = "clark_west"
    ADDED_VALUE = "encompassing"
    FLUCTUATION = "giacomini_rossi"
    DENSITY = "crps"
    BEST = "model_confidence_set"

    @property
    def null(self) -> float:
        """The size that a claim has if there is nothing to find."""
        return _NULLS.get(self, 0)


_NULLS = {Question.ACCURACY: 1, Question.EFFICIENCY: 1, Question.COVERAGE: 0.9}


class Evidence(StrEnum):
    """`NO_DIFFERENCE` needs an interval that rules out any difference large enough to matter."""

    UNTESTED = "untested"
    INCONCLUSIVE = "inconclusive"
    NO_DIFFERENCE = "no difference"
    SIGNIFICANT = "significant"


class Obstacle(StrEnum):
    """Why a claim is untested."""

    TOO_FEW_DATA = "too few data"
    EXPLOSIVE_RIVAL = "explosive benchmark"
    OUTLIERS = "decided by a few extreme errors"
    #: The test's own verdict, which is the claim's `detail`, says why.
    OTHER = "other"


@dataclass(eq=False)
class Claim:
    """About one cell, or about all rounds and horizons together if `lead` is None.

    `size` is the mean error, the `score` over the `rival_score`, or else the test's estimate.
    `above` and `below` count the forecasts that were too low and too high, or further and closer
    than the rival's. `stake` is the share of the squared error that the matter accounts for, and
    `basis` names the test that gave the strongest evidence. `calm` is the same claim without the
    dominant periods.
    """

    question: Question
    source: str
    rival: str
    group: str
    sample: str
    round: str
    lead: int | None
    n: int
    size: float
    low: float = nan
    high: float = nan
    above: int = 0
    below: int = 0
    score: float = nan
    rival_score: float = nan
    stake: float = 0
    p_value: float = nan
    p_adjusted: float = nan
    basis: str = ""
    evidence: Evidence = Evidence.UNTESTED
    obstacle: Obstacle | None = None
    detail: str = ""
    calm: "Claim | None" = None
    subperiods: list["Claim"] = field(default_factory=list)
    #: A difference in size too small to matter.
    margin: float = 0

    @property
    def side(self) -> int:
        return int(self.size > self.question.null) - int(self.size < self.question.null)

    @property
    def count(self) -> int:
        """The forecasts on the claim's side."""
        return self.above if self.side > 0 else self.below

    @property
    def is_significant(self) -> bool:
        return self.evidence is Evidence.SIGNIFICANT

    @property
    def is_weak(self) -> bool:
        """Significant, but not after allowing for the many tests."""
        return self.is_significant and not self.p_adjusted < LEVEL

    @property
    def rests_on_few(self) -> bool:
        """Significant, but not without the dominant periods."""
        calm = self.calm or self
        return self.is_significant and not (calm.is_significant and calm.side == self.side)

    @property
    def is_firm(self) -> bool:
        return self.is_significant and not self.is_weak and not self.rests_on_few

    @property
    def is_hidden(self) -> bool:
        """Firm without the dominant periods, and only without them."""
        return not self.is_significant and self.calm is not None and self.calm.is_firm

    @property
    def excludes_null(self) -> bool:
        return self.low > self.question.null or self.high < self.question.null

    @property
    def disagreement(self) -> "tuple[Claim, Claim] | None":
        """The two sub-periods furthest apart, if their intervals or their verdicts conflict,
        and by more than the `margin`.

        A lone sub-period is set against the whole sample.
        """
        parts = [self, *self.subperiods] if len(self.subperiods) == 1 else self.subperiods
        parts = [one for one in parts if one.evidence is not Evidence.UNTESTED]
        if len(parts) < 2:
            return None
        least, *_, most = sorted(parts, key=lambda one: one.size)
        opposed = least.side != most.side and (least.is_significant or most.is_significant)
        if not (opposed or least.high < most.low) or most.size - least.size <= self.margin:
            return None
        first, second = (one for one in parts if one in (least, most))
        return first, second

    def turned(self) -> "Claim":
        """A claim on accuracy, from the rival's side."""
        size, low, high = (1 / one if one else inf for one in (self.size, self.high, self.low))
        return replace(
            self,
            source=self.rival,
            rival=self.source,
            size=size,
            low=low,
            high=high,
            above=self.below,
            below=self.above,
            score=self.rival_score,
            rival_score=self.score,
            calm=self.calm and self.calm.turned(),
            subperiods=[one.turned() for one in self.subperiods],
        )


class Claims:
    """A scoreboard's claims. `headline` names the samples of all periods."""

    def __init__(self, claims: Iterable[Claim], headline: Iterable[str] = (FULL,)) -> None:
        self.all, samples = list(claims), set(headline)
        self._overall: dict[tuple[Question, str], list[Claim]] = defaultdict(list)
        for claim in self.all:
            if claim.group == ALL and claim.sample in samples:
                self._overall[claim.question, claim.source].append(claim)

    def on(self, question: Question, source: str, rival: str | None = None) -> list[Claim]:
        """Over all entities and periods: each cell's claim, and last any pooled one."""
        own = self._overall.get((question, source), [])
        found = [one for one in own if rival in (None, one.rival)]
        if not found and rival and question is Question.ACCURACY:
            theirs = self._overall.get((question, rival), [])
            return [one.turned() for one in theirs if one.rival == source]
        return found


_FIELDS = ["question", "source", "rival", "group", "sample", "round", "lead", "n", "count"]
_FIELDS += ["size", "low", "high", "p_value", "p_adjusted", "basis", "evidence", "obstacle"]


def claims_table(claims: Iterable[Claim], series: str, scoring: Scoring) -> pd.DataFrame:
    flags = ["weak", "rests_on_few_periods", "subperiods_disagree"]
    records = [
        [getattr(one, name) for name in _FIELDS]
        + [one.is_weak, one.rests_on_few, one.disagreement is not None]
        for one in claims
    ]
    table = pd.DataFrame(records, columns=[*_FIELDS, *flags])
    table.insert(3, "series", series)
    for name in ("question", "evidence", "obstacle"):
        table[name] = [str(one) if isinstance(one, str) else "" for one in table[name]]
    if scoring.sign < 0:
        bias = table["question"] == Question.BIAS
        table.loc[bias, ["size", "low", "high"]] = (
            0 - table.loc[bias, ["size", "high", "low"]].to_numpy()
        )
    counted = table["question"].isin([Question.BIAS, Question.ACCURACY])
    table["count"] = table["count"].astype("Int64").where(counted)
    return table.astype({"lead": "Int64"}).rename(columns={"lead": scoring.by})

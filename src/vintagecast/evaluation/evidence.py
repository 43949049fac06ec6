"""Weighing the tests of each question into one claim."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf, isnan, nan

import numpy as np

from vintagecast import stats
from vintagecast.data.arrays import Floats
from vintagecast.evaluation.claims import Claim, Evidence, Obstacle, Question
from vintagecast.evaluation.influence import is_explosive
from vintagecast.evaluation.roles import FEW_SOURCES, Roles
from vintagecast.evaluation.samples import ALL, FULL, OWN, Record, Rows
from vintagecast.evaluation.settings import Scoring
from vintagecast.evaluation.significance import Test
from vintagecast.stats.significance import LEVEL, Finding, simes
from vintagecast.stats.signs import signed_ranks

#: The tests that share a question, with their shares of its 5%. The main one is first.
SHARES = {
    Question.BIAS: {"bias": 0.8, "bias_sign": 0.2},
    Question.ACCURACY: {"diebold_mariano": 1 / 3, "absolute_error": 1 / 3, "sign": 1 / 3},
}
#: A further test counts only if it supports a difference of this `stake`. Skewed errors are
#: lopsided without being biased.
MATERIAL = 0.05
_QUESTIONS = {one.value: one for one in Question}
_QUESTIONS |= {name: question for question, shares in SHARES.items() for name in shares}
#: Differences too small to matter. That of a bias is a share of the RMSE.
NEGLIGIBLE = {
    Question.BIAS: 0.25,
    Question.ACCURACY: 0.1,
    Question.EFFICIENCY: 0.2,
    Question.COVERAGE: 0.05,
}
_OF_SQUARES = set(Question) - {*SHARES, Question.DIRECTION, Question.COVERAGE}


@dataclass(frozen=True)
class Measure:
    """The RMSE to a `power`; or the median absolute error, where outliers decide every mean."""

    power: int = 1
    median: bool = False

    def __call__(self, errors: Floats) -> float:
        if self.median:
            return float(np.median(np.abs(errors)))
        return float(errors @ errors / len(errors)) ** (self.power / 2)


def errors_of(rows: Rows) -> Floats:
    return rows["actual"] - rows["value"]


def claims_of(
    runs: Sequence[tuple[Record, Test]],
    roles: Roles,
    scoring: Scoring,
    measure: Measure,
    calm: str | None,
) -> list[Claim]:
    """Each cell's claims, then the pooled ones. `calm` is the sample without dominant periods."""
    asked: dict[tuple[Question, int, str, str], tuple[Record, list[Test]]] = {}
    for labels, test in runs:
        if question := _QUESTIONS.get(test.name):
            key = question, id(labels), test.source, test.benchmark
            asked.setdefault(key, (labels, []))[1].append(test)
    judged = [
        (_claim(key[0], labels, tests, scoring, measure), tests[0])
        for key, (labels, tests) in asked.items()
    ]
    claims = [claim for claim, _ in judged]
    if scoring.method == "robust" and len(roles.supplied) <= FEW_SOURCES:
        claims += _pooled(judged, roles, measure)
    _adjust(claims, roles)
    _link(claims, calm)
    return claims


def _claim(
    question: Question, labels: Record, tests: list[Test], scoring: Scoring, measure: Measure
) -> Claim:
    main, result = tests[0], tests[0].result
    about = question, main.source, main.benchmark, labels["group"], labels["sample"]
    where = labels["round"], main.rows.leads[scoring.by]
    claim = Claim(*about, *where, result.n, result.estimate, result.low, result.high)
    scale = _measure(claim, main, measure)
    if measure.median and question in SHARES:
        tests, claim.low, claim.high = tests[-1:], nan, nan
    if main.base is not None and is_explosive(main.benchmark, main.base, main.rows):
        claim.obstacle = Obstacle.EXPLOSIVE_RIVAL
    elif measure.median and question in _OF_SQUARES:
        claim.obstacle = Obstacle.OUTLIERS
    else:
        _weigh(claim, tests, measure.median, scoring.sign)
    claim.margin = margin = NEGLIGIBLE.get(question, 0) * scale
    narrow = question.null - margin < claim.low and claim.high < question.null + margin
    if claim.evidence is Evidence.INCONCLUSIVE and narrow:
        claim.evidence = Evidence.NO_DIFFERENCE
    return claim


def _measure(claim: Claim, test: Test, measure: Measure) -> float:
    """Fill in the size, counts and stake. Returns the unit in which a size is judged negligible."""
    if claim.question is Question.BIAS:
        errors = errors_of(test.rows)
        claim.size = float(np.median(errors) if measure.median else errors.mean())
        claim.above, claim.below = int((errors > 0).sum()), int((errors < 0).sum())
        scale = Measure(median=measure.median)(errors)
        claim.stake = (claim.size / scale) ** 2 if scale else 0
        return scale
    if claim.question is Question.ACCURACY and test.base is not None:
        errors, rival = errors_of(test.rows), errors_of(test.base)
        further = np.abs(errors) - np.abs(rival)
        claim.above, claim.below = int((further > 0).sum()), int((further < 0).sum())
        claim.score, claim.rival_score = measure(errors), measure(rival)
        claim.size = ratio(claim.score, claim.rival_score)
        claim.stake = 1 - min(claim.size, ratio(1, claim.size)) ** (2 / measure.power)
        mse = float(rival @ rival) / len(rival) or nan
        claim.low, claim.high = (
            max(1 + end / mse, 0) ** (measure.power / 2) for end in (claim.low, claim.high)
        )
    elif claim.question is Question.EFFICIENCY and not isnan(test.result.p_value):
        spread = (claim.size - 1) ** 2 * test.rows["value"].var()
        claim.stake = float(spread / np.mean(errors_of(test.rows) ** 2))
    elif claim.question is Question.DENSITY and test.base is not None:
        scores = np.stack([test.rows["crps"], test.base["crps"]])
        claim.score, claim.rival_score = scores[:, ~np.isnan(scores).any(axis=0)].mean(axis=1)
        claim.stake = 1 - min(claim.score, claim.rival_score) / (
            max(claim.score, claim.rival_score) or 1
        )
    elif claim.question is Question.COVERAGE and claim.n:
        claim.stake = max(claim.question.null - claim.size, 0)
    return 1


def ratio(score: float, rival: float) -> float:
    return score / rival if rival else inf if score else 1.0


def _weigh(claim: Claim, tests: list[Test], by_sign: bool, sign: int = 1) -> None:
    """One p-value from all the tests that point the claim's way, unless the main one failed.

    Of these tests only `bias_sign` is run on errors with the user's `sign`.
    """
    main = tests[0].result
    if not main.finding.is_tested:
        too_few = main.finding is Finding.TOO_FEW_DATA
        claim.obstacle = Obstacle.TOO_FEW_DATA if too_few else Obstacle.OTHER
        claim.detail = main.verdict
        return
    claim.p_value, claim.basis = main.p_value, tests[0].name
    if claim.question in SHARES:
        p_values = [
            test.result.p_value
            if test.result.statistic * claim.side * (sign if test.name == "bias_sign" else 1) > 0
            and (claim.stake >= MATERIAL or (test is tests[0] and not by_sign))
            else 1.0
            for test in tests
        ]
        shares = [SHARES[claim.question][test.name] for test in tests]
        claim.p_value = float(simes(p_values, shares))
        claim.basis = tests[p_values.index(min(p_values))].name
    claim.evidence = Evidence.SIGNIFICANT if claim.p_value < LEVEL else Evidence.INCONCLUSIVE


def _pooled(judged: list[tuple[Claim, Test]], roles: Roles, measure: Measure) -> Iterator[Claim]:
    """A claim over all rounds and horizons, for the bias and accuracy of each supplied source."""
    families = defaultdict(list)
    for claim, test in judged:
        supplied = claim.source in roles.supplied or claim.rival in roles.supplied
        if claim.question in SHARES and claim.group == ALL and supplied:
            families[claim.question, claim.source, claim.rival, claim.sample].append((claim, test))
    for (question, source, rival, sample), members in families.items():
        cells, tests = zip(*members, strict=True)
        obstacles = {one.obstacle for one in cells}
        if len({one.lead for one in cells}) < 2 or Obstacle.EXPLOSIVE_RIVAL in obstacles:
            continue
        counts, sizes = np.array([(one.n, one.size) for one in cells]).T
        if question is Question.BIAS:
            size = counts @ sizes / counts.sum()
        else:
            size = np.exp(counts @ np.log(sizes.clip(1e-9, 1e9)) / counts.sum())
        claim = Claim(question, source, rival, ALL, sample, "", None, int(counts.sum()), size)
        claim.above, claim.below = sum(c.above for c in cells), sum(c.below for c in cells)
        claim.stake = float(counts @ [one.stake for one in cells] / counts.sum())
        result = stats.across_horizons(
            np.concatenate([_pooled_values(test, measure) for test in tests]),
            np.repeat([test.rows.leads["steps"] for test in tests], [len(t.rows) for t in tests]),
            periods=np.concatenate([test.rows["period"] for test in tests]),
        )
        claim.basis = "across_horizons"
        if result.finding.is_tested:
            claim.p_value = result.p_value if result.statistic * claim.side > 0 else 1.0
            claim.evidence = (
                Evidence.SIGNIFICANT if claim.p_value < LEVEL else Evidence.INCONCLUSIVE
            )
        else:
            _weigh(claim, [tests[0]._replace(result=result)], measure.median)
        yield claim


def _pooled_values(test: Test, measure: Measure) -> Floats:
    """Errors, or ranked differences in absolute error. Probabilities need squared errors."""
    errors = errors_of(test.rows)
    if test.base is None:
        return np.sign(errors) if measure.median else errors
    further = np.abs(errors) ** measure.power - np.abs(errors_of(test.base)) ** measure.power
    return signed_ranks(further) if measure.power == 1 else further


def _adjust(claims: list[Claim], roles: Roles) -> None:
    """Holm's, in the families of the tests table. Pooled claims form their own."""
    families = defaultdict(list)
    for one in claims:
        kind = one.source in roles.added, one.lead is None
        families[one.question, one.rival, one.group, one.sample, kind].append(one)
    for (question, *_), members in families.items():
        given = [one.p_value for one in members]
        adjusted = given if question is Question.BEST else stats.holm(given).tolist()
        for one, p_value in zip(members, adjusted, strict=True):
            one.p_adjusted = p_value


def _link(claims: list[Claim], calm: str | None) -> None:
    """Give each claim on all periods its counterparts in the other samples.

    Extreme periods make any other difference look small, so "no difference" must hold without them.
    """
    wholes: dict[tuple[object, ...], Claim] = {}
    for one in claims:
        key = one.question, one.source, one.rival, one.group, one.round, one.lead
        if one.sample in (FULL, OWN):
            wholes[key] = one
        elif whole := wholes.get(key):
            if one.sample in (calm, f"{OWN}, {calm}"):
                whole.calm = one
                if whole.evidence is Evidence.NO_DIFFERENCE and one.evidence is not whole.evidence:
                    whole.evidence = Evidence.INCONCLUSIVE
            else:
                whole.subperiods.append(one)

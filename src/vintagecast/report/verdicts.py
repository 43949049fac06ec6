"""A claim in words: its verdict in a table, and the sentences that state a conclusion."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from vintagecast.data.transforms import Transform
from vintagecast.evaluation.claims import Claim, Evidence, Obstacle, Question
from vintagecast.evaluation.conclusions import Conclusion
from vintagecast.evaluation.evidence import NEGLIGIBLE
from vintagecast.evaluation.scoreboard import Scoreboard
from vintagecast.report.wording import (
    BEYOND,
    ahead,
    at,
    called,
    counted,
    error_name,
    figure,
    figures,
    joined,
    onwards,
    score_name,
    scored_unit,
)

#: A significant claim, above and below its null.
_FOUND = {
    Question.BIAS: ("too low", "too high"),
    Question.ACCURACY: ("worse", "better"),
    Question.EFFICIENCY: ("inefficient", "inefficient"),
    Question.REVISIONS: ("slow to take in news", "overreacts to news"),
    Question.VARIABLE: ("errors rise with it", "errors fall with it"),
    Question.DIRECTION: ("better than chance", "better than chance"),
    Question.COVERAGE: ("too wide", "too narrow"),
    Question.NESTED: ("adds information", "adds information"),
    Question.ADDED_VALUE: ("adds information", "adds information"),
    Question.FLUCTUATION: ("worse for a time", "better for a time"),
    Question.DENSITY: ("worse", "better"),
    Question.BEST: ("ruled out", "ruled out"),
}
_NEGLIGIBLE = {
    Question.BIAS: "no material bias",
    Question.ACCURACY: "no material difference",
    Question.EFFICIENCY: "slope close to 1",
    Question.COVERAGE: "close to 90%",
}
_ONE_SIDED = (Question.DIRECTION, Question.NESTED, Question.ADDED_VALUE)
_BASES = {"absolute_error": "absolute errors", "sign": "the count", "bias_sign": "the count"}
#: What is significant, and what there may be evidence of.
_SUBJECTS = {
    Question.BIAS: ("the bias", "bias"),
    Question.ACCURACY: ("the gap", "a gap in accuracy"),
    Question.EFFICIENCY: ("the inefficiency", "inefficiency"),
    Question.REVISIONS: ("the pattern", "a pattern"),
    Question.VARIABLE: ("the link", "a link"),
    Question.COVERAGE: ("the gap from 90%", "a true gap from 90%"),
    Question.NESTED: ("the contribution", "a contribution"),
    Question.ADDED_VALUE: ("the contribution", "a contribution"),
    Question.FLUCTUATION: ("the gap", "a gap"),
    Question.DENSITY: ("the gap", "a gap"),
}
_MATERIAL = {
    Question.BIAS: "a bias of more than {:.0%} of the typical error",
    Question.ACCURACY: "a gap in accuracy of more than {:.0%}",
    Question.EFFICIENCY: "a slope outside {1:.1f} to {2:.1f}",
    Question.COVERAGE: "a true share outside {1:.0%} to {2:.0%}",
}
_UNTESTED = {
    Obstacle.TOO_FEW_DATA: "the record is too short to test for {}",
    Obstacle.EXPLOSIVE_RIVAL: "the benchmark's forecasts were explosive, so nothing is tested",
    Obstacle.OUTLIERS: "a few extreme errors would decide any test for {}",
    Obstacle.OTHER: "no test for {} applies",
}
_MOST_HORIZONS = 6
#: Fewer forecasts than this are not worth a share or a ratio.
FEWEST_CITED = 5
#: A size is given again without the dominant periods if that changes it by this share.
_CHANGED = 0.25


def verdict(claim: Claim, board: Scoreboard, interval: bool = False) -> str:
    """For a table. Beside an `interval` that seems to contradict it, it says why."""
    if claim.obstacle is Obstacle.OTHER:
        return claim.detail
    if claim.obstacle:
        return f"untested: {claim.obstacle}"
    if claim.is_significant:
        words = _FOUND[claim.question][claim.side < 0]
    elif claim.evidence is Evidence.NO_DIFFERENCE:
        words = _NEGLIGIBLE[claim.question]
    else:
        words = "not ruled out" if claim.question is Question.BEST else "inconclusive"
    remarks = ["weak evidence"] * claim.is_weak
    if claim.rests_on_few:
        remarks.append(f"not {calm_sample(board)}")
    if claim.is_hidden and claim.calm:
        remarks.append(f"{_FOUND[claim.question][claim.calm.side < 0]} {calm_sample(board)}")
    remarks += ["sub-periods disagree"] * (claim.disagreement is not None)
    if claim.is_significant and claim.basis in _BASES and not claim.excludes_null:
        remarks.append(f"by {_BASES[claim.basis]}")
    elif interval and claim.low <= claim.high and claim.is_significant != claim.excludes_null:
        one_sided = claim.question in _ONE_SIDED
        remarks += [f"a {'one-sided' if one_sided else 'joint'} test"] * (
            one_sided or claim.question in (Question.BIAS, Question.ACCURACY, Question.EFFICIENCY)
        )
    return f"{words} ({'; '.join(remarks)})" if remarks else words


def stated(conclusion: Conclusion, board: Scoreboard) -> str:
    claim = conclusion.quoted
    if claim.question is Question.ACCURACY and not claim.above + claim.below:
        return f"{_when(claim, board)}, {claim.source} and {called(board, claim.rival)} were alike."
    return " ".join([_FIGURES[claim.question](claim, board), *evidence(conclusion, board)])


def evidence(conclusion: Conclusion, board: Scoreboard) -> Iterator[str]:
    """Where a conclusion is significant and how firmly, or else why it is not."""
    quoted, rest = conclusion.quoted, conclusion.rest
    subject, by_frailty = _SUBJECTS[quoted.question][0], defaultdict(list)
    for claim in [*conclusion.found, *filter(None, [conclusion.pooled])]:
        by_frailty[frailty(claim, board)].append(claim)
    alone = len(conclusion.found) + len(rest) == 1
    doubts = sorted(by_frailty, key=lambda one: (bool(one), quoted not in by_frailty[one]))
    for later, doubt in enumerate(doubts):
        opening = "It is also" if later else f"{_capital(subject)} is statistically"
        where = "" if alone else _places(by_frailty[doubt], quoted, board, not later)
        yield f"{opening} significant{where}{doubt}."
    if not by_frailty:
        yield _unproven(conclusion, board, alone)
    elif quoted in rest:
        yield f"{_when(quoted, board)}, taken alone, {_standing(quoted)}."
    hidden = [c for c in rest if c.is_hidden and c.calm and c.calm.side == c.side == quoted.side]
    if hidden:
        where = "" if alone else f" {at(board, hidden)}" + " too" * bool(by_frailty)
        yield f"{_capital(calm_sample(board))}, {subject} is significant{where}."


def frailty(claim: Claim, board: Scoreboard) -> str:
    """What must follow the word `significant`."""
    doubts = ["after allowing for the number of tests"] * claim.is_weak
    doubts += [calm_sample(board)] * claim.rests_on_few
    return f", but not {', nor '.join(doubts)}" if doubts else ""


def calm_sample(board: Scoreboard) -> str:
    """`without 2009 and 2020`, or `without the 4 extreme quarters`."""
    dominant = board.dominant
    if dominant is None or len(dominant.periods) <= 2:
        return dominant.sample if dominant else ""
    return f"without the {len(dominant.periods)} extreme {board.pairs.frequency.noun}s"


def disagreement(claim: Claim, board: Scoreboard) -> str:
    source, rival = claim.source, called(board, claim.rival)
    subject = {
        Question.BIAS: f"the {_average(board)} error of {source} ({error_name(board.scoring)})",
        Question.ACCURACY: f"the {score_name(board)} of {source} relative to that of {rival}",
        Question.EFFICIENCY: f"the slope of outturns on the forecasts of {source}",
        Question.COVERAGE: f"the share of outturns inside the 90% bands of {source}",
    }[claim.question]
    sign = board.scoring.sign if claim.question is Question.BIAS else 1
    sides = claim.disagreement or ()
    sizes = figures(*(sign * one.size for one in sides))
    if claim.question is Question.COVERAGE:
        sizes = [f"{one.size:.0%}" for one in sides]
    parts = [
        f"{size} in {'the whole sample' if one is claim else _span(one.sample)} "
        f"({counted(one.n, 'forecast')})"
        for one, size in zip(sides, sizes, strict=True)
    ]
    return f"The sub-periods disagree. {_when(claim, board)}, {subject} was {joined(parts)}."


def change(ratio: float) -> str:
    """`8% lower`, `3% higher`, `3.2 times as large` or `about the same`."""
    if ratio >= 2:
        return f"{figure(ratio, 2)} times as large" if ratio < 1e6 else "far larger"
    gap = "over 99%" if ratio < 0.01 else f"{abs(ratio - 1):.0%}"
    return "about the same" if gap == "0%" else f"{gap} {'lower' if ratio < 1 else 'higher'}"


def tally(claim: Claim, board: Scoreboard) -> str:
    """`14 of 15 years`."""
    noun = "forecast" if board.is_panel else board.pairs.frequency.noun
    return f"{claim.count:,} of {counted(claim.n, noun)}"


def _span(sample: str) -> str:
    first, _, last = sample.rpartition(", ")[2].partition(":")
    if first and last:
        return f"{first} to {last}"
    return f"the periods {f'from {first}' if first else f'to {last}'}"


def _places(claims: Sequence[Claim], quoted: Claim, board: Scoreboard, first: bool) -> str:
    cells = [one for one in claims if one.lead is not None]
    here = first and cells == [quoted]
    places = ["at that horizon" if here else at(board, cells)] if cells else []
    places += ["over all horizons together"] * (len(cells) < len(claims))
    return " " + (" and " if here else ", and ").join(places)


def _standing(claim: Claim) -> str:
    _, matter = _SUBJECTS[claim.question]
    if claim.obstacle:
        return _UNTESTED[claim.obstacle].format(matter)
    if claim.evidence is Evidence.INCONCLUSIVE:
        return f"the evidence of {matter} is inconclusive"
    null, margin = claim.question.null, NEGLIGIBLE[claim.question]
    material = _MATERIAL[claim.question].format(margin, null - margin, null + margin)
    return f"the record rules out {material}"


def _unproven(conclusion: Conclusion, board: Scoreboard, alone: bool) -> str:
    """Untested, inconclusive and no difference are kept apart. The quoted claim's comes first."""
    quoted = conclusion.quoted
    standings: dict[str, list[Claim]] = {_standing(quoted): []}
    for claim in conclusion.rest:
        standings.setdefault(_standing(claim), []).append(claim)
    asked = board.claims.on(quoted.question, quoted.source, quoted.rival)
    rounds = {one.round for one in conclusion.rest}
    cells = [one.lead for one in asked if one.lead is not None and one.round in rounds]
    parts: list[str] = []
    for words, claims in standings.items():
        where, leads = at(board, claims, len(rounds) > 1), sorted(one.lead or 0 for one in claims)
        if len(claims) == len(cells):
            where = "at every horizon"
        elif claims == [quoted]:
            where = "at that horizon"
        elif 0 < len(parts) == len(standings) - 1 and len(conclusion.rest) == len(cells):
            where = "elsewhere"
        elif 0 < leads[0] < leads[-1] and len(leads) == sum(one >= leads[0] for one in cells):
            where = onwards(board, leads[0])
        parts.append(words if alone else f"{where}, {words}")
    return f"{_capital('; '.join(parts))}."


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _when(claim: Claim, board: Scoreboard) -> str:
    return _capital(ahead(board, claim))


def _average(board: Scoreboard) -> str:
    return "median" if board.measure.median else "average"


def _range(claim: Claim, show: Callable[[float], str] = figure) -> str:
    """The interval, unless it would seem to contradict the verdict."""
    if not claim.low <= claim.high or claim.obstacle or claim.is_significant != claim.excludes_null:
        return ""
    return f" (95% interval {show(claim.low)} to {show(claim.high)})"


def _bias(claim: Claim, board: Scoreboard) -> str:
    opening = f"{_when(claim, board)}, {claim.source} was"
    if not claim.side:
        return f"{opening} right on average, over {counted(claim.n, 'forecast')}."
    is_rate = not board.pairs.is_event and Transform(board.pairs.unit).is_rate
    unit = scored_unit(board.pairs) if board.pairs.share_of else " percentage points" * is_rate
    size = figure(abs(claim.size)) + unit
    size += " at the median" if board.measure.median else " on average"
    sides, calm = _FOUND[Question.BIAS], claim.calm
    if calm and abs(calm.size - claim.size) > _CHANGED * abs(claim.size):
        turned = "" if calm.side == claim.side else f"{sides[calm.side < 0]} by "
        size += f" ({turned}{figure(abs(calm.size))} {calm_sample(board)})"
    side = sides[claim.side < 0]
    if 2 * claim.count > claim.n:
        text = f"{opening} {side} in {tally(claim, board)}, by {size}."
    else:
        text = f"{opening} {side} by {size}, though in only {tally(claim, board)}."
    if claim.is_significant or not _range(claim):
        return text
    ends = [
        f"{figure(abs(end))} {sides[end < 0]}"
        for end in (claim.low, claim.high)[:: board.scoring.sign]
    ]
    return f"{text} The data allow anything from {ends[0]} to {ends[1]}."


def _accuracy(claim: Claim, board: Scoreboard) -> str:
    rival = called(board, claim.rival)
    if claim.obstacle is Obstacle.EXPLOSIVE_RIVAL:
        return f"{claim.source} cannot be measured against {rival}."
    side = "further from the outturn" if claim.side > 0 else "closer to the outturn"
    link = "and" if 2 * claim.count > claim.n else "but"
    only = "" if link == "and" else "only "
    own, other = figures(claim.score, claim.rival_score)
    return (
        f"{_when(claim, board)}, {claim.source} was {side} than {rival} in {only}"
        f"{tally(claim, board)}, {link} its {score_name(board)} was {change(claim.size)} "
        f"({own} against {other})."
    )


def _efficiency(claim: Claim, board: Scoreboard) -> str:
    moved = (
        f"outturns moved by {claim.size:z.2f} for each point that the forecasts of {claim.source} "
        f"moved{_range(claim, '{:z.2f}'.format)}, over {counted(claim.n, 'forecast')}; 1 is ideal"
    )
    if not claim.is_significant:
        joint = " The slope's own interval excludes 1, but the verdict is a joint test's."
        return f"{_when(claim, board)}, {moved}.{joint * claim.excludes_null}"
    if not claim.excludes_null:
        return (
            f"{_when(claim, board)}, {claim.source} was inefficient by the joint test of bias and "
            f"slope, over {counted(claim.n, 'forecast')}, though its slope alone is not "
            "significantly far from 1."
        )
    habit = "may have " * (not claim.is_firm) + (
        "underreacted" if claim.side > 0 else "overreacted"
    )
    return f"{_when(claim, board)}, {claim.source} {habit}: {moved}."


def _revisions(claim: Claim, board: Scoreboard) -> str:
    habit = "took in news too slowly" if claim.side > 0 else "overreacted to news"
    return (
        f"{_when(claim, board)}, {claim.source} {habit}: each point of revision was followed by "
        f"{abs(claim.size):.2f} {'more' if claim.side > 0 else 'back'} on average, over "
        f"{counted(claim.n, 'revision')}."
    )


def _variable(claim: Claim, board: Scoreboard) -> str:
    if claim.obstacle:
        return f"The errors of {claim.source} were set against {claim.rival}."
    return (
        f"{_when(claim, board)}, the errors of {claim.source} moved by {figure(claim.size)} for "
        f"each unit of {claim.rival}{_range(claim)}, over {counted(claim.n, 'forecast')}."
    )


def _coverage(claim: Claim, board: Scoreboard) -> str:
    """By horizon, over all rounds. Of many: the first, the quoted and the last."""
    by_lead = defaultdict(list)
    for one in board.claims.on(Question.COVERAGE, claim.source):
        by_lead[one.lead].append(one)
    counts = {lead: sum(c.n for c in cells) for lead, cells in by_lead.items() if lead is not None}
    leads = sorted(lead for lead, n in counts.items() if n >= FEWEST_CITED)
    if len(leads) > _MOST_HORIZONS:
        leads = [lead for lead in leads if lead in (leads[0], claim.lead, leads[-1])]
    shares: list[str] = []
    for cells in map(by_lead.__getitem__, leads):
        held, n = round(sum(one.size * one.n for one in cells)), sum(one.n for one in cells)
        when = ahead(board, cells[0], rounds=False)
        when = when.replace(BEYOND, "beyond") if shares else when
        shares.append(f"{held / n:.0%} {when} ({held:,} of {n:,})")
    text = f"The share of outturns inside the 90% bands of {claim.source} was {joined(shares)}."
    were = "were" if claim.is_firm else "may have been"
    fault = f" The bands {were} {_FOUND[Question.COVERAGE][claim.side < 0]} {ahead(board, claim)}."
    return text + fault * claim.is_significant


def _nested(claim: Claim, board: Scoreboard) -> str:
    sample = f"{counted(claim.n, 'forecast')} {ahead(board, claim)}"
    small = called(board, claim.rival)
    if claim.is_significant:
        return (
            f"By the Clark-West test, on {sample}, what {claim.source} adds to {small} has "
            "predictive content. That need not make its errors smaller."
        )
    return (
        f"The Clark-West test, on {sample}, does not show that {claim.source} improves on {small}, "
        "which it nests."
    )


def _added_value(claim: Claim, board: Scoreboard) -> str:
    return (
        f"{_when(claim, board)}, {claim.source} added information to {claim.rival}: over "
        f"{counted(claim.n, 'forecast')}, the best blend of the two gives it a weight of "
        f"{claim.size:.2f}."
    )


def _density(claim: Claim, board: Scoreboard) -> str:
    rival = called(board, claim.rival)
    if claim.obstacle is Obstacle.EXPLOSIVE_RIVAL:
        return f"The distributions of {claim.source} cannot be measured against those of {rival}."
    own, other = figures(claim.score, claim.rival_score)
    return (
        f"{_when(claim, board)}, the distributions of {claim.source} had a CRPS of {own}, against "
        f"{other} for {rival}, over {counted(claim.n, 'forecast')}."
    )


def _fluctuation(claim: Claim, board: Scoreboard) -> str:
    return (
        f"{_when(claim, board)}, {claim.source} was {'less' if claim.side > 0 else 'more'} "
        f"accurate than {called(board, claim.rival)} during part of a record of "
        f"{counted(claim.n, 'forecast')}."
    )


_FIGURES = {
    Question.BIAS: _bias,
    Question.ACCURACY: _accuracy,
    Question.EFFICIENCY: _efficiency,
    Question.REVISIONS: _revisions,
    Question.VARIABLE: _variable,
    Question.COVERAGE: _coverage,
    Question.NESTED: _nested,
    Question.ADDED_VALUE: _added_value,
    Question.FLUCTUATION: _fluctuation,
    Question.DENSITY: _density,
}

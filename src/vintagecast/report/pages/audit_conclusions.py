"""The audit in words: its conclusions, its advice at each horizon, and its notes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from vintagecast.evaluation.claims import Claim, Evidence, Obstacle, Question
from vintagecast.evaluation.conclusions import Conclusion, about, concluded, is_striking
from vintagecast.evaluation.contests import (
    LASSO,
    REPAIRED,
    pooled_coverage,
    pooled_mse_ratio,
)
from vintagecast.evaluation.influence import outliers_among
from vintagecast.evaluation.pairing import LeftOut
from vintagecast.evaluation.predictor_weights import Weighting
from vintagecast.evaluation.samples import ALL, FULL
from vintagecast.evaluation.scoreboard import Scoreboard
from vintagecast.evaluation.trust import (
    NAIVE,
    SUSPECT_SLOPE,
    Slope,
    Trust,
    beats,
    claims_by_cell,
    naive_claims,
)
from vintagecast.io.publishers.income_groups import FIRST_YEAR
from vintagecast.models.pooled.record import FEWEST_PERIODS, FEWEST_ROWS
from vintagecast.report.assumptions import timing_notes
from vintagecast.report.notes import pairing_notes
from vintagecast.report.pages.audit_weights import fault_notes
from vintagecast.report.rankings import outliers
from vintagecast.report.verdicts import (
    FEWEST_CITED,
    calm_sample,
    change,
    frailty,
    stated,
    tally,
    verdict,
)
from vintagecast.report.wording import (
    ahead,
    at,
    called,
    counted,
    defined,
    figure,
    figures,
    joined,
    round_name,
    score_name,
    series_name,
)
from vintagecast.results.audit import AuditResult
from vintagecast.stats.long_run_variance import FEWEST_TESTED
from vintagecast.stats.significance import LEVEL

#: With fewer periods, a bias of half a standard deviation is missed as often as it is found.
_SHORT = 24
#: A repair that removes less than this share of a bias removes little, and one that leaves less
#: removes it.
_LITTLE = 0.25
#: A change in the MSE, and a gap between shares of outturns, that are worth no words.
_SLIGHT, _UNEVEN = 0.005, 0.1
_TRUST = {
    Trust.UNTESTED: "The record cannot show how far to trust it.",
    Trust.TRUST: "Trust it.",
    Trust.DISCOUNT: "Trust it, at a discount.",
    Trust.CARE: "Use it with care.",
    Trust.DISTRUST: "Do not take it at face value.",
}
_SLOPE = {
    Slope.OVERFITTED: "Believe about {:.0%} of its distance from the usual forecast.",
    Slope.UNINFORMATIVE: "Higher forecasts have not meant higher outturns.",
    Slope.TIMID: "It has been timid: outturns moved {:.1f} times as far.",
    Slope.SUSPECT: "Its slope hints at overfitting, but may be chance.",
}
_WEIGHTING = {
    Weighting.OVER: "too much weight to",
    Weighting.UNDER: "too little weight to",
    Weighting.WRONG_SIGN: "the wrong sign to",
}


def conclusions(result: AuditResult) -> list[str]:
    """They describe the first round of a period, over all entities."""
    source, rounds, board = result.forecaster, result.trust["round"].unique(), result.board

    def first_round(table: pd.DataFrame) -> pd.DataFrame:
        table = table[table["round"] == rounds[0]].assign(round="")
        return table[table["sample"] == FULL] if "sample" in table else table

    caveats = _caveats(result.record.table[result.record.table["source"] == source], board)
    if (longest := result.trust["n"].max()) < FEWEST_TESTED:
        return [
            *caveats,
            f"The record of {source} is too short to audit: no horizon has more than "
            f"{counted(longest, 'outturn')}, and the tests need {FEWEST_TESTED}. Nothing here "
            "shows whether its forecasts are good or bad.",
            *_other_series(result),
        ]
    trust, contests = first_round(result.trust), first_round(result.contests)
    faults = about(board, Question.BIAS, source)
    contested = [_in_round(board, source, rival, rounds[0]) for rival in NAIVE]
    sentences = [
        *caveats,
        *(stated(one, board) for one in faults if one.is_large_fault),
        *_shortness(result),
        *_overfitting(source, trust, board),
        *_against_naive(source, _overall(trust), contested, board),
        *(stated(one, board) for one in faults if not one.is_large_fault),
        *_repair(source, contests, board, rounds[0]),
        *_newest_repair(result, faults),
        *_against_lasso(source, board, rounds[0]),
        *_others(source, _overall(result.tests), board),
    ]
    if result.weights is not None:
        sentences += _weights(source, _overall(first_round(result.weights)))
        sentences += _survival(_overall(first_round(result.survival)), board)
    if len(rounds) > 1:
        sentences.append(
            f"Findings that name no round are for {round_name(rounds[0])}; the tables have all."
        )
    return defined([*sentences, *_other_series(result)])


def with_advice(trust: pd.DataFrame, source: str, board: Scoreboard) -> pd.DataFrame:
    """The trust table, with its findings in words before them."""
    worded, claims = trust.copy(), claims_by_cell(source, board)
    advice = [
        " ".join(_advice(row, claims[row.group, row.round, row.horizon], board))
        for row in trust.itertuples()
    ]
    worded.insert(trust.columns.get_loc("finding"), "advice", advice)
    return worded


def judged_contests(result: AuditResult) -> pd.DataFrame:
    """The contests with the p-value and verdict that the advice uses, in place of one test's."""
    key, board = ["rival", "group", "sample", "round", "horizon"], result.board
    judged = [
        (one.rival, one.group, one.sample, one.round, one.lead, one.p_value, verdict(one, board))
        for one in board.claims.all
        if (one.question, one.source) == (Question.ACCURACY, result.forecaster)
        and one.lead is not None
    ]
    contests = result.contests.drop(columns="p_value")
    if not judged:
        return contests.assign(p_value=float("nan"), verdict="")
    return contests.merge(pd.DataFrame(judged, columns=[*key, "p_value", "verdict"]), "left", key)


def slope_verdicts(tests: pd.DataFrame, name: str) -> pd.DataFrame:
    """The Copas tests that the advice uses: the robust ones, marked where the evidence is weak."""
    robust = tests[tests["test"] == f"{name}_robust"]
    rows = robust if len(robust) else tests[tests["test"] == name]
    weak = (rows["p_value"] < LEVEL) & (rows["p_adjusted"] >= LEVEL)
    return rows.assign(verdict=rows["verdict"].mask(weak, "weak evidence: " + rows["verdict"]))


def notes(result: AuditResult) -> Iterator[str]:
    source, study = result.forecaster, result.study
    yield from pairing_notes(result.record, result.scoring)
    rules = [f"errors above {study.slope_max_error:g}"] if study.slope_max_error else []
    rules += [f"the largest {study.slope_trim:g}% of cumulative errors"] if study.slope_trim else []
    if rules:
        yield f"The Copas slopes use unclipped values and leave out only {joined(rules)}."
    if result.outlying:
        yield (
            f"The conclusions' slopes leave out {counted(result.outlying, 'outlying forecast')}, "
            "which could decide them alone. The tests give the full sample too."
        )
    if others := sorted(set(result.record.scored["source"].unique()) - {source}):
        yield (
            f"The contests and the repair are for {source}, not {joined(others, 4)}. "
            "Choose another with --source."
        )
    if result.unrepaired:
        yield (
            f"Not repaired: {counted(result.unrepaired, 'early forecast')}. A model needs "
            f"{FEWEST_ROWS} published outturns from {FEWEST_PERIODS} periods, and shrunk "
            "and the LASSO need them at the same horizon. "
            f"Each rival is compared with {source} on the targets that both forecast."
        )
    if dominant := result.board.dominant:
        yield (
            f"A few periods dominate the errors, so every contest is repeated {dominant.sample}. "
            "--clip would limit their pull on the other figures."
        )
    if result.predictor_faults is not None:
        yield from fault_notes(result.predictor_faults, result.board)
    if result.groups_year:
        pooling = (
            "The repair uses them at every origin, which is hindsight at earlier ones."
            if study.groups_year
            else "The repair uses those of the year before each origin, and until "
            f"{FIRST_YEAR + 1} sets only the advanced economies apart. --groups-year or --groups "
            "fixes the groups of both."
        )
        yield (
            f"The tables' income groups are the IMF's of {result.groups_year}; low income means "
            f"eligible for concessional lending. {pooling}"
        )
    for timing in filter(None, (result.outturn_timing, result.predictor_timing)):
        yield from timing_notes(timing)


def _caveats(rows: pd.DataFrame, board: Scoreboard) -> Iterator[str]:
    """What a reader must know first about the forecaster's paired rows."""
    scored = rows[rows["left_out"] == ""]
    if (rows["left_out"] == LeftOut.RELEASE_TOO_OLD.value).sum() > len(scored):
        yield (
            "Most of the record is not scored: the outturns begin too late to hold the release "
            "chosen. --release latest would score it."
        )
    if board.outliers:
        yield from outliers(board)
    elif found := outliers_among(scored):
        yield (
            f"The worst {found.worst:,} of {counted(found.n, 'forecast')} make up over 90% of the "
            "squared error, and decide most of what follows. Use --clip or --max-error to audit "
            "the usual ones."
        )


def _advice(row: Any, claims: Mapping[str, Claim], board: Scoreboard) -> Iterator[str]:
    yield _TRUST[row.finding] if row.n >= FEWEST_CITED else "Too few outturns to judge."
    bias = claims[""]
    if bias.is_significant or is_striking(bias):
        proof = f"significant{frailty(bias, board)}" if bias.is_significant else bias.evidence
        yield (
            f"It was too {'low' if bias.side > 0 else 'high'} in {tally(bias, board)}, by "
            f"{figure(abs(bias.size))} {'at the median' if board.outliers else 'on average'} "
            f"({proof})."
        )
    if row.finding == Trust.UNTESTED:
        return
    if row.slope_finding in _SLOPE:
        yield _SLOPE[row.slope_finding].format(row.slope)
    if naive := [one for one in naive_claims(claims) if one.n >= FEWEST_CITED]:
        # The rival that stands most in the way of trust.
        claim = max(naive, key=lambda one: (not beats(one), not one.is_firm, one.size))
        proof = f"significant{frailty(claim, board)}" if claim.is_significant else claim.evidence
        yield (
            f"Against {called(board, claim.rival)}, its "
            f"{score_name(board)} was {change(claim.size)} over {counted(claim.n, 'forecast')} "
            f"({proof})."
        )


def _share_of_mse(ratio: float) -> str:
    """`8% lower than`, `3% higher than` or `about the same as`."""
    words = change(ratio)
    return f"{words} {'than' if words.endswith('er') else 'as'}"


def _overall(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["group"] == ALL]


def _shortness(result: AuditResult) -> Iterator[str]:
    scored, noun = result.record.scored, result.record.frequency.noun
    periods = scored.loc[scored["source"] == result.forecaster, "period"].nunique()
    if periods < _SHORT:
        yield (
            f"The record is short: it has outturns for {counted(periods, noun)}. "
            "Only a large fault can be shown, so finding none does not mean that there is none."
        )


def _other_series(result: AuditResult) -> Iterator[str]:
    if others := [name for name in result.targets if name != result.record.series]:
        yield (
            f"This audit is of {series_name(result.record)}. The record also covers "
            f"{joined(others)}: choose one with --target."
        )


def _overfitting(source: str, trust: pd.DataFrame, board: Scoreboard) -> Iterator[str]:
    tested = _overall(trust).dropna(subset="slope_p_value")
    overfit, meaning = tested[tested["overfits"]], "varies more than its knowledge justifies"
    if tested.empty:
        yield (
            f"The record of {source} is too short or too uniform to test whether it overfits, "
            f"that is, {meaning}."
        )
    elif overfit.empty:
        slopes = " to ".join(
            dict.fromkeys(f"{s:z.2f}" for s in tested["slope"].agg(["min", "max"]))
        )
        where = (
            "Outturns"
            if len(tested) == len(_overall(trust))
            else "Where it can be tested, outturns"
        )
        yield (
            f"There is no significant sign that {source} overfits, that is, {meaning}. {where} "
            f"moved by {slopes} for each point that its forecasts moved (the slope), where 1 is "
            "ideal."
        ) + " The record cannot rule overfitting out." * bool(tested["slope"].min() < SUSPECT_SLOPE)
    else:
        worst = overfit.nsmallest(1, "slope")
        yield (
            f"{source} overfits {at(board, overfit)}: it {meaning}. Outturns move only "
            f"{worst['slope'].item():z.2f} for each point of difference between forecasts "
            f"{at(board, worst)} (the slope)."
        )
        groups = trust[(trust["group"] != ALL) & (trust["horizon"] == worst["horizon"].item())]
        if len(groups := groups.dropna(subset="slope").sort_values("slope")) > 1:
            slopes = joined(f"{row.slope:z.2f} for {row.group}" for row in groups.itertuples())
            yield f"By group, that slope is {slopes}."


def _in_round(board: Scoreboard, source: str, rival: str, name: str) -> list[Conclusion]:
    claims = board.claims.on(Question.ACCURACY, source, rival)
    return concluded([one for one in claims if one.round == name or one.lead is None])


def _against_naive(
    source: str, trust: pd.DataFrame, contested: list[list[Conclusion]], board: Scoreboard
) -> Iterator[str]:
    """Where it beats every naive rival; then the figures against the first, and any loss."""
    sound = [
        one
        for found in contested
        for one in found
        if one.quoted.obstacle is not Obstacle.EXPLOSIVE_RIVAL and one.quoted.n >= FEWEST_CITED
    ]
    if not sound:
        return
    rivals = joined(dict.fromkeys(called(board, one.quoted.rival) for one in sound))
    tested = trust.dropna(subset="null_p_value")
    better, rest = tested[tested["beats_naive"]], tested[~tested["beats_naive"]]
    if len(better):
        wins = [c for one in sound for c in one.found if c.lead in set(better["horizon"])]
        doubts = {c.lead: frailty(c, board) for c in wins if not c.is_firm}
        only = f" That is not shown {at(board, rest)}." if len(rest) else ""
        for doubt in dict.fromkeys(doubts.values()):
            frail = better[better["horizon"].map(doubts) == doubt]
            only += f" The lead {at(board, frail)} is significant by itself{doubt}."
        yield f"{source} is significantly more accurate than {rivals} {at(board, better)}.{only}"
    elif len(rest):
        yield f"At no horizon is {source} shown to be more accurate than all of {rivals}."
    losses = [one for one in sound[1:] if one.found and one.quoted.side > 0]
    yield from (stated(one, board) for one in [sound[0], *losses[:1]])


def _repair(source: str, contests: pd.DataFrame, board: Scoreboard, name: str) -> Iterator[str]:
    rows = _overall(contests[contests["rival"] == REPAIRED]).dropna(subset="mse_ratio")
    if not (rows["n"] >= FEWEST_TESTED).any():
        yield "The record is too short to show whether a repair would have helped."
        return
    bands = _bands(board, name)
    if ((rows["mse_ratio"] - 1).abs() < _SLIGHT).all():
        yield (
            "At the time, the record gave grounds for little or no correction of the "
            f"{counted(rows['n'].sum(), 'forecast')} that can now be scored, so it does not show "
            f"whether the repair helps. {bands}"
        )
        return
    claims = board.claims.on(Question.ACCURACY, source, REPAIRED)
    claims = [one for one in claims if one.lead is not None and one.round == name]
    found = defaultdict(list)
    for one in (one for one in claims if one.is_significant):
        found["gain" if one.side > 0 else "loss", frailty(one, board)].append(
            replace(one, round="")
        )
    said = [
        f"The {what} is significant {at(board, cells)}{doubt}."
        for (what, doubt), cells in found.items()
    ]
    evidence = {one.evidence for one in claims} - {Evidence.UNTESTED}
    unproven = "The difference cannot be tested."
    if evidence:
        unproven = "The record rules out a material difference between the two."
    if Evidence.INCONCLUSIVE in evidence:
        unproven = "The evidence of a difference is inconclusive."
    yield (
        f"Repaired with only what was known at the time, the forecasts' MSE is "
        f"{_share_of_mse(pooled_mse_ratio(rows))} that of {source}, over "
        f"{counted(rows['n'].sum(), 'forecast')}. "
        f"{' '.join(said) or unproven} {bands}"
    )


def _bands(board: Scoreboard, name: str) -> str:
    """How often they held: in all, at the worst horizon, and without any dominant periods."""
    table = _overall(board.accuracy)
    table = table[(table["source"] == REPAIRED) & (table["round"] == name)].assign(round="")
    rows = table[table["sample"] == FULL]
    held = pooled_coverage(rows)
    text = f"The repair's 80% bands held {held:.0%} of {counted(rows['n'].sum(), 'outturn')}"
    if board.dominant and len(calm := table[table["sample"] == board.dominant.sample]):
        text += f" ({pooled_coverage(calm):.0%} {calm_sample(board)})"
    worst = rows[rows["n"] >= FEWEST_CITED].nsmallest(1, "coverage_80")
    for row in worst[worst["coverage_80"] < held - _UNEVEN].itertuples():
        text += f"; {at(board, worst)}, only {round(row.coverage_80 * row.n):,} of {row.n:,}"
    return text + "."


def _newest_repair(result: AuditResult, faults: list[Conclusion]) -> Iterator[str]:
    """For one series: a large bias that the repair leaves partly in, or its largest move."""
    rows, board = result.newest_round, result.board
    if board.is_panel or rows.empty:
        return
    moves, label = rows["value"] - rows["original"], board.pairs.frequency.label
    for bias in (one.quoted for one in faults if one.is_large_fault):
        left = rows[(rows["horizon"] == bias.lead) & (moves / bias.size < 1 - _LITTLE)]
        for row in left.itertuples():
            before, after, carried, low, high = figures(
                row.original, row.value, row.original + bias.size, row.q10, row.q90
            )
            part = "little" if (row.value - row.original) / bias.size < _LITTLE else "part"
            yield (
                f"In the newest round, the repair removes {part} "
                f"of the bias {ahead(board, bias, rounds=False)}. For {label(row.period)} it gives "
                f"{after} against the original {before}, with an 80% band of {low} to {high}. It "
                "discounts a bias for the chance that a few shocks produced it. If "
                f"the whole bias persists, the figure would be {carried}."
            )
            return
    row = rows.loc[moves.abs().idxmax()]
    if figure(row["value"]) == figure(row["original"]):
        yield "The repair leaves the newest round as it is."
        return
    before, after, low, high = figures(*row[["original", "value", "q10", "q90"]])
    yield (
        f"In the newest round, the repair's largest correction is for {label(row['period'])}: "
        f"from {before} to {after}, with an 80% band of {low} to {high}."
    )


def _against_lasso(source: str, board: Scoreboard, name: str) -> Iterator[str]:
    wins = [
        claim
        for (_, round_, lead), cell in claims_by_cell(source, board).items()
        if (claim := cell.get(LASSO)) and round_ == name and lead is not None
        if claim.is_significant and claim.side > 0
    ]
    overall, found = {one.lead for one in wins if one.group == ALL}, defaultdict(list)
    for one in wins:
        if one.group == ALL or one.lead not in overall:
            whom = "" if one.group == ALL else f" for {one.group}"
            found[whom + frailty(one, board)].append(replace(one, round=""))
    if places := [f"{at(board, claims)}{ending}" for ending, claims in found.items()]:
        yield (
            "A regression on the most useful predictors (a LASSO), which never sees the forecast, "
            f"beats {source} {'; '.join(places)}."
        )


def _others(source: str, tests: pd.DataFrame, board: Scoreboard) -> Iterator[str]:
    name = "copas_robust" if (tests["test"] == "copas_robust").any() else "copas"
    rows = tests[(tests["test"] == name) & (tests["source"] != source)]
    rows = rows.drop_duplicates(["source", "round", "horizon"], keep="last")
    rows = rows[(rows["estimate"] < 1) & (rows["p_adjusted"] < LEVEL)]
    if places := [f"{other} {at(board, own)}" for other, own in rows.groupby("source")]:
        yield f"Of the other sources, these overfit: {joined(places, 4)}. --source repairs one."


def _weights(source: str, weights: pd.DataFrame) -> Iterator[str]:
    """A predictor is named if it has stars at half of the horizons or more, and was knowable."""
    starred = weights[(weights["stars"] != "") & ~weights["hindsight"]]
    counts = starred.value_counts(["verdict", "predictor"])
    usual = counts[2 * counts >= weights["horizon"].nunique()].reset_index()
    for weighting, rows in usual.groupby("verdict"):
        names = joined((f"'{name}'" for name in rows["predictor"]), 4)
        yield f"{source} gives {_WEIGHTING[weighting]} {names}."
    if usual.empty and len(weights):
        yield f"No predictor is consistently over- or under-weighted by {source}."


def _survival(survival: pd.DataFrame, board: Scoreboard) -> Iterator[str]:
    single = survival[survival["outcome"] == "single"]
    furthest = single.nlargest(1, "horizon") if len(single) else single
    for row in furthest.itertuples():
        yield (
            f"Set among the predictors, the forecast {at(board, furthest)} is selected in "
            f"{row.selection:.0%} of draws, with a mean weight of {row.coefficient:.2f}."
        )

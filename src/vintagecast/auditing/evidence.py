"""What an audit reads, and the predictors that follow from it."""

from dataclasses import dataclass

from vintagecast.auditing import outlook
from vintagecast.auditing.panel import first_vintage
from vintagecast.auditing.predictors import Predictor, latest_values, own_past
from vintagecast.auditing.record import Record
from vintagecast.core.archive import Archive
from vintagecast.core.forecasts import Forecasts
from vintagecast.core.names import match_name
from vintagecast.core.periods import Frequency, iso
from vintagecast.evaluation.wording import joined


@dataclass(frozen=True, eq=False)
class Evidence:
    """`forecasts` are aligned to `actuals`, which hold one series.

    `projections` are the publisher's for the predictors, and `history` holds one series of
    outturns from before `actuals` begin.
    """

    forecasts: Forecasts
    actuals: Archive
    predictors: Archive
    projections: Forecasts
    history: Archive

    @property
    def target(self) -> str:
        return self.forecasts.table["series"].iloc[0]


def predictors_of(evidence: Evidence, record: Record) -> tuple[list[Predictor], list[Predictor]]:
    """The target's own past, unless the Outlook's predictors hold it, and those supplied."""
    archive, earliest = evidence.predictors, first_vintage(evidence.predictors)
    annual = record.knowledge.frequency is Frequency.ANNUAL
    replaced = outlook.outlook_series(archive) if annual else set()
    others = [
        n for n in archive.names if n not in replaced and not match_name(n, [evidence.target])
    ]
    supplied = list(latest_values(archive.select(others), record, earliest))
    if replaced:
        supplied[:0] = outlook.outlook_predictors(archive, evidence.projections, record, earliest)
    holds_past = replaced and match_name(evidence.target, [outlook.GROWTH])
    return [] if holds_past else own_past(record), supplied


def timing_facts(evidence: Evidence, record: Record) -> dict[str, str]:
    """Whether the models learned from true vintages, or in pseudo real time."""
    first_origin, last_origin = record.rows["origin"].agg(["min", "max"])

    def described(archive: Archive) -> str:
        earliest = first_vintage(archive)
        if earliest is None or earliest > last_origin:
            return "pseudo real time: later data, each value taken as known on its usual day"
        text = "true vintages"
        if earliest > first_origin:
            text += f" from {iso(earliest)}; pseudo real time before"
        if undated := sorted({one.info.name for one in archive if not one.real}):
            text += f"; pseudo real time for {joined(undated, 3)}"
        return text

    facts = {"Models learn from": described(evidence.actuals)}
    return facts | ({"Predictors": described(evidence.predictors)} if evidence.predictors else {})

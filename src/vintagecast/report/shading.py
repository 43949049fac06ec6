"""Recessions shaded behind the time charts of series known to be American."""

from dataclasses import replace

from vintagecast.core.findings import Findings
from vintagecast.core.names import is_american
from vintagecast.core.nber import recession_spans
from vintagecast.report.document import Block, Chart, Report


def with_recessions(report: Report, findings: Findings) -> Report:
    forecasts = findings.tables.get("forecasts")
    names = [] if forecasts is None or "series" not in forecasts else forecasts["series"].unique()
    if not (len(names) and all(map(is_american, names))):
        return report
    sections = [replace(one, blocks=list(map(_shaded, one.blocks))) for one in report.sections]
    method = [*report.method, "Grey bands in the charts are US recessions, as dated by the NBER."]
    return replace(report, sections=sections, method=method)


def _shaded(block: Block) -> Block:
    if isinstance(block, Chart) and not block.shaded:
        return replace(block, shaded=recession_spans())
    return block

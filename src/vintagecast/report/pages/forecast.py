"""The forecast report."""

from vintagecast.core.findings import Findings
from vintagecast.report.document import Report, Section, Table


def page(findings: Findings) -> Report:
    table = Table("Forecasts", findings.tables["forecasts"], headline=True)
    return Report("Forecast", findings.facts["Information"], [Section("Forecast", [table])])

"""The files that a download saved."""

from vintagecast.core.findings import Findings
from vintagecast.report.document import Report, Section, Table


def page(findings: Findings) -> Report:
    files = Table("Files", findings.tables["files"], headline=True)
    return Report("Downloads", "", [Section("Files", [files])])

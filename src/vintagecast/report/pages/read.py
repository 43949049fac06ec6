"""What a set of files holds."""

import pandas as pd

from vintagecast.core.findings import Findings
from vintagecast.report.document import Report, Section, Table

_TITLES = {"series": "Series", "sources": "Forecasts", "gaps": "Gaps", "groups": "Groups"}
#: A column is shown only if some row has another value than this.
_USUAL = {
    "entities": 1,
    "label": "",
    "entity": "",
    "series": "",
    "first_vintage": "",
    "last_vintage": "",
}


def page(findings: Findings) -> Report:
    sections = [
        Section(title, [_table(title, findings.tables[name], name in ("series", "sources"))])
        for name, title in _TITLES.items()
        if name in findings.tables
    ]
    return Report("What the files hold", "", sections)


def _table(title: str, frame: pd.DataFrame, headline: bool) -> Table:
    idle = [
        name for name, usual in _USUAL.items() if name in frame and (frame[name] == usual).all()
    ]
    return Table(title, frame.drop(columns=idle), headline=headline)

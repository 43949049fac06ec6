"""A report's charts as Plotly figures."""

from collections.abc import Iterator, Mapping
from typing import Any

from vintagecast.errors import unknown
from vintagecast.report.document import Chart, Report, is_empty
from vintagecast.report.labels import text_of
from vintagecast.report.selectors import opening_choice, shows
from vintagecast.report.traces import Colours, chart_spec, inert


class Figures(Mapping[str, Any]):
    """`figures["name"]` shows the opening choice; `figures.select("name", horizon=2)` another."""

    def __init__(self, report: Report) -> None:
        blocks = (block for section in report.sections for block in section.blocks)
        self._charts = {b.name: b for b in blocks if isinstance(b, Chart) and not is_empty(b)}

    def __getitem__(self, name: str) -> Any:
        if name not in self._charts:
            raise KeyError(str(unknown("figure", name, self._charts)))
        return self.select(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._charts)

    def __len__(self) -> int:
        return len(self._charts)

    def __repr__(self) -> str:
        return f"Figures({', '.join(self._charts)})"

    def select(self, name: str, /, **chosen: object) -> Any:
        import plotly.graph_objects as go

        if name not in self._charts:
            raise unknown("figure", name, self._charts)
        chart = self._charts[name]
        spec = chart_spec(chart, Colours(), whole=True)
        choices = [choice for choice, _ in spec["traces"]]
        wanted = {column: text_of(value) for column, value in chosen.items()}
        for column, value in wanted.items():
            if column not in chart.select:
                raise unknown("selector", column, chart.select)
            if value not in (values := [c[column] for c in choices if column in c]):
                raise unknown(column, value, values)
        wanted = opening_choice([wanted, *choices])
        traces = [trace for choice, trace in spec["traces"] if shows(choice, wanted)]
        figure = go.Figure(traces, spec["layout"])
        return figure.update_layout(title=inert(chart.title), margin_t=90, template="none")

"""A header over a body, and the part that each column plays."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from vintagecast.core.escaping import unescaped
from vintagecast.sources.cells import Cells, matches
from vintagecast.sources.dates import is_period
from vintagecast.sources.found import Want
from vintagecast.sources.numbers import is_missing, is_number
from vintagecast.sources.spellings import part_of_year
from vintagecast.sources.tables.roles import DOUBTFUL, TIME_ROLES, VALUE_ROLES, role_of

_SAMPLE = 200
_NUMERIC_DATE = r"(?:1[89]|20)\d\d(?:\d\d){0,2}"
_TEXT_ROLES = ("series", "source", "frequency", "unit", "label", "round")
_UNNAMED = re.compile(r"unnamed: ?\d+|index|level_\d|\.\.\.\d+|", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Table:
    header: Cells
    body: Cells
    names: list[str]

    @classmethod
    def of(cls, header: Cells, body: Cells) -> "Table":
        names = (" ".join(unescaped(name).split()) for name in header.texts())
        return cls(header, body, ["" if _UNNAMED.fullmatch(name) else name for name in names])

    @property
    def place(self) -> str:
        return self.body.sheet.place

    @cached_property
    def roles(self) -> dict[str, int]:
        """The column that plays each role."""
        roles: dict[str, int] = {}
        for column in sorted(self._claims, key=lambda column: self._claims[column][1]):
            roles.setdefault(self._claims[column][0], column)
        if not roles.keys() & {"period", "year"}:
            whole = [
                roles.pop(r) for r in ("quarter", "month") if r in roles and self._dated(roles[r])
            ]
            others = (c for c in range(min(4, len(self.names))) if c not in self._claims)
            if not roles.keys() & set(TIME_ROLES):
                whole += [c for c in others if not self._period_headed[c] and self._dated(c)]
            if whole:
                roles["period"] = whole[0]
        if "period" in roles and not roles.keys() & {"quarter", "month"}:
            roles |= self._part_beside(roles["period"] + 1)
        return roles

    @cached_property
    def others(self) -> list[int]:
        """The columns without a role, less any that only numbers the rows."""
        keys = [c for c, (role, _) in self._claims.items() if role not in VALUE_ROLES]
        taken = {*keys, *self.roles.values()}
        return [c for c in range(len(self.names)) if c not in taken and not self._counts_rows(c)]

    @cached_property
    def dated_columns(self) -> list[int]:
        """The columns headed by a period or a date, if they are most of those with numbers."""
        dated = [column for column in self.others if self._period_headed[column]]
        if not dated or "value" in self.roles:
            return []
        rest = [c for c in self.others if not self._period_headed[c] and self.is_numeric(c)]
        return dated if len(dated) > len(rest) else []

    @property
    def spare_date(self) -> list[int]:
        """A second column of dates, such as `date` beside `target_date`."""
        claimed = [column for column, (role, _) in self._claims.items() if role == "period"]
        return [column for column in claimed if column != self.roles["period"]][:1]

    def __contains__(self, role: str) -> bool:
        return role in self.roles

    def __getitem__(self, role: str) -> Cells:
        return self.body[:, self.roles[role]]

    def first_of(self, *roles: str) -> str | None:
        return next((role for role in roles if role in self), None)

    @property
    def is_own(self) -> bool:
        """Whether vintagecast wrote it, so that every cell means exactly what it says."""
        return "withdrawn" in self or {"origin", "horizon", "steps"} <= set(self.names)

    def holds_groups(self, want: Want) -> bool:
        undated = self.first_of(*TIME_ROLES) is None and not self.dated_columns
        return "entity" in self and "group" in self and (undated or want == "groups")

    def is_numeric(self, column: int) -> bool:
        """Whether a column is meant to hold numbers, though some cells may be faulty."""
        sample = self._sample(column)
        return bool(4 * is_number(sample).sum() >= len(sample))

    @cached_property
    def _period_headed(self) -> list[bool]:
        codes = matches(self.header.strings, r"(?:1[0-7]|2[2-9])\d\d")
        return (is_period(self.header) & ~codes).tolist()

    @cached_property
    def _claims(self) -> dict[int, tuple[str, int]]:
        """The columns named for a role that their content bears out."""
        named = {column: role_of(name) for column, name in enumerate(self.names)}
        if any(role == "year" for role, _ in named.values()):
            # Beside a year, a `period` may be a quarter or a month of it.
            for column, unit in product(named, ("quarter", "month")):
                if named[column][0] == "period" and self._holds_parts(column, unit):
                    named[column] = (unit, 0)
        return {c: claim for c, claim in named.items() if claim[0] and self._fits(c, claim[0])}

    def _fits(self, column: int, role: str) -> bool:
        """A series may well be called `q`, `target` or `indicator`."""
        if role in ("quarter", "month"):
            return self._dated(column) or self._holds_parts(column, role)
        if role in TIME_ROLES:
            certain = self.names[column].casefold() in ("period", "origin", "vintage")
            return self._dated(column) or (certain and not any(self._period_headed))
        if role in (*_TEXT_ROLES, "entity", "group", "day", "horizon", "steps", "code"):
            sample = self._sample(column)
            decimals = matches(sample.strings, r"[-+−]?\d*[.,]\d*[1-9]\d*(?:e.\d+)?")
            return not 2 * decimals.sum() > len(sample) and self._in_context(column, role)
        return True

    def _in_context(self, column: int, role: str) -> bool:
        """Whole numbers are labels, or counts of periods, only beside the columns they qualify."""
        roles = [role_of(name)[0] for name in self.names]
        if role == "day":
            return "year" in roles and "month" in roles
        if not self.is_numeric(column):
            return True
        if role in ("horizon", "steps", "code"):
            return not {"value", "probability", "origin", "vintage"}.isdisjoint(roles)
        times = [c for c, other in enumerate(roles) if other in TIME_ROLES or other == "day"]
        if not times or "withdrawn" in roles or {"origin", "value"} <= set(roles):
            return True
        return bool(
            pd.DataFrame({c: self.body[:, c].distinct()[0] for c in times}).duplicated().any()
        )

    def _part_beside(self, column: int) -> dict[str, int]:
        """An unnamed column of `Q1` or `Jan`, next to the years."""
        if column == len(self.names) or self.names[column] or self.is_numeric(column):
            return {}
        return {unit: column for unit in ("quarter", "month") if self._holds_parts(column, unit)}

    def _holds_parts(self, column: int, unit: str) -> bool:
        parts = [part_of_year(text, unit) for text in self._sample(column).texts()]
        return 2 * sum(map(bool, parts)) > len(parts)

    def _dated(self, column: int) -> bool:
        sample = self._sample(column)
        dated = is_period(sample)
        if self.names[column].casefold() in DOUBTFUL:
            dated &= ~is_number(sample) | matches(sample.strings, _NUMERIC_DATE)
        return bool(2 * dated.sum() > len(sample))

    def _sample(self, column: int) -> Cells:
        """Some of a column's cells that hold anything, from top to bottom."""
        cells = self.body[:: max(1, len(self.body) // _SAMPLE), column]
        held = ~is_missing(cells)
        if held.sum() < 10 and len(cells) < len(self.body):
            cells = self.body[:, column]
            held = ~is_missing(cells)
        return cells[held][: _SAMPLE * 2]

    def _counts_rows(self, column: int) -> bool:
        if self.names[column].casefold() not in ("", "#", "no", "no.", "row", "id", "obs"):
            return False
        cells = self.body[:_SAMPLE, column]
        counts = matches(cells.strings, r"\d{1,9}").all() and len(cells.distinct()[1]) == len(cells)
        return bool(counts and column == 0) or bool(np.all(is_missing(self.body[:, column])))

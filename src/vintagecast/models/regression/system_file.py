"""A file of equations, read and then estimated. docs/simulate.md describes the file."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vintagecast.data.calendar import Calendar
from vintagecast.data.names import find_name, match_name
from vintagecast.data.snapshot import Series
from vintagecast.data.text import decoded
from vintagecast.errors import FitError, InputError, listing
from vintagecast.models.regression.estimation import (
    Equation,
    at_frequency,
    take_sample,
    without_empty_terms,
)
from vintagecast.models.regression.expressions import Grid, Together
from vintagecast.models.regression.formula import Formula, Term
from vintagecast.models.regression.notation import (
    Vocabulary,
    instrumented,
    read_equation,
    read_instruments,
    read_left_side,
    sides,
)
from vintagecast.models.regression.system import Residuals, System

MOST_BYTES = 2 * 2**20
MOST_EQUATIONS = 3_000
MOST_OPERATIONS = 500_000
MOST_COEFFICIENTS = 3_000
_FEWEST_RESIDUALS = 4
_BEFORE_COMMENT = re.compile(r"""(?:`[^`]*`|"[^"]*"|'[^']*'|[^#])*""")
_QUOTED = re.compile(r"""`[^`]*`|"[^"]*"|'[^']*'""")
_RELATION = re.compile(r"~|(?<![<>=!])=(?!=)")
_DIRECTIVE = re.compile(r"(instruments?|shocks?)(?:\s+for\s+([^:]+?))?\s*:(.*)", re.IGNORECASE)


class Line(NamedTuple):
    """A statement, with its continuation lines. `kind` is `instruments`, `shocks` or empty."""

    number: int
    text: str
    kind: str = ""
    #: The series whose equations a line of instruments is for.
    subjects: str = ""


@dataclass(frozen=True)
class SystemFile:
    """`name` is the file's own, without its folder."""

    name: str
    lines: tuple[Line, ...]

    @classmethod
    def at(cls, path: Path) -> "SystemFile":
        if not (path := path.expanduser()).is_file():
            raise InputError(f"{str(path)[:300]}: there is no such file. Check the path.")
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path.name}: a file of equations may hold 2 MB at most.")
        if (text := decoded(path.read_bytes())) is None or "\0" in text:
            raise InputError(f"{path.name}: this is not plain text. Save the equations as UTF-8.")
        file = cls(path.name, tuple(_lines(text)))
        if not 0 < (count := len(file.equations)) <= MOST_EQUATIONS:
            raise InputError(
                f"{path.name} holds {count:,} equations, and must hold 1 to {MOST_EQUATIONS:,}. "
                "Write one a line, like cons ~ income + lag(cons)."
            )
        return file

    @property
    def equations(self) -> list[Line]:
        return [line for line in self.lines if not line.kind]

    @cached_property
    def defined(self) -> list[str]:
        """The endogenous series, as the file spells them."""
        names = []
        for line in self.equations:
            with self.on(line):
                left = read_left_side(line.text, sides(line.text)[0], Vocabulary())
                names.append(next(iter(left.node.lags)))
        return names

    def check(self) -> None:
        """Refuse what is wrong whatever the data."""
        _read(self, None, 12, 0)

    def read(self, data: Mapping[str, Series]) -> "Equations":
        """At the lowest frequency of the endogenous series. The trend is 1 where they begin."""
        names = list(data)
        matched = {name: match_name(name, names) for name in self.defined}
        if not (held := [data[name] for name in matched.values() if name]):
            raise InputError(
                f"The data hold none of the series that {self.name} explains ({listing(matched)}), "
                f"but {listing(names)}. Give the history of at least one."
            )
        frequency = max((one.frequency for one in held), key=lambda calendar: calendar.months)
        if not frequency.months:
            raise InputError(
                f"The series that {self.name} explains are {frequency}. They must be annual, "
                "half-yearly, quarterly or monthly; weekly and daily series can be exogenous."
            )
        first = min(at_frequency(one, frequency).start for one in held)
        absent = {name.casefold(): name for name, found in matched.items() if not found}
        read = _read(self, (*names, *absent.values()), frequency.per_year, first)
        return Equations(*read, frequency)

    @contextmanager
    def on(self, line: Line) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.name}, line {line.number}: {error}") from None


def _lines(text: str) -> Iterator[Line]:
    """A line goes on after an operator, inside brackets, and where the next starts with one."""
    statements: list[tuple[int, list[str]]] = []
    depth, is_open = 0, False
    for number, typed in enumerate(text.splitlines(), 1):
        found = _BEFORE_COMMENT.match(typed)
        if not found or not (line := found[0].strip().rstrip(";").strip()):
            continue
        bare = _QUOTED.sub("x", line)
        follows = statements and bare[0] in "+-−*/" and not _RELATION.search(bare)
        starts = _DIRECTIVE.match(line) or (_RELATION.search(bare) and bare[0] not in "~=")
        if not statements or starts or not (follows or is_open or bare[0] in "~="):
            statements.append((number, []))
            depth = 0
        statements[-1][1].append(line)
        depth += bare.count("(") - bare.count(")")
        is_open = depth > 0 or bare[-1] in "+-−*/^,~=:<>&|"
    for number, parts in statements:
        if found := _DIRECTIVE.match(joined := " ".join(parts)):
            kind = found[1].casefold().removesuffix("s") + "s"
            yield Line(number, found[3].strip(), kind, found[2] or "")
        else:
            yield Line(number, joined)


@lru_cache(maxsize=8)
def _read(
    file: SystemFile, names: tuple[str, ...] | None, per_year: int, first: int
) -> tuple[tuple[Formula, ...], tuple[str, ...]]:
    """The formulas, and the series whose given equations have shocks."""
    words, formulas, numbers = Vocabulary.of(names, per_year, first), {}, dict[str, int]()
    operations = coefficients = 0
    for line in file.equations:
        with file.on(line):
            formula = read_equation(line.text, words)
            if (earlier := numbers.setdefault(formula.target, line.number)) != line.number:
                raise InputError(
                    f"{formula.target} is defined twice, here and on line {earlier}. Each equation "
                    "explains the first series on its left: remove one, or put another first."
                )
            operations, coefficients = operations + formula.size, coefficients + len(formula.labels)
            if operations > MOST_OPERATIONS or coefficients > MOST_COEFFICIENTS:
                raise InputError(
                    f"the system passes the limit of {MOST_OPERATIONS:,} operations or "
                    f"{MOST_COEFFICIENTS:,} estimated coefficients."
                )
            formulas[formula.target] = formula
    estimated = [name for name, one in formulas.items() if not one.is_given]
    shocked: list[str] = []
    lists: dict[str, tuple[Line, tuple[Term, ...]]] = {}
    for line in (one for one in file.lines if one.kind):
        with file.on(line):
            if line.kind == "shocks":
                shocked += _named(line.text, list(formulas), "endogenous series")
                continue
            for name in _named(line.subjects, estimated, "estimated series") or [""]:
                if name in lists:
                    raise InputError(f"line {lists[name][0].number} gives these instruments too.")
                lists[name] = line, read_instruments(line.text, words)
    for name in estimated:
        if given := lists.get(name, lists.get("")):
            with file.on(given[0]):
                formulas[name] = instrumented(formulas[name], given[1])
    shocked = [name for name, one in formulas.items() if one.is_given and name in shocked]
    return tuple(formulas.values()), tuple(shocked)


def _named(text: str, known: Sequence[str], kind: str) -> list[str]:
    typed = re.findall(rf"{_QUOTED.pattern}|[^\s,+]+", text)
    return [find_name(name.strip("`'\""), known, kind) for name in typed]


@dataclass(frozen=True, eq=False)
class Equations:
    """A file's formulas, in the data's names. `shocked` names given equations that have shocks."""

    formulas: tuple[Formula, ...]
    shocked: tuple[str, ...]
    frequency: Calendar

    @cached_property
    def endogenous(self) -> list[str]:
        return [one.target for one in self.formulas]

    @cached_property
    def names(self) -> list[str]:
        """Every series that is read, instruments included."""
        return list(Together.of(one.estimated_on for one in self.formulas).lags)

    def variables(self, data: Mapping[str, Series]) -> dict[str, Series]:
        """At the system's frequency. An identity supplies the past of a series that data lack."""
        found = {n: at_frequency(data[n], self.frequency) for n in self.names if n in data}
        absent = {one.target: one for one in self.formulas if one.target not in data}
        if unknown := [n for n in self.names if n not in found and n not in absent]:
            raise FitError(f"no value of {listing(unknown)} had been published")
        if unknown := [name for name, one in absent.items() if not one.is_given]:
            raise FitError(f"the data hold no {listing(unknown)}, so there is nothing to estimate")
        first, last = min(s.start for s in found.values()), max(s.end for s in found.values())
        found |= {name: Series(name, self.frequency, first, np.empty(0)) for name in absent}
        for formula in _in_order(absent):
            grid = Grid.of(
                {n: found[n] for n in formula.lags}, self.frequency, first - formula.reach, last
            )
            values = formula.solved(formula.terms[0].node).over(grid, formula.reach, grid.width)
            if len(held := np.flatnonzero(np.isfinite(values))):
                values = np.where(np.isfinite(values), values, np.nan)[held[0] : held[-1] + 1]
                found[formula.target] = Series(
                    formula.target, self.frequency, first + int(held[0]), values
                )
        return found

    def edge(self, data: Mapping[str, Series]) -> int:
        """The last period that every endogenous series has reached."""
        return min(data[name].end for name in self.endogenous if len(data[name].values))

    def estimate(
        self, data: Mapping[str, Series], first: int, last: int, in_real_time: bool = False
    ) -> System:
        """Each equation on the periods from `first` to `last` that its series reach.

        `in_real_time`, a term that is still zero, like a later dummy, is left out.
        """
        estimated, shocked = {}, {}
        for formula in self.formulas:
            try:
                if not formula.is_given:
                    sample = take_sample(formula, data, first, last)
                    sample = without_empty_terms(sample) if in_real_time else sample
                    estimated[formula.target] = Equation.estimate(sample)
                elif formula.target in self.shocked:
                    shocked[formula.target] = _residuals(formula, data, first, last)
            except FitError as error:
                raise FitError(f"the equation for {formula.target}: {error}") from None
        formulas = (estimated[f.target].formula if not f.is_given else f for f in self.formulas)
        return System(tuple(formulas), estimated, shocked)


def _in_order(absent: Mapping[str, Formula]) -> Iterator[Formula]:
    """Each after those that it reads. The ones that read each other have no past."""
    order = TopologicalSorter({n: absent.keys() & one.regressors for n, one in absent.items()})
    with suppress(CycleError):
        order.prepare()
    while ready := order.get_ready():
        yield from (absent[name] for name in ready)
        order.done(*ready)


def _residuals(formula: Formula, data: Mapping[str, Series], first: int, last: int) -> Residuals:
    """Of an equation with given coefficients, about their mean."""
    target, own = data[formula.target], {name: data[name] for name in formula.lags}
    first, last = max(first, target.start), min(last, target.end)
    grid = Grid.of(own, target.frequency, first - formula.reach, max(last, first - 1))
    (errors,) = System((formula,), {}).residuals(grid, formula.reach)
    if (count := int((held := ~np.isnan(errors)).sum())) < _FEWEST_RESIDUALS:
        raise FitError(f"its shocks need {_FEWEST_RESIDUALS} past errors, but it has {count}")
    periods = grid.periods[formula.reach :][held]
    return Residuals(periods, errors[held] - errors[held].mean(), count - 1)

"""Which source is compared with which."""

from dataclasses import dataclass
from functools import cached_property

from vintagecast.data.names import find_name, match_name
from vintagecast.errors import InputError
from vintagecast.evaluation.pairing import Pairs
from vintagecast.evaluation.settings import Scoring

#: The benchmark unless the user names one: the first of these present.
_USUAL_BENCHMARKS = ("consensus", "spf", "weo", "tealbook", "benchmark", "dynamic", "ar")
#: More supplied sources than this are each compared with the benchmark alone.
FEW_SOURCES = 8


@dataclass(frozen=True)
class Roles:
    """`supplied` sources share one sample. Each `added` one is compared on its own overlap."""

    supplied: list[str]
    added: list[str]
    conditional: list[str]
    benchmark: str | None
    nested: list[tuple[str, str]]
    rivals: list[str]
    of_events: bool

    @property
    def sources(self) -> list[str]:
        return [*self.supplied, *self.added]

    @property
    def ranked(self) -> list[str]:
        """The ex ante sources; or, if the user supplied none, the conditional ones."""
        ex_ante = [name for name in self.sources if name not in self.conditional]
        return ex_ante if set(ex_ante) & set(self.supplied) else self.supplied

    @cached_property
    def comparisons(self) -> list[tuple[str, str]]:
        """(source, benchmark) pairs. Of a nested pair the small model is the benchmark."""
        benchmark = self.benchmark
        wanted = [(big, small) for small, big in self.nested]
        if benchmark:
            wanted += [(source, benchmark) for source in self.sources if source != benchmark]
        if len(self.supplied) <= FEW_SOURCES:
            wanted += [(source, other) for source in self.supplied for other in self.added]
            wanted += [(a, b) for a in self.supplied for b in self.rivals if a != b]
        first_seen: dict[frozenset[str], tuple[str, str]] = {}
        for one in wanted:
            first_seen.setdefault(frozenset(one), one)
        return list(first_seen.values())


def roles_of(pairs: Pairs, scoring: Scoring) -> Roles:
    conditional = pairs.table.groupby("source")["conditional"].any()
    sources = list(conditional.index)
    scored = set(pairs.scored_in("source")["source"].unique()) or set(sources)
    supplied = [name for name in sources if name in scored and name not in scoring.added]
    added = [name for name in sources if name in scored and name in scoring.added]
    nested = [
        (find_name(small, sources, "--nested source"), find_name(big, sources, "--nested source"))
        for small, big in scoring.nested
    ]
    if same := [small for small, big in nested if small == big]:
        raise InputError(f"--nested {same[0]}:{same[0]} names one source twice. Give SMALL:BIG.")
    rivals = [name for name in scoring.rivals if name in supplied]
    if scoring.benchmark is not None:
        benchmark: str | None = find_name(scoring.benchmark, sources, "--benchmark source")
    else:
        ex_ante = [name for name in supplied if not conditional[name]] or supplied
        named = [name for name in rivals if name in ex_ante]
        benchmark = _usual_benchmark(named, [], []) or next(iter(named), None)
        benchmark = benchmark or _usual_benchmark(ex_ante, added, nested)
    assumed = list(conditional.index[conditional])
    return Roles(supplied, added, assumed, benchmark, nested, rivals, pairs.is_event)


def _usual_benchmark(
    supplied: list[str], added: list[str], nested: list[tuple[str, str]]
) -> str | None:
    """One of a few rivals; an added source for a lone forecaster, or a crowd with no consensus."""

    def usual(names: list[str]) -> list[str | None]:
        return [match_name(name, names) for name in _USUAL_BENCHMARKS]

    rivals = supplied if len(supplied) > 1 else []
    smallest = [small for small, _ in nested if small in rivals]
    few = rivals if len(rivals) <= FEW_SOURCES else []
    preferred = [*usual(rivals), *smallest, *few, *usual(added), *added, *rivals]
    return next(filter(None, preferred), None)

"""The tests that `evaluate` runs beyond the scoreboard's."""

from collections.abc import Iterator

import numpy as np

from vintagecast import stats
from vintagecast.evaluation.cells import Cell, Record, Rows, Test
from vintagecast.evaluation.foreknowledge import VARIABLE
from vintagecast.evaluation.roles import FEW_SOURCES, Roles
from vintagecast.evaluation.settings import Scoring
from vintagecast.evaluation.verdicts import overlapping, timing
from vintagecast.stats.confidence_set import MOST_FORECASTS


def efficiency(cell: Cell, roles: Roles, scoring: Scoring) -> Iterator[Test]:
    for source, rows in _supplied(cell, roles):
        result = stats.efficiency(rows["actual"], rows["value"], **timing(scoring, rows))
        yield Test("efficiency", source, "", rows, result)


def direction(cell: Cell, roles: Roles, scoring: Scoring) -> Iterator[Test]:
    for source, rows in _supplied(cell, roles):
        changes = rows["actual"] - rows["previous"], rows["value"] - rows["previous"]
        result = stats.pesaran_timmermann(*changes, **timing(scoring, rows))
        yield Test("pesaran_timmermann", source, "", rows, result)


def revisions(cell: Cell, roles: Roles, scoring: Scoring) -> Iterator[Test]:
    """Nordhaus: an efficient forecaster's revisions are news, so one cannot predict the next."""
    for source, rows in _supplied(cell, roles):
        if not np.isnan(earlier := rows["earlier_revision"]).all():
            when: Record = timing(scoring, rows) | {"steps": 1}
            names = "revisions", "the revision before"
            result = stats.predictability(rows["revision"], earlier, names=names, **when)
            yield Test("nordhaus", source, "", rows, result)


def variables(cell: Cell, roles: Roles, scoring: Scoring) -> Iterator[Test]:
    """Blanchard-Leigh: errors against each chosen variable, named in the `benchmark` column."""
    for column in (name for name in cell.columns if name.startswith(VARIABLE)):
        name = column.removeprefix(VARIABLE)
        for source, rows in _supplied(cell, roles):
            errors, when = rows["actual"] - rows["value"], timing(scoring, rows)
            result = stats.predictability(
                errors, rows[column], names=("errors", name), persistent=True, **when
            )
            yield Test("blanchard_leigh", source, name, rows, result)


def fluctuation(cell: Cell, roles: Roles, scoring: Scoring) -> Iterator[Test]:
    if len(roles.supplied) > FEW_SOURCES:
        return
    for source, benchmark, rows, base in overlapping(cell, roles):
        if source in roles.supplied and benchmark == roles.benchmark:
            given = rows["actual"], rows["value"], base["value"]
            when = timing(scoring, rows, base)
            result = stats.giacomini_rossi(*given, names=(source, benchmark), **when)
            yield Test("giacomini_rossi", source, benchmark, rows, result)


def confidence_set(cell: Cell, roles: Roles, scoring: Scoring) -> Iterator[Test]:
    """Among the ranked sources that cover the whole common sample."""
    ranked = set(roles.ranked)
    whole = [name for name, rows in cell.rows.items() if (rows[cell.common] >= 0).all()]
    names = [name for name in whole if name in ranked]
    if 2 <= len(names) <= MOST_FORECASTS:
        shared = dict(zip(names, cell.shared(*names), strict=True))
        rows, when = shared[names[0]], timing(scoring, *shared.values())
        values = {name: one["value"] for name, one in shared.items()}
        results = stats.model_confidence_set(rows["actual"], values, seed=scoring.seed, **when)
        yield from (Test("model_confidence_set", n, "", shared[n], results[n]) for n in names)


def _supplied(cell: Cell, roles: Roles) -> Iterator[tuple[str, Rows]]:
    return ((source, cell.own(source)) for source in roles.supplied if source in cell.rows)

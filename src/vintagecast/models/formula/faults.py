"""Why an expression has no value in some period."""

from typing import NamedTuple

import numpy as np

from vintagecast.models.formula.expressions import Node, Operation, Variable
from vintagecast.models.formula.grid import Grid

_TROUBLES = {
    "log": "has no log",
    "sqrt": "has no square root",
    "/": "cannot be divided by",
    "^": "cannot be raised to that power",
}


class Fault(NamedTuple):
    """A sentence that names the variable and period. `gap` names the variable, if it is missing."""

    text: str
    gap: str | None = None


def fault_at(node: Node, grid: Grid, column: int) -> Fault:
    """Follow a value that is not finite down to its cause."""
    for inner, by in node.inputs:
        if not np.isfinite(inner.over(grid, column - by, column - by + 1)).all():
            return fault_at(inner, grid, column - by)
    if isinstance(node, Variable):
        return Fault(f"{node.name} has no value for {grid.label(column)}", node.name)
    if not isinstance(node, Operation):
        return Fault("the equation has no finite solution there")
    culprit = node.operands[-1 if node.name in ("/", "*") else 0]
    value = culprit.over(grid, column, column + 1)[0]
    trouble = _TROUBLES.get(node.name, "is too large to compute with")
    if isinstance(culprit, Variable):
        return Fault(f"{culprit.name} is {value:g} in {grid.label(column)}, which {trouble}")
    newest = min((min(lags) for lags in culprit.lags.values()), default=0)
    subject = f"an expression in {', '.join(culprit.lags)}" if culprit.lags else "an expression"
    return Fault(f"{subject} is {value:g} in {grid.label(column - newest)}, which {trouble}")

"""The long-run relation behind a formula: its series with lags and differences taken off."""

from vintagecast.models.formula.expressions import Lag, Node, Number, Operation, Variable, operation


def unlagged(node: Node) -> Node:
    """`log(x)` for `lag(log(x))` and for `log(lag(x))`."""
    match node:
        case Lag(inner):
            return unlagged(inner)
        case Operation(name, (operand,)):
            return operation(name, unlagged(operand))
    return node


def level_of(node: Node) -> Node:
    """`x` for `diff(x)`, and `log(x)` for `100 * diff(log(x))` and for a growth rate."""
    match node := unlagged(node):
        case Operation("-", (now, Lag(before))) if now == before:
            return level_of(now)
        case Operation("/", (now, Lag(before))) | Operation(
            "log", (Operation("/", (now, Lag(before))),)
        ) if now == before:
            return operation("log", level_of(now))
        case Operation(_, (Number(), inner) | (inner, Number())) if inner.reach:
            return level_of(inner)
    return node


def spelled(node: Node) -> str:
    """A stochastic expression as formula text."""
    match node:
        case Variable(name):
            return name
        case Number(value):
            return f"{value:g}"
        case Lag(inner, by):
            return f"lag({spelled(inner)}{f', {by}' * (by > 1)})"
        case Operation("-", (now, Lag(before, by))) if now == before:
            return f"diff({spelled(now)}{f', {by}' * (by > 1)})"
        case Operation(name, (operand,)):
            return f"{name}({spelled(operand)})"
        case Operation(name, operands):
            return f" {name} ".join(map(_bracketed, operands))
    return type(node).__name__.lower()


def _bracketed(node: Node) -> str:
    text = spelled(node)
    is_infix = isinstance(node, Operation) and len(node.operands) == 2
    return f"({text})" if is_infix and not text.startswith("diff(") else text

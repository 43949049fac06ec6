"""Cutting the text of a formula into tokens, and the tokens into terms."""

import re
from typing import NamedTuple

from vintagecast.errors import InputError

LONGEST_FORMULA = 10_000
DEEPEST = 40

_TOKEN = re.compile(
    r"""
    (?P<dummy>(?i:dummy|step)\s*\([^()]*\))
    | (?P<range>[0-9]{1,9}\s*:\s*[0-9]{1,9})
    | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?![\w.]))
    | (?P<word>@?[^\W\d][\w.]*)
    | (?P<quoted>`[^`]+`|"[^"]+"|'[^']+')
    | (?P<symbol>\*\*|[-+*/^(),~=:−])
    | (?P<other>[\w.]+|\S)
    """,
    re.VERBOSE,
)
_SPELLINGS = {"−": "-", "^": "**", ":": "*", "=": "~"}


class Token(NamedTuple):
    """`kind` is a group name of `_TOKEN`. A symbol's `text` is in Python's spelling."""

    kind: str
    text: str
    start: int
    end: int


def refusal(text: str, fault: str) -> InputError:
    shown = text if len(text) <= 200 else f"{text[:200]}..."
    return InputError(f"Formula '{shown}': {fault}")


def sides(text: str) -> tuple[list[Token], list[Token]]:
    """The tokens on each side of the tilde."""
    if len(text) > LONGEST_FORMULA:
        raise refusal(text, f"it is longer than the limit of {LONGEST_FORMULA:,} characters.")
    tokens = [
        Token(found.lastgroup or "", _SPELLINGS.get(found[0], found[0]), *found.span())
        for found in _TOKEN.finditer(text)
    ]
    _check(text, tokens)
    tildes = [place for place, token in enumerate(tokens) if token.text == "~"]
    if len(tildes) != 1 or tildes[0] in (0, len(tokens) - 1):
        raise refusal(text, "it needs one ~ with something on each side, like y ~ x + lag(y).")
    return tokens[: tildes[0]], tokens[tildes[0] + 1 :]


def _check(text: str, tokens: list[Token]) -> None:
    depth = 0
    for token in tokens:
        depth += (token.text == "(") - (token.text == ")")
        if token.kind == "other":
            raise refusal(
                text,
                f"'{token.text[:40]}' at character {token.start + 1} is not understood. "
                "Put a series name that is not a plain word in backticks, like `10y rate`.",
            )
        if depth > DEEPEST:
            raise refusal(text, f"it is nested deeper than the limit of {DEEPEST} levels.")
        if depth and text[token.start] == "=":
            raise refusal(text, "arguments have no names here. Write them like lag(x, 2).")
        if depth < 0 or (depth and token.text == "~"):
            raise refusal(text, f"the brackets do not match at character {token.start + 1}.")
    if depth:
        raise refusal(text, "a bracket is not closed. Add the missing ')'.")


def signed_terms(tokens: list[Token]) -> list[tuple[str, list[Token]]]:
    """The right side, cut at each + or - that stands between terms, outside any bracket."""
    if tokens[0].text != "-":
        tokens = [Token("symbol", "+", 0, 0), *tokens]
    terms: list[tuple[str, list[Token]]] = []
    depth, previous = 0, ""
    for token in tokens:
        depth += (token.text == "(") - (token.text == ")")
        if token.text in ("+", "-") and not depth and previous not in ("*", "/", "**"):
            terms.append((token.text, []))
        else:
            terms[-1][1].append(token)
        previous = token.text
    return terms

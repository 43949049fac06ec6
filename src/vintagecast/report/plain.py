"""Keeping users' text inert in a terminal and a spreadsheet."""

import re

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

#: Text that a spreadsheet would run as a formula. CSV files put an apostrophe before it.
FORMULA_START = r"^([ ']*[=+\-@\t\r])"


def printable(text: str) -> str:
    """Control characters spelled out, so that a name cannot drive the terminal."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)

"""The apostrophe that keeps a name in a CSV file from running as a spreadsheet formula."""

import re

#: Text that a spreadsheet would run. CSV files put an apostrophe before it.
FORMULA_START = r"^([ ']*[=+\-@\t\r])"


def unescaped(name: str) -> str:
    return name[1:] if name.startswith("'") and re.match(FORMULA_START, name[1:]) else name

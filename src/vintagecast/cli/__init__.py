"""Arguments to a study; one message and exit 2 for bad input."""

from vintagecast.cli.program import main

__all__ = ["main"]

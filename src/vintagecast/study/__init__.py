"""A saved, repeatable job: read, run, write the results folder."""

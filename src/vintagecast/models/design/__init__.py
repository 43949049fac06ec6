"""The one way from a ragged, mixed-frequency snapshot to a regression design."""

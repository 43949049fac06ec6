"""Forests and boosting: on plain arrays, and as direct forecasts on the shared design."""

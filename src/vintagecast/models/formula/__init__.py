"""Regression formulas: reading one, estimating it, and solving it forwards."""

"""Overfitting in a forecaster's record, and its repair."""

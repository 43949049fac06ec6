"""Probabilities of events, from labels known at the time."""

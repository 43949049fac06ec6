"""Tests and scores as functions of arrays."""

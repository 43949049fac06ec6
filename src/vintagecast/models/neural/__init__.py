"""Recurrent networks on arrays. Only `network` imports JAX."""

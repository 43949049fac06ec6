"""Static, dynamic, ex post and ex ante regression forecasts."""

"""Join forecasts to outturns, score them and give verdicts."""

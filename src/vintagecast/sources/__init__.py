"""Files, frames and downloads, to core types."""

from vintagecast.sources.days import load_days
from vintagecast.sources.found import Fingerprint, Loaded, Reading
from vintagecast.sources.loading import load
from vintagecast.sources.stored import store_input
from vintagecast.sources.tables.forecasts import steps_ahead

__all__ = ["Fingerprint", "Loaded", "Reading", "load", "load_days", "steps_ahead", "store_input"]

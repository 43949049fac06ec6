"""Files, frames and downloads, to core types."""

from vintagecast.sources.found import Fingerprint, Loaded, Reading
from vintagecast.sources.loading import load

__all__ = ["Fingerprint", "Loaded", "Reading", "load"]

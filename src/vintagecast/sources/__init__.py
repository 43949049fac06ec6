"""Files and downloads to core types."""

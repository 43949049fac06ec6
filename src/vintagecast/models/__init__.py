"""One file a model. Models see snapshots, never the archive."""

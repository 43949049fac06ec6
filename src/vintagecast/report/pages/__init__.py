"""One file a command: findings laid out as a report."""

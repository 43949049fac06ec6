"""Walk the origins."""

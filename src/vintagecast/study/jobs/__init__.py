"""What each command does: read the inputs, call the layers below, return a result."""

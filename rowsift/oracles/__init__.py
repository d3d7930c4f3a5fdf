"""What counts as a failure, and when two failures are the same."""

"""Debugging on a sample: the time to a first cause, and how often one is found."""

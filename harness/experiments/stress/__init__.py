"""The experiment on awkward jobs: a crash on one row, many bad rows, and very large plans."""

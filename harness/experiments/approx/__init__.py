"""The experiments on approximate jobs: timed runs, and the coverage of the intervals."""

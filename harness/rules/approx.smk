# The approx experiment.

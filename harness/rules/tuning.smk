# The tuning experiment.

# The interactive experiment.

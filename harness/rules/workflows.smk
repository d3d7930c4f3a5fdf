# The workflows experiment.

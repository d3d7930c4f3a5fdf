# The times to a cause come from the experiments debugging and clusters.

comparison("detection")

"""The experiments: start clusters, time the methods, judge their answers, present the results."""

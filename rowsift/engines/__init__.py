"""Ways to run a job: the user's function on Spark, or its plan in this process."""

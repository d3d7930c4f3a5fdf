"""`rowsift diff`: which of the changes to a job's inputs moved an output."""

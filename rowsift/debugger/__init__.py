"""Find the input records that cause a failure."""

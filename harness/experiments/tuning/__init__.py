"""Paired experiments on Spark's anti-patterns, and on common tuning advice."""

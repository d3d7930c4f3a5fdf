"""Figures, made from the result files alone."""

"""Inputs whose records have stable addresses, and can be fetched by them."""

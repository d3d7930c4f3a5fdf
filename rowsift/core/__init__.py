"""Addresses, subsets, failures and the report's data. Nothing here knows Spark."""

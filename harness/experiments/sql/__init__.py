"""The experiment on SQL: the time to an answer for every TPC-H and TPC-DS query with a fault."""

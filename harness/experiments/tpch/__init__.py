"""The experiment on SQL: a fault planted in the tables of each of eight TPC-H queries."""

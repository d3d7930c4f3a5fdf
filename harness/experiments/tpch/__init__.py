"""The experiment that compares rowsift with black-box search on TPC-H queries."""

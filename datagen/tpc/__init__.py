"""The tables and queries of TPC-H and TPC-DS, and a fault to plant for each query."""

"""Why a query gives no row like the expected one.

The query is run once more, rewritten so that no step drops a row: it marks the row as lost, and
hands it on. The rows that are not marked are exactly the job's own. Marked rows that reach the
end, and meet the expectation there, tell which records and which step are the answer.
"""

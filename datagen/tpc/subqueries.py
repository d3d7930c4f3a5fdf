"""Compute once the parts of a query that a fault cannot change."""

from collections.abc import Collection
from itertools import count

import duckdb
import sqlglot
from sqlglot import exp


def with_stored_groups(db: duckdb.DuckDBPyConnection, sql: str, unchanged: Collection[str]) -> str:
    """The query, reading from a table each subquery that groups only `unchanged` tables.

    A subquery that does not group is left alone, since its rows may be many and are cheap to read.
    """
    query, numbers = sqlglot.parse_one(sql, read="duckdb"), count()
    fixed = set(unchanged) - {own.alias for own in query.find_all(exp.CTE)}

    def stored(part: exp.Expression) -> exp.Expression:
        is_grouped = isinstance(part, exp.Select) and part.args.get("group")
        if not is_grouped or any(own.name not in fixed for own in part.find_all(exp.Table)):
            return part
        name = f"stored_{next(numbers)}"
        try:
            db.execute(f"CREATE TABLE {name} AS {part.sql('duckdb')}")
        except duckdb.BinderException:  # It reads a column of the query around it.
            return part
        return exp.select("*").from_(name)

    return query.transform(stored).sql("duckdb")

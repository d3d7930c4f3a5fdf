"""The queries, the fault planted for each, and the oracle that notices it.

The queries follow the definitions and validation parameters of the TPC Benchmark H, by the
Transaction Processing Performance Council. Each oracle rests on the range of a column, which does
not depend on the scale factor.
"""

import re
from dataclasses import dataclass
from decimal import Decimal

TABLES = ("customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier")


@dataclass(frozen=True)
class CellFault:
    """A wrong value to plant in one column of one row."""

    table: str
    column: str
    value: int | str
    among: str
    """A FROM clause that gives the rows of `table` in which the query would notice the fault."""
    grows: bool = False
    """The value must outweigh a sum, and so grows with the scale factor."""

    def value_at(self, scale: float) -> Decimal | str:
        if isinstance(self.value, str):
            return self.value
        return Decimal(round(self.value * max(scale, 1)) if self.grows else self.value)


@dataclass(frozen=True)
class TpchQuery:
    """A query, the fault to plant for it, and the oracle that notices that fault."""

    sql: str
    key: tuple[str, ...]
    """The grouping columns, in the order of the output."""
    faulty: str
    fault: CellFault

    @property
    def tables(self) -> list[str]:
        return [table for table in TABLES if re.search(rf"\b{table}\b", self.sql)]


# All faults share one data set. Q9 sums every line of a green part, so the others avoid those.
_NOT_IN_Q9 = "l_partkey NOT IN (SELECT p_partkey FROM part WHERE p_name LIKE '%green%')"
_REVENUE = "l_extendedprice * (1 - l_discount)"

_Q1_ROWS = "lineitem WHERE l_shipdate <= DATE '1998-12-01' - INTERVAL 90 DAYS"
_Q3_ROWS = """
    customer JOIN orders ON c_custkey = o_custkey JOIN lineitem ON l_orderkey = o_orderkey
    WHERE c_mktsegment = 'BUILDING'
      AND o_orderdate < DATE '1995-03-15' AND l_shipdate > DATE '1995-03-15'"""
# The specification says EXISTS, which Spark turns into this semi-join.
_Q4_ROWS = """
    orders LEFT SEMI JOIN lineitem ON l_orderkey = o_orderkey AND l_commitdate < l_receiptdate
    WHERE o_orderdate >= DATE '1993-07-01' AND o_orderdate < DATE '1993-10-01'"""
_Q5_ROWS = """
    customer JOIN orders ON c_custkey = o_custkey JOIN lineitem ON l_orderkey = o_orderkey
    JOIN supplier ON l_suppkey = s_suppkey AND c_nationkey = s_nationkey
    JOIN nation ON s_nationkey = n_nationkey JOIN region ON n_regionkey = r_regionkey
    WHERE r_name = 'ASIA'
      AND o_orderdate >= DATE '1994-01-01' AND o_orderdate < DATE '1995-01-01'"""
_Q6_ROWS = """
    lineitem
    WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01'
      AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24"""
_Q9_ROWS = """
    part JOIN lineitem ON p_partkey = l_partkey JOIN supplier ON s_suppkey = l_suppkey
    JOIN partsupp ON ps_suppkey = l_suppkey AND ps_partkey = l_partkey
    JOIN orders ON o_orderkey = l_orderkey JOIN nation ON s_nationkey = n_nationkey
    WHERE p_name LIKE '%green%'"""
_Q10 = f"""
    SELECT c_custkey, c_name, sum({_REVENUE}) AS revenue,
           c_acctbal, n_name, c_address, c_phone, c_comment
    FROM customer JOIN orders ON c_custkey = o_custkey JOIN lineitem ON l_orderkey = o_orderkey
    JOIN nation ON c_nationkey = n_nationkey
    WHERE o_orderdate >= DATE '1993-10-01' AND o_orderdate < DATE '1994-01-01'
      AND l_returnflag = 'R'
    GROUP BY c_custkey, c_name, c_acctbal, c_phone, n_name, c_address, c_comment
    ORDER BY revenue DESC LIMIT 20"""
_Q14_ROWS = """
    lineitem JOIN part ON l_partkey = p_partkey
    WHERE l_shipdate >= DATE '1995-09-01' AND l_shipdate < DATE '1995-10-01'"""

QUERIES = {
    "q1": TpchQuery(
        f"""
        SELECT l_returnflag, l_linestatus, sum(l_quantity) AS sum_qty,
               sum(l_extendedprice) AS sum_base_price, sum({_REVENUE}) AS sum_disc_price,
               sum({_REVENUE} * (1 + l_tax)) AS sum_charge, avg(l_quantity) AS avg_qty,
               avg(l_extendedprice) AS avg_price, avg(l_discount) AS avg_disc,
               count(*) AS count_order
        FROM {_Q1_ROWS}
        GROUP BY l_returnflag, l_linestatus ORDER BY l_returnflag, l_linestatus""",
        key=("l_returnflag", "l_linestatus"),
        faulty="avg_qty > 50",
        fault=CellFault(
            "lineitem", "l_quantity", 999_999_999, f"{_Q1_ROWS} AND {_NOT_IN_Q9}", grows=True
        ),
    ),
    "q3": TpchQuery(
        f"""
        SELECT l_orderkey, sum({_REVENUE}) AS revenue, o_orderdate, o_shippriority
        FROM {_Q3_ROWS}
        GROUP BY l_orderkey, o_orderdate, o_shippriority
        ORDER BY revenue DESC, o_orderdate LIMIT 10""",
        key=("l_orderkey", "o_orderdate", "o_shippriority"),
        faulty="revenue > 7 * 50 * 2100",  # Seven lines of fifty items, each below 2,100.
        fault=CellFault("lineitem", "l_extendedprice", 9_999_999, f"{_Q3_ROWS} AND {_NOT_IN_Q9}"),
    ),
    "q4": TpchQuery(
        f"""
        SELECT o_orderpriority, count(*) AS order_count FROM {_Q4_ROWS}
        GROUP BY o_orderpriority ORDER BY o_orderpriority""",
        key=("o_orderpriority",),
        faulty="o_orderpriority NOT IN"
        " ('1-URGENT', '2-HIGH', '3-MEDIUM', '4-NOT SPECIFIED', '5-LOW')",
        fault=CellFault("orders", "o_orderpriority", "1-URGNET", _Q4_ROWS),
    ),
    "q5": TpchQuery(
        f"""
        SELECT n_name, sum({_REVENUE}) AS revenue FROM {_Q5_ROWS}
        GROUP BY n_name ORDER BY revenue DESC""",
        key=("n_name",),
        faulty="revenue < 0",
        fault=CellFault(
            "lineitem", "l_discount", 999_999, f"{_Q5_ROWS} AND {_NOT_IN_Q9}", grows=True
        ),
    ),
    "q6": TpchQuery(
        f"SELECT sum(l_extendedprice * l_discount) AS revenue FROM {_Q6_ROWS}",
        key=(),
        faulty="revenue < 0",
        fault=CellFault(
            "lineitem",
            "l_extendedprice",
            -9_999_999_999,
            # Q10 reads returned lines only, and Q5 no order before 1994.
            f"{_Q6_ROWS} AND {_NOT_IN_Q9} AND l_returnflag <> 'R' AND l_orderkey IN"
            " (SELECT o_orderkey FROM orders WHERE o_orderdate < DATE '1994-01-01')",
            grows=True,
        ),
    ),
    "q9": TpchQuery(
        f"""
        SELECT n_name, year(o_orderdate) AS o_year,
               sum({_REVENUE} - ps_supplycost * l_quantity) AS sum_profit
        FROM {_Q9_ROWS}
        GROUP BY n_name, year(o_orderdate) ORDER BY n_name, o_year DESC""",
        key=("n_name", "o_year"),
        faulty="sum_profit < -1000000",  # A clean line seldom loses, and then under 10,000.
        fault=CellFault(
            "partsupp",
            "ps_supplycost",
            999_999_999,
            "partsupp JOIN part ON ps_partkey = p_partkey"
            " LEFT SEMI JOIN lineitem ON ps_suppkey = l_suppkey AND ps_partkey = l_partkey"
            " WHERE p_name LIKE '%green%'",
            grows=True,
        ),
    ),
    "q10": TpchQuery(
        _Q10,
        key=("c_custkey", "c_name", "c_acctbal", "n_name", "c_address", "c_phone", "c_comment"),
        faulty="c_acctbal NOT BETWEEN -999.99 AND 9999.99",
        fault=CellFault(
            "customer",
            "c_acctbal",
            -999_999,
            f"customer WHERE c_custkey IN (SELECT c_custkey FROM ({_Q10}))",
        ),
    ),
    "q14": TpchQuery(
        f"""
        SELECT 100.00 * sum(CASE WHEN p_type LIKE 'PROMO%' THEN {_REVENUE} ELSE 0 END)
               / sum({_REVENUE}) AS promo_revenue
        FROM {_Q14_ROWS}""",
        key=(),
        faulty="promo_revenue NOT BETWEEN 0 AND 100",
        fault=CellFault(
            "lineitem",
            "l_extendedprice",
            -9_999_999_999,
            f"{_Q14_ROWS} AND {_NOT_IN_Q9}",
            grows=True,
        ),
    ),
}

import pytest

from rowsift.connect.statements import statement_of
from rowsift.connect.tokens import table_mentions, tokens_of


@pytest.mark.parametrize(
    ("query", "tables"),
    [
        (
            "SELECT * FROM a x, db.b JOIN `c d` USING (k) WHERE k IN (SELECT k FROM e)",
            "a db.b c d e",
        ),
        ("WITH a AS (SELECT * FROM a), b (k) AS (SELECT * FROM a) SELECT * FROM b, c", "a c"),
        ("SELECT extract(year FROM d), x IS DISTINCT FROM y, 'FROM z' FROM a -- JOIN b", "a"),
        ("SELECT * FROM (a JOIN b ON f(x, y)) LATERAL VIEW explode(m) t AS k, v", "a b"),
        ("SELECT * FROM range(3), (SELECT 1, k FROM a) s, VALUES (1), (2) ORDER BY k, j", "a"),
        ("FROM a VERSION AS OF 3 x, b SELECT k, j", "a b"),
    ],
)
def test_the_tables_that_a_query_reads(query, tables):
    assert " ".join(".".join(each.names) for each in table_mentions(tokens_of(query))) == tables


@pytest.mark.parametrize(
    ("statement", "kind"),
    [
        ("SELECT 'INSERT INTO t', t.update FROM t; ", "query"),
        ("/* a /* nested */ comment */ (SELECT 1)", "query"),
        ("CREATE OR REPLACE TEMP VIEW v AS WITH a AS (SELECT 1) SELECT * FROM a", "view"),
        ("CREATE TABLE t USING delta PARTITIONED BY (d) AS SELECT 1 AS d", "create"),
        ("INSERT OVERWRITE TABLE t SELECT 1", "insert"),
        ("SELECT 1; DROP TABLE t", None),
        ("FROM a INSERT OVERWRITE TABLE t SELECT *", None),
        ("WITH a AS (SELECT 1) UPDATE t SET k = 1", None),
        ("WITH a AS (SELECT 1) DELETE FROM t", None),
        ("EXPLAIN ANALYZE INSERT INTO t SELECT 1", None),
        ("CREATE TABLE t (k INT) USING parquet LOCATION '/data'", None),
        ("VACUUM t", None),
    ],
)
def test_what_a_statement_would_do(statement, kind):
    assert getattr(statement_of(statement), "kind", None) == kind

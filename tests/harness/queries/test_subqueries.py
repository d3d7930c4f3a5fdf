import duckdb
import pytest

from datagen.tpc.subqueries import with_stored_groups

GROUPS = "SELECT k FROM fixed GROUP BY k HAVING count(*) > 1"


@pytest.mark.parametrize(
    ("sql", "is_stored"),
    [
        (f"SELECT n FROM faulty WHERE n IN ({GROUPS})", True),
        (f"WITH often(m) AS ({GROUPS}) SELECT n FROM faulty JOIN often ON n = m", True),
        ("SELECT n FROM faulty WHERE n IN (SELECT k FROM fixed)", False),
        ("SELECT n FROM faulty WHERE EXISTS (SELECT k FROM fixed WHERE k = n GROUP BY k)", False),
        (f"WITH fixed AS (SELECT n // 2 AS k FROM faulty) FROM ({GROUPS})", False),
        ("SELECT k FROM fixed JOIN faulty ON k = n GROUP BY k", False),
    ],
)
def test_only_groups_that_the_fault_cannot_change_are_stored(sql, is_stored):
    db = duckdb.connect()
    db.execute("CREATE TABLE fixed AS SELECT range // 2 AS k FROM range(5)")
    db.execute("CREATE TABLE faulty AS SELECT 0 AS n")
    rewritten = with_stored_groups(db, sql, {"fixed"})
    db.execute("INSERT INTO faulty VALUES (1), (2)")
    assert sorted(db.sql(rewritten).fetchall()) == sorted(db.sql(sql).fetchall())
    assert ("stored" in rewritten) == is_stored

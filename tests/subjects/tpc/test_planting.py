import duckdb
import pandas as pd
import pyarrow.parquet as pq
import pytest
import sqlglot

from datagen.tpc import faults, parquet
from datagen.tpc.faults import FAULTS
from datagen.tpc.names import TPCDS, TPCH
from datagen.tpc.planting import plant
from datagen.tpc.queries import tables_of, text_of
from datagen.tpc.rehearsal import CannotPlant

SCALE = 0.01


def rejected(workload, folder):
    db = duckdb.connect()
    for table in workload.tables:
        db.read_parquet(f"{folder / table}/*.parquet").create_view(table)
    sql = f"SELECT * FROM ({workload.sql}) WHERE {workload.faulty}"
    return db.sql(sqlglot.transpile(sql, read="spark", write="duckdb")[0]).fetchall()


def test_every_query_has_a_text_and_every_fault_lies_in_a_table_that_it_reads():
    assert len({text_of(name, 1) for name in (*TPCH, *TPCDS)}) == 22 + 103
    assert set(TPCH) < set(FAULTS) and len(FAULTS.keys() & set(TPCDS)) >= 30
    for name, fault in FAULTS.items():
        assert fault.table in tables_of(text_of(name, 1))
    assert tables_of(text_of("h15", 1)) == ["lineitem", "supplier"]


@pytest.mark.parametrize("name", ["h3", "h4", "h6", "h10", "h12", "h15", "h18"])
def test_the_oracle_notices_the_fault_and_taking_it_out_is_a_cure(clean_tpch, tmp_path, name):
    workload = plant(name, clean_tpch, tmp_path, SCALE, seed=1)
    assert not rejected(workload, clean_tpch)
    assert rejected(workload, tmp_path)
    file, rows = tmp_path / workload.file, workload.rows
    table = pq.read_table(file)
    pq.write_table(table.take([n for n in range(len(table)) if n + 1 not in rows]), file)
    assert not rejected(workload, tmp_path)


def test_one_cell_changes_and_every_other_file_is_a_link(clean_tpch, tmp_path):
    workload = plant("h10", clean_tpch, tmp_path, SCALE, seed=1)
    files = [file.relative_to(tmp_path) for file in tmp_path.glob("*/*")]
    assert [str(f) for f in files if not (tmp_path / f).samefile(clean_tpch / f)] == [workload.file]
    before, after = (
        pq.read_table(own / workload.file).to_pylist() for own in (clean_tpch, tmp_path)
    )
    before[workload.rows[0] - 1]["c_acctbal"] = None
    assert before == after


def test_the_seed_chooses_the_row(clean_tpch, tmp_path):
    first, again, other = (plant("h4", clean_tpch, tmp_path, SCALE, seed) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (faults.sign("lineitem.l_extendedprice", "revenue > 0"), "rejects an output of the clean"),
        (faults.sign("lineitem.l_tax", "revenue < 0"), "no row was found"),
        # Taking a row out lowers the sum too, so it would be no cure.
        (faults.sign("lineitem.l_extendedprice", "revenue < {max(revenue)}"), "no row was found"),
    ],
)
def test_a_fault_that_would_have_no_right_answer_is_refused(
    clean_tpch, tmp_path, monkeypatch, fault, reason
):
    monkeypatch.setitem(FAULTS, "h6", fault)
    with pytest.raises(CannotPlant, match=f"h6 does not fit scale 0.01: .*{reason}"):
        plant("h6", clean_tpch, tmp_path, SCALE, seed=1)


@pytest.fixture
def numbers(tmp_path):
    file = tmp_path / "numbers.parquet"
    pd.DataFrame({"n": range(1, 8)}).to_parquet(file, row_group_size=3)
    return file


def test_rows_count_from_one_across_row_groups(numbers):
    parquet.replace_row(numbers, 4, [{"n": 40}, {"n": 41}])
    rows = parquet.read_rows(numbers, range(1, 9))
    assert [row["n"] for row in rows.values()] == [1, 2, 3, 40, 41, 5, 6, 7]
    assert pq.read_metadata(numbers).num_row_groups == 3


def test_a_split_keeps_every_row_in_order(numbers, tmp_path):
    parquet.split(numbers, [numbers, tmp_path / "rest.parquet"])
    parts = [pq.read_table(file)["n"].to_pylist() for file in sorted(tmp_path.iterdir())]
    assert parts == [[1, 2, 3], [4, 5, 6, 7]]

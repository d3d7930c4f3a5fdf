"""A file that Spark cannot read is the culprit, as one record without a line."""

import gzip

import pytest

ROWS = "".join(f"{n},{n * n}\n" for n in range(200))


@pytest.mark.parametrize("arguments", ["job.py --lines t=t", "--sql 'SELECT * FROM t' --table t=t"])
def test_a_file_that_was_cut_short(command, write, arguments):
    write("job.py", "def job(t):\n    return t.map(len)\n")
    whole = gzip.compress(f"n,m\n{ROWS}".encode())
    write("t/a.csv.gz", whole)
    write("t/b b.csv.gz", whole[:-300])
    run = command(f"{arguments} --out out --quarantine bad.jsonl --html page.html")
    assert (run.status, run.culprits) == (0, ["b b.csv.gz:None"])
    assert "culprit t/b b.csv.gz  EOFException" in run.out


def test_a_file_that_changed_under_its_checksum(spark, command, write, tmp_path):
    write("job.py", "def job(t):\n    return t.map(int)\n")
    spark.range(3, numPartitions=1).selectExpr("string(id)").write.text(str(tmp_path / "t"))
    (part,) = tmp_path.glob("t/part*")
    part.write_text("7\n8\n9\n")
    assert command("job.py --lines t=t").culprits == [f"{part.name}:None"]


def test_the_drifted_file_may_be_the_one_that_gave_the_schema(command, tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    (tmp_path / "t").mkdir()
    for name, value in {"a": "1", "b": 2, "c": 3}.items():
        parquet.write_table(arrow.table({"n": [value]}), tmp_path / f"t/{name}.parquet")
    assert command("--sql 'SELECT max(n) FROM t' --table t=t").culprits == ["a.parquet:None"]


def test_a_drifted_column_that_the_job_does_not_read(command, tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    (tmp_path / "t").mkdir()
    for name, n, unused in [("a", 1, 1), ("b", -2, "x")]:
        parquet.write_table(arrow.table({"n": [n], "m": [unused]}), tmp_path / f"t/{name}.parquet")
    run = command("--sql 'SELECT n FROM t' --table t=t --faulty 'n < 0'")
    assert run.culprits == ["b.parquet:1"]

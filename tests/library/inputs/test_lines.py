"""Records of text inputs are exactly Spark's, and are reported where an editor shows them."""

import gzip
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rowsift
from rowsift.inputs.textblocks import read_lines
from rowsift.spark import jvm

fragments = [b"a", b"bc", b"\n", b"\r", b"\r\n", "é".encode(), b"\xff", b"\xef\xbb\xbf", b"\x0c"]
contents = st.lists(st.sampled_from(fragments), min_size=1, max_size=30).map(b"".join)


def negative(lines):
    return lines.filter(bool).map(lambda line: int(line.split()[0]))


@settings(max_examples=25)
@given(contents, st.integers(1, 4))
def test_splits_hold_the_lines_that_spark_gives(spark, tmp_path_factory, content, partitions):
    path = tmp_path_factory.mktemp("text") / "file.txt"
    path.write_bytes(content + b"end")
    rdd = spark.sparkContext.textFile(str(path), partitions)
    ours = [read_lines(str(path), s.start, s.start + s.length) for s in jvm.splits(rdd)]
    assert ours == rdd.glom().collect()


@given(contents, st.integers(1, 9))
def test_blocks_of_any_size_hold_each_line_once(tmp_path_factory, content, size):
    path = tmp_path_factory.mktemp("text") / "file.txt"
    path.write_bytes(content)
    cuts = [*range(0, len(content), size), len(content)]
    blocks = [line for span in pairwise(cuts) for line in read_lines(str(path), *span)]
    assert blocks == read_lines(str(path), 0, len(content))


@pytest.mark.parametrize("name", ["b.txt", "b.txt.gz"])
def test_file_and_line_in_a_folder(spark, write, name):
    content = "\ufeff1 é\r\n\r\n" + "2 some more text\r\n" * 30_000 + "-3 naïve"
    write("in put/a.txt", ["4"] * 5)
    path = write(f"in put/{name}", (gzip.compress if "gz" in name else bytes)(content.encode()))
    inputs = {"lines": rowsift.lines(path.parent, 3)}
    report = rowsift.debug(negative, inputs, "out < 0", spark=spark)
    (record,) = report.causes[0].records
    assert (record.file, record.line, record.text) == (str(path), 30_003, "-3 naïve")
    assert report.input_records == 30_008


def test_an_rdd_of_the_users_own(spark):
    def job(rows):
        return rows.map(lambda row: (row["key"], row.pop("value"))).reduceByKey(min)

    rows = [{"key": n % 3, "value": -1 if n == 41 else n} for n in range(60)]
    rdd = spark.sparkContext.parallelize(rows, 3)
    report = rowsift.debug(job, {"rows": rdd}, "out[1] < 0")
    (record,) = report.causes[0].records
    assert (record.file, record.line, record.text) == (None, 42, "{'key': 2, 'value': -1}")


def test_a_missing_file_is_named(spark, tmp_path):
    with pytest.raises(rowsift.UsageError, match=r"nowhere\.txt"):
        rowsift.debug(negative, {"lines": rowsift.lines(tmp_path / "nowhere.txt")}, spark=spark)

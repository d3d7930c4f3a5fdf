"""Tables in every format and as people save them: the right file, line and text, or advice."""

import gzip
import json
from datetime import date, datetime
from decimal import Decimal

import pytest
from pyspark.sql import functions as F

import rowsift
from rowsift.inputs.options import spelled
from rowsift.inputs.spec import Opener
from rowsift.spark import settings
from rowsift.spark.metering import meter_for

CLEAN = "name,n\nann,1\nzoë,2\nbob,3\n"
ROWS = [("ann", 1), ("zoë", 2), ("bob", 3)]


@pytest.fixture
def opened(spark, tmp_path):
    def opened(path, **options):
        meter = meter_for(spark.sparkContext)
        opener = Opener(spark, meter, lambda: tmp_path / "scratch", may_seek=True)
        return opener.open("t", 0, rowsift.table(path, **options))

    with settings.using(spark, settings.TINY_QUERIES):
        yield opened


@pytest.fixture
def located(opened, tmp_path):
    """Every row of a table as {its n: (file, line, text)}."""

    def located(path, **options):
        source = opened(path, **options)
        places = source.places(source.everything())
        return {
            json.loads(p.row)["n"]: (p.file.removeprefix(f"{tmp_path}/"), p.line, p.text)
            for p in places
        }

    return located


@pytest.mark.parametrize(
    ("name", "content", "options", "expected"),
    [
        (
            "windows.csv",
            "\ufeffn,name\r\n1,ann\r\n\r\n  \r\n2,zoë 雪\u2028\r\n3,bob",
            {},
            [(2, "1,ann"), (5, "2,zoë 雪\u2028"), (6, "3,bob")],
        ),
        ("mac.csv", "\r\rn,name\r1,a\r,\r2,b\r", {}, [(4, "1,a"), (6, "2,b")]),
        ("t.tsv", "n\tname\n1\ta,b\n\t\n2\tc\n", {}, [(2, "1\ta,b"), (4, "2\tc")]),
        ("t.csv", "# by ann\nn,s\n1,a\n# more\n2,b\n", {"comment": "#"}, [(3, "1,a"), (5, "2,b")]),
        (
            "t.csv",
            'n,note\r\n1,"a\r\n\r\nb"\r\n\r\n2,5" disk\r\n3,"c ""d"",\ne"\r\n4,f',
            {"multiLine": True, "escape": '"'},
            [(2, '1,"a\n\nb"'), (6, '2,5" disk'), (7, '3,"c ""d"",\ne"'), (9, "4,f")],
        ),
        (
            "t.jsonl",
            '\ufeff{"n": 1}\r\n\r\n{"n": 2, "s": "é"}\nbroken\n[{"n": 3}, {"n": 4}]\n{"n": 5}',
            {},
            [
                *((1, '{"n": 1}'), (3, '{"n": 2, "s": "é"}')),
                *[(5, '[{"n": 3}, {"n": 4}]')] * 2,
                (6, '{"n": 5}'),
            ],
        ),
        (
            "t.json",
            '[\n {"n": 1},\n {\n  "n": 2\n }\n]\n',
            {"multiLine": True},
            [(2, '{"n": 1}'), (3, '{\n  "n": 2\n }')],
        ),
        ("t.csv", "Stock\n\nn,s\n1,a\n2,b\n", {"skipRows": 2}, [(4, "1,a"), (5, "2,b")]),
    ],
)
def test_line_and_text(located, write, name, content, options, expected):
    found = located(write(name, content), **options)
    found.pop(None, None)
    assert found == {n: (name, *place) for n, place in enumerate(expected, 1)}


@pytest.mark.parametrize("path", ["my data", "my data/*/*.csv*"])
def test_folders_and_globs_with_gzip_and_a_space(located, write, tmp_path, path):
    write("my data/day=1/a 100%.csv", "n,s\n1,a\n2,b\n")
    write("my data/day=1/empty.csv", "")
    write("my data/day=2/é.csv.gz", gzip.compress(b"n,s\n\n3,c\n"))
    write("my data/_SUCCESS", "")
    assert located(tmp_path / path) == {
        1: ("my data/day=1/a 100%.csv", 2, "1,a"),
        2: ("my data/day=1/a 100%.csv", 3, "2,b"),
        3: ("my data/day=2/é.csv.gz", 3, "3,c"),
    }


def test_partition_columns_outlast_skipped_titles(opened, write, tmp_path):
    write("t/day=1/a.csv", "Monday\nn,s\n1,a\n")
    write("t/day=2/a.csv", "Tuesday\nn,s\n2,b\n")
    assert sorted(opened(tmp_path / "t", skipRows=1).frame.collect()) == [(1, "a", 1), (2, "b", 2)]


@pytest.mark.parametrize("kind", ["parquet", "orc"])
def test_rows_of_columnar_files_count_from_one_in_each(spark, located, tmp_path, kind):
    rows = spark.range(0, 6, 1, 1).selectExpr("id AS n", "id DIV 3 AS day")
    rows.write.partitionBy("day").save(str(tmp_path / "a b"), kind)
    files = sorted(str(p.relative_to(tmp_path)) for p in tmp_path.glob(f"a b/*/part*.{kind}"))
    assert located(tmp_path / "a b") == {
        n: (files[n // 3], n % 3 + 1, f'{{"n":{n},"day":{n // 3}}}') for n in range(6)
    }


def test_a_file_that_spark_splits(spark, opened, located, write):
    path = write("t.csv", "n,s\r\n" + "".join(f"{n},é\r\n\r\n" for n in range(300)))
    with settings.using(spark, {"spark.sql.files.maxPartitionBytes": "500"}):
        assert opened(path).frame.rdd.getNumPartitions() > 4
        assert located(path) == {n: ("t.csv", 2 * n + 2, f"{n},é") for n in range(300)}


def test_every_probe_has_the_schema_of_the_full_input(spark, write, blamed):
    lines = ['{"n": 1.5, "rare": "x"}', '{"n": 2}', '{"n": -3}', '{"n": 4}']
    schemas = []

    def job(t):
        schemas.append(t.dtypes)
        return t.select("rare", (F.col("n") * t.count()).alias("m"))

    table = rowsift.table(write("t.jsonl", lines))
    assert blamed(rowsift.debug(job, {"t": table}, "m < 0", spark=spark)) == {lines[2]: "culprit"}
    assert len(schemas) > 2
    assert all(schema == [("n", "double"), ("rare", "string")] for schema in schemas)


@pytest.mark.parametrize(
    ("content", "said", "rows"),
    [
        (("Stock\n" + CLEAN.replace(",", "\t")).encode("utf-16"), "encoding=UTF-16", ROWS),
        ("sep=;\nname ; n\n;kg\nann ; 1\nzoë ; 2\nbob ; 3\n", "1 line above", ROWS),
        ('name,n\n"a ""b"",\nc",1\nd,2\n', "multiLine=true", [('a "b",\nc', 1), ("d", 2)]),
        (
            "n;x\n1,5;1.5\n-1.200,25;2.5\n",
            "locale=de-DE",
            [(Decimal("1.5"), 1.5), (Decimal("-1200.25"), 2.5)],
        ),
        (
            "a,b,c,d\n13/02/2024,01/02/2024 9:30,2024-05-06,2024-05-06 07:08:09\n",
            "a as date",
            [
                (
                    *(date(2024, 2, 13), datetime(2024, 2, 1, 9, 30)),
                    *(date(2024, 5, 6), datetime(2024, 5, 6, 7, 8, 9)),
                )
            ],
        ),
        ("day\n13/02/2024\n31/02/2024\n", "day as text", [("13/02/2024",), ("31/02/2024",)]),
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_rows(opened, write, content, said, rows):
    source = opened(write("t.csv", content))
    assert source.frame.collect() == rows
    assert [said in note for note in source.notes] == [True]


@pytest.mark.parametrize(
    ("content", "option", "value"),
    [
        ("day,n\n01/02/2024,1\n", {"dateFormat": "d/M/yyyy"}, date(2024, 2, 1)),
        ("n;s\n1,200;a\n", {"locale": "de-DE"}, Decimal("1.2")),
    ],
)
def test_an_ambiguous_value_needs_an_option(opened, write, content, option, value):
    path = write("t.csv", content)
    with pytest.raises(rowsift.UsageError, match=spelled(option, "--option t.")):
        opened(path)
    assert opened(path, **option).frame.first()[0] == value


def test_each_file_loses_its_own_title_and_keeps_its_lines(located, write, tmp_path):
    write("t/a.csv", "Stock\n\nn;s\n(kg);\n1;a\n")
    write("t/b.csv", "n;s\n2;b\n")
    assert located(tmp_path / "t") == {1: ("t/a.csv", 5, "1;a"), 2: ("t/b.csv", 2, "2;b")}


def test_files_whose_columns_differ(opened, write, tmp_path):
    write("t/a.csv", "n,m\n1,2\n")
    write("t/b.csv", "m,n\n2,1\n")
    with pytest.raises(rowsift.UsageError, match=r"b\.csv has another header than .*a\.csv"):
        opened(tmp_path / "t")


def test_quotes_far_down_are_read_right(opened, write):
    source = opened(write("t.csv", "name,n\n" + "ann,1\n" * 12_000 + '"a ""b""\nc",2\n'))
    assert source.frame.filter("n = 2").collect() == [('a "b"\nc', 2)]


@pytest.mark.parametrize(
    ("last", "options", "option"),
    [(b"zo\xeb,2", {}, "encoding"), (b'"a\nb",2', {"schema": "name STRING, n INT"}, "multiLine")],
)
def test_a_misreading_far_down_is_not_reported_as_no_fault(spark, write, last, options, option):
    table = rowsift.table(write("t.csv", b"name,n\n" + b"ann,1\n" * 12_000 + last), **options)
    with pytest.raises(rowsift.UsageError, match=f"--option t.{option}="):
        rowsift.debug("SELECT * FROM t", {"t": table}, "n < 0", spark=spark)

"""What the first bytes of a CSV file say about it. No Spark."""

import pytest

import rowsift
from rowsift.inputs.dialect import sniff

CLEAN = "name,day,n\nann,2024-01-02,1\nzoë,2024-01-03,2\nbob,2024-01-04,3\n"
SEMICOLONS = CLEAN.replace(",", ";")
TRIMMED = {"ignoreLeadingWhiteSpace": "true", "ignoreTrailingWhiteSpace": "true"}


def sniffed(content, **chosen):
    dialect = sniff("t", "t.csv", content.encode() if isinstance(content, str) else content, chosen)
    return dialect.found, dialect.above, dialect.below


@pytest.mark.parametrize(
    ("content", "found", "above", "below"),
    [
        (SEMICOLONS, {"sep": ";"}, 0, 0),
        (SEMICOLONS + "ragged\na;b;c;d\n", {"sep": ";"}, 0, 0),
        ("a;b\n1,5;2,5\n3,5;4,5\n", {"sep": ";"}, 0, 0),
        (CLEAN.replace(",", "\t"), {"sep": "\t"}, 0, 0),
        (CLEAN.replace(",", " | "), {"sep": "|", **TRIMMED}, 0, 0),
        ("name,n\nann, 1\nbob, 2\n", TRIMMED, 0, 0),
        ("Stock in March\n\n" + CLEAN, {}, 2, 0),
        ("Stock, in March\n" + SEMICOLONS, {"sep": ";"}, 1, 0),
        ("Stock,,\n,,\n" + CLEAN, {}, 2, 0),
        ("Stock\nname,city\nann,Rome\n", {}, 1, 0),
        ("# Exported: 2019-03-15\n# By: me\n" + CLEAN, {}, 2, 0),
        ("sep=;\n" + SEMICOLONS, {"sep": ";"}, 1, 0),
        ("Who,,What\n" + CLEAN, {}, 1, 0),
        ("Who,What,What\n" + CLEAN, {}, 1, 0),
        ("name,n\n,kg\nann,1\n", {}, 0, 1),
        ('name,n\n"a ""b"", c",1\nd,2\n', {"escape": '"'}, 0, 0),
        ('name,n\na,1\n"b\nc",2\n', {"multiLine": "true"}, 0, 0),
        (CLEAN.encode("utf-16-le"), {"encoding": "UTF-16LE", "multiLine": "true"}, 0, 0),
    ],
)
def test_ways_of_saving(content, found, above, below):
    assert sniffed(content) == (found, above, below)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "",
        "name,n\n",
        ",name,n\n0,a,1\n1,b,2\n",
        "note\nhello; world\nplain\nmore\n",
        "n\noops\n1\n2\n",
        "name,n\na\nb,2,3\nc,4\n",
        "name,n\na,1\nb,2,3\n",
        "name,n\nann,oops\nbob,2\ncy,3\n",
        "name,n\n,n/a\nbob,2\ncy,3\n",
        "name,n\nname,n\nbob,2\ncy,3\n",
        "name,n\n ann ,1\nbob,2\n",
        "id,tags\n1,x;y;z\n2,x;y;z\n",
        'name,n\na,"1,200"\nb,"3,400"\n',
        'name,n\n"",1\n"a \\"b\\", c",2\n',
        'name,n\na,1\n"b,2\nc,3\n"d",4\n',
        "name,2023,total\na,1,2\n",
    ],
)
def test_odd_files_and_bad_records_are_left_as_spark_reads_them(content):
    assert sniffed(content) == ({}, 0, 0)


def test_the_users_options_win():
    assert sniffed(SEMICOLONS, sep=",") == ({}, 0, 0)
    assert sniffed("Stock\n" + CLEAN, skiprows="0") == ({}, 0, 0)
    assert sniffed('name,n\n"b\nc",2\n', multiline="false") == ({}, 0, 0)


@pytest.mark.parametrize(
    ("content", "option", "value"),
    [(CLEAN.encode("latin-1"), "encoding", "ISO-8859-1"), ("a,1\nb,2\n", "header", "false")],
)
def test_what_is_ambiguous_needs_an_option(content, option, value):
    with pytest.raises(rowsift.UsageError, match=f"--option t.{option}={value}"):
        sniffed(content)
    assert sniffed(content, **{option: value}) == ({}, 0, 0)

"""`--key` matches the same keys in every command that takes one."""

import json
import sys

import pytest

from rowsift.cli.main import main

JOB = """
def job(lines):
    return lines.map(lambda line: ({}(line), 1)).reduceByKey(lambda a, b: a + b)
"""


@pytest.mark.parametrize("kind", [int, str])
def test_a_word_is_a_number_or_text(spark, write, tmp_path, monkeypatch, kind):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    job, lines = write("job.py", JOB.format(kind.__name__)), write("codes.txt", [200, 404, 200])
    common = [str(job), "--lines", f"lines={lines}", "--key", "200"]
    assert main(["trace", *common]) == 0
    result = tmp_path / "result.json"
    exact = ["--aggregate", "sum", "--sample", "1", "--json", str(result)]
    assert main(["approx", *common, *exact]) == 0
    first = json.loads(result.read_text())["estimates"][0]
    assert (first["key"], first["value"]) == (kind(200), 2)


def test_debug_takes_the_columns_of_the_key(command, write):
    write("sales.csv", ["shop,amount", "a,1"])
    run = command("--sql 'FROM sales' --table sales=sales.csv --faulty 'amount > 0' --key-by till")
    assert run.status == 2
    assert "key 'till' is not among the outputs" in run.err

import random
import subprocess
import sys
from pathlib import Path

import pytest

from harness.metrics import METRIC_COLUMNS, SparkMetrics

# Spark forgets stages after 1,000 by default, and after 5 here.
FORGETFUL_THEN_DEAD = """
from harness.metrics import SparkMetrics
from rowsift.spark.session import local_session

spark = local_session("local[1]", {"spark.ui.retainedStages": "5"})
numbers = spark.sparkContext.parallelize([1], 1)
for jobs in (12, 1):
    with SparkMetrics(spark) as metrics:
        for _ in range(jobs):
            numbers.collect()
    print(metrics.row["tasks"], metrics.row["result_bytes"] is not None)
with SparkMetrics(spark) as metrics:
    spark.sparkContext._gateway.proc.kill()
    spark.sparkContext._gateway.proc.wait()
with SparkMetrics(spark) as later:
    print({*metrics.row.values(), *later.row.values()})
"""


def test_the_metrics_are_the_sizes_of_the_data(spark, tmp_path):
    context, draw, size = spark.sparkContext, random.Random(1), 3_000_000
    path = tmp_path / "lines.txt"
    path.write_text("".join(draw.randbytes(500).hex()[1:] + "\n" for _ in range(size // 1000)))
    with SparkMetrics(spark) as out:
        lines = context.textFile(str(path), 1).collect()
    with SparkMetrics(spark) as back:
        context.parallelize(lines, 2).map(lambda line: (line, 1)).partitionBy(2).count()
    assert tuple(out.row) == METRIC_COLUMNS
    about = pytest.approx(size, rel=0.05)
    assert out.row == {
        "input_bytes": size,
        "shuffle_bytes": 0,
        "tasks": 1,
        "records_read": 3000,
        "result_bytes": about,
        "large_task_bytes": 0,
    }
    assert (back.row["input_bytes"], back.row["tasks"]) == (0, 4)
    assert back.row["shuffle_bytes"] == about
    assert size / 3 < back.row["large_task_bytes"] < size * 0.7
    assert back.row["result_bytes"] < size / 100


def test_a_large_closure_is_a_large_task(spark):
    first, second = (random.Random(seed).randbytes(700_000) for seed in (1, 2))
    numbers = spark.sparkContext.parallelize([0], 1)
    both = numbers.map(lambda n: first[n]).union(numbers.map(lambda n: second[n]))
    with SparkMetrics(spark) as metrics:
        both.collect()
    assert metrics.row["large_task_bytes"] == pytest.approx(1_400_000, rel=0.05)


@pytest.mark.spark
def test_forgotten_stages_and_a_dead_jvm_give_unknowns():
    command, root = [sys.executable, "-c", FORGETFUL_THEN_DEAD], Path(__file__).parents[2]
    printed = subprocess.check_output(command, cwd=root, text=True, timeout=120)
    assert printed.splitlines() == ["12 False", "1 True", "{None}"]

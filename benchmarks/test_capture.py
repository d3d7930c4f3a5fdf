"""The map side of a shuffle on 100,000 pairs: PySpark's own combiner, and ours with lineage."""

import random
from operator import add

import pytest
from pyspark.shuffle import Aggregator, ExternalMerger

from rowsift.rdd.lineage.batches import BatchWriter, merged
from rowsift.rdd.plan import Combiner

PAIRS = 100_000


def same(value):
    return value


@pytest.fixture(params=[5, 50_000], ids=["5 keys", "50,000 keys"])
def pairs(request, benchmark):
    benchmark.group = f"{request.param} keys"
    draw = random.Random(0)
    return [(draw.randrange(request.param), 1) for _ in range(PAIRS)]


def test_pyspark_combiner(benchmark, pairs):
    def combine():
        merger = ExternalMerger(Aggregator(same, add, add), 1e6)
        merger.mergeValues(pairs)
        return list(merger.items())

    assert sum(count for _, count in benchmark(combine)) == PAIRS


@pytest.mark.parametrize("per_record", [False, True], ids=["block lineage", "record lineage"])
def test_capture(benchmark, pairs, per_record):
    combiner, cursor = Combiner(same, add, add), [0]

    def tagged():
        for start in range(0, PAIRS, 1 if per_record else 5000):
            cursor[0] = start
            yield from pairs[start : start + (1 if per_record else 5000)]

    writer = BatchWriter(1, combiner, 8, 10**6, per_record)
    batches = benchmark(lambda: [batch for _, batch in writer.write(0, tagged(), cursor)])
    assert sum(count for _, count in merged(batches, combiner, 10**6, cursor)) == PAIRS

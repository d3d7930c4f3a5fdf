"""The RDD jobs that are compared. Each gives a small result that depends on every record."""

import json
from collections.abc import Sequence
from operator import add
from pathlib import Path
from typing import Any
from zlib import crc32

from pyspark import RDD, SparkContext

ParsedLine = tuple[int, int, str]
JobOutput = list[Any]

_BUCKETS = 16


def _parse(line: str) -> ParsedLine:
    fields = json.loads(line)
    return fields["user"], fields["amount"], fields["payload"]


def read(context: SparkContext, files: Sequence[Path], partitions: int = 1) -> RDD[ParsedLine]:
    return context.textFile(",".join(map(str, files)), partitions).map(_parse)


def _totals(pairs: RDD[tuple[Any, int]]) -> JobOutput:
    return sorted(pairs.reduceByKey(add, 2).collect())


def distributed(records: RDD[ParsedLine]) -> JobOutput:
    return _totals(records.map(lambda r: (r[0] % _BUCKETS, r[1] + crc32(r[2].encode()))))


def round_trip(records: RDD[ParsedLine]) -> JobOutput:
    return distributed(records.context.parallelize(records.collect(), records.getNumPartitions()))


def shuffle_all(records: RDD[ParsedLine]) -> JobOutput:
    """Every record crosses a shuffle, where Spark's serializer has most to do."""
    by_user = records.map(lambda r: (r[0], r[2])).groupByKey()
    return _totals(by_user.map(lambda g: (g[0] % _BUCKETS, crc32("".join(sorted(g[1])).encode()))))


def regions(users: int) -> dict[int, tuple[str, int]]:
    return {user: (f"region-{user % _BUCKETS}", user % 7) for user in range(users)}


def _weighted(record: ParsedLine, table: dict[int, tuple[str, int]]) -> tuple[str, int]:
    region, weight = table[record[0]]
    return region, weight * record[1]


def closure(records: RDD[ParsedLine], table: dict[int, tuple[str, int]]) -> JobOutput:
    return _totals(records.map(lambda record: _weighted(record, table)))


def broadcast(records: RDD[ParsedLine], table: dict[int, tuple[str, int]]) -> JobOutput:
    shared = records.context.broadcast(table)
    return _totals(records.map(lambda record: _weighted(record, shared.value)))


def reread(records: RDD[ParsedLine]) -> JobOutput:
    """Three actions over the same parsed records."""
    amounts, payloads = records.map(lambda r: r[1]), records.map(lambda r: r[2])
    return [amounts.sum(), payloads.max(), distributed(records)]


def cached(records: RDD[ParsedLine]) -> JobOutput:
    return reread(records.cache())

"""Backward traces: follow lineage IDs through the shuffles' tables, from outputs to inputs."""

import zlib
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from rowsift.core.addresses import origin_of
from rowsift.core.failures import Identity, ObservedFailure
from rowsift.core.subset import Subset
from rowsift.rdd import local
from rowsift.rdd.lineage import batches
from rowsift.rdd.lineage.batches import Batch, PartialAggregate
from rowsift.rdd.lineage.capture import Capture
from rowsift.rdd.oracle import RddOracle
from rowsift.rdd.plan import Plan

FailuresByKey = Mapping[int, list[int]]
"""For each key's lineage ID, the numbers of the failures that it fed."""


def trace(
    capture: Capture,
    failures: Sequence[ObservedFailure],
    pushdown: RddOracle | None = None,
    visited: set[int] | None = None,
) -> list[Subset]:
    """Find the lineage IDs of all input that fed each failure, in one Spark job per shuffle.

    With `pushdown`, a last combiner's partial results are tested, and where some fail only their
    partitions are traced. `visited` is filled with the lineage IDs of the keys on the way.
    """
    traces = [Subset([failure.lineage.lineage_id]) for failure in failures]
    for origin in sorted(capture.tables, reverse=True):
        owners: dict[int, list[int]] = defaultdict(list)
        for number, lineage_ids in enumerate(traces):
            here = lineage_ids.of_origin(origin)
            traces[number] = lineage_ids - here
            for lineage_id in here:
                owners[lineage_id].append(number)
        if not owners:
            continue
        if visited is not None:
            visited.update(owners)
        read = partial(_all_sources, dict(owners))
        shuffle = capture.plan.shuffle(origin)
        is_last = all(
            failures[n].lineage.lineage_id == lineage_id
            for lineage_id, ns in owners.items()
            for n in ns
        )
        if pushdown and shuffle and shuffle.combiner and is_last:
            identities = [failure.identity for failure in failures]
            read = partial(_failing_sources, capture.plan, pushdown, identities, dict(owners))
        for number, packed in read_table(capture, origin, owners, read):
            traces[number] += Subset(array("Q", zlib.decompress(packed)))
    return traces


def read_table(
    capture: Capture, origin: int, keys: Iterable[int], read: Callable[[Any], Iterable[Any]]
) -> list[Any]:
    """Apply `read` to just those partitions of a shuffle that hold the keys."""
    table = capture.tables[origin]
    partitions = table.getNumPartitions()
    return capture.context.runJob(
        table, read, sorted({lineage_id % partitions for lineage_id in keys})
    )


def _packed(lineage_ids: "array[int]") -> bytes:
    return zlib.compress(lineage_ids, 1)


def _all_sources(owners: FailuresByKey, table: Iterable[Batch]) -> Iterator[tuple[int, bytes]]:
    """Give each failure's number, with the packed lineage IDs that fed its keys."""
    for batch in table:
        found: dict[int, array[int]] = defaultdict(lambda: array("Q"))
        for key, lineage_ids in batches.ids_by_key(batch, owners):
            for number in owners[key]:
                found[number].extend(lineage_ids)
        for number, lineage_ids in found.items():
            yield number, _packed(lineage_ids)


def _failing_sources(
    plan: Plan,
    oracle: RddOracle,
    identities: list[Identity],
    owners: FailuresByKey,
    table: Iterable[Batch],
) -> Iterator[tuple[int, bytes]]:
    """Do as `_all_sources`, but only for the map tasks whose partial aggregates fail, if any do."""
    partials: dict[int, dict[int, list[PartialAggregate]]] = defaultdict(lambda: defaultdict(list))
    for writer, aggregate in batches.aggregates(table, owners, split=False):
        partials[aggregate.key_id][writer].append(aggregate)
    for key, by_writer in partials.items():
        for number in owners[key]:
            known = frozenset([identities[number]])
            failing = [
                aggregates
                for aggregates in by_writer.values()
                if local.outcome(plan, given(aggregates), oracle, known).shown
            ]
            for aggregates in failing or by_writer.values():
                for aggregate in aggregates:
                    yield number, _packed(array("Q", aggregate.lineage_ids))


def given(aggregates: Iterable[PartialAggregate]) -> local.Given:
    """Arrange partial aggregates as `local.run` takes them, in input order."""
    by_origin: dict[int, list[Any]] = defaultdict(list)
    for aggregate in sorted(aggregates, key=lambda aggregate: aggregate.lineage_ids[0]):
        by_origin[origin_of(aggregate.key_id)].append((aggregate.key, aggregate.parts))
    return by_origin

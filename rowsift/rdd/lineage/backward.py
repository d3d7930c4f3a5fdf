"""Backward traces: follow tags through the shuffles' tables, from outputs to inputs."""

import zlib
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from rowsift.core.addresses import origin_of
from rowsift.core.failures import Identity, Sighting
from rowsift.core.subset import Subset
from rowsift.rdd import local
from rowsift.rdd.lineage import batches
from rowsift.rdd.lineage.batches import Batch, Piece
from rowsift.rdd.lineage.capture import Capture
from rowsift.rdd.oracle import Oracle
from rowsift.rdd.plan import Plan

Owners = Mapping[int, list[int]]
"""For each key's tag, the numbers of the failures that it fed."""


def trace(
    capture: Capture,
    failures: Sequence[Sighting],
    pushdown: Oracle | None = None,
    visited: set[int] | None = None,
) -> list[Subset]:
    """For each failure, the tags of all input that fed it, in one Spark job per shuffle.

    With `pushdown`, a last combiner's partial results are tested, and where some fail only their
    partitions are traced. `visited` is filled with the tags of the keys on the way.
    """
    traces = [Subset([failure.clue.tag]) for failure in failures]
    for origin in sorted(capture.tables, reverse=True):
        owners: dict[int, list[int]] = defaultdict(list)
        for number, tags in enumerate(traces):
            here = tags.of_origin(origin)
            traces[number] = tags - here
            for tag in here:
                owners[tag].append(number)
        if not owners:
            continue
        if visited is not None:
            visited.update(owners)
        read = partial(_all_sources, dict(owners))
        shuffle = capture.plan.shuffle(origin)
        is_last = all(failures[n].clue.tag == tag for tag, ns in owners.items() for n in ns)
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
    return capture.context.runJob(table, read, sorted({tag % partitions for tag in keys}))


def _packed(tags: "array[int]") -> bytes:
    return zlib.compress(tags, 1)


def _all_sources(owners: Owners, table: Iterable[Batch]) -> Iterator[tuple[int, bytes]]:
    for batch in table:
        found: dict[int, array[int]] = defaultdict(lambda: array("Q"))
        for key, tags in batches.tags_by_key(batch, owners):
            for number in owners[key]:
                found[number].extend(tags)
        for number, tags in found.items():
            yield number, _packed(tags)


def _failing_sources(
    plan: Plan, oracle: Oracle, identities: list[Identity], owners: Owners, table: Iterable[Batch]
) -> Iterator[tuple[int, bytes]]:
    partials: dict[int, dict[int, list[Piece]]] = defaultdict(lambda: defaultdict(list))
    for writer, piece in batches.pieces(table, owners, split=False):
        partials[piece.key_tag][writer].append(piece)
    for key, by_writer in partials.items():
        for number in owners[key]:
            known = frozenset([identities[number]])
            failing = [
                pieces
                for pieces in by_writer.values()
                if local.outcome(plan, given(pieces), oracle, known).shown
            ]
            for pieces in failing or by_writer.values():
                for piece in pieces:
                    yield number, _packed(array("Q", piece.tags))


def given(pieces: Iterable[Piece]) -> local.Given:
    """Pieces as the local engine takes them, in input order."""
    by_origin: dict[int, list[Any]] = defaultdict(list)
    for piece in sorted(pieces, key=lambda piece: piece.tags[0]):
        by_origin[origin_of(piece.key_tag)].append((piece.key, piece.parts))
    return by_origin

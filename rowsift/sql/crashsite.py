"""Find the group on which a query crashes, keeping every group whole while searching.

Cutting the input instead could make a crash of its own: a sum that cancels, a partner gone.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from rowsift.core.backend import Runner
from rowsift.core.failures import ObservedFailure
from rowsift.search import bisect
from rowsift.spark import catalyst
from rowsift.spark.catalyst import Node, alias
from rowsift.sql.provenance import ProvenanceRewriter
from rowsift.sql.query import Query

_GROUP = "rowsift_group"
_DIGIT_BITS = 16


def crashing_group(
    query: Query, runner: Runner, crash: ObservedFailure
) -> tuple[ProvenanceRewriter, DataFrame] | None:
    """The derivations of a group that crashes. None if the crash comes before any rows meet."""
    for site in query.root.walk():
        rewriter = ProvenanceRewriter(query)
        if site.grouping is not None and site.origins:
            rows = site.children[0]
            group = alias(
                catalyst.hashed(site.grouping or [catalyst.null_like(rows.output[0])]), _GROUP
            )
            traced, carried = rewriter.rows(rows)
            plain = query.without_excluded(rows)
        elif site.kind == "Join" and site.join_type.endswith("Outer") and site.origins:
            rows = site
            traced, carried = rewriter.rows(rows)
            group, plain = alias(catalyst.hashed(carried), _GROUP), traced
        else:
            continue
        used = site.reads() if site.kind == "Aggregate" else None
        columns = [c for c in rows.output if used is None or catalyst.id_of(c) in used]
        with _stored(query, runner, plain.project([*columns, group]).frame(query.spark)) as stored:
            if stored is None:
                continue
            chosen = _search(query, runner, crash, rows, stored)
        rewriter.untraced |= query.root.origins - rows.origins
        return rewriter, traced.project([*carried, group]).frame(query.spark).filter(chosen)
    return None


@contextmanager
def _stored(query: Query, runner: Runner, rows: DataFrame) -> Iterator[DataFrame | None]:
    """The rows, cached, or None if computing them crashes already."""
    rows.persist()
    try:
        yield None if _crash(query, runner, rows) else rows
    finally:
        rows.unpersist()


def _crash(query: Query, runner: Runner, frame: DataFrame) -> ObservedFailure | None:
    query.meter.acted()
    try:
        catalyst.compute_all(frame)
    except Exception as error:
        return runner.crash(error)
    return None


def _search(
    query: Query, runner: Runner, crash: ObservedFailure, rows: Node, stored: DataFrame
) -> Column:
    """A condition that one crashing group meets, found digit by digit of the groups' hashes."""
    chosen = F.lit(True)
    for shift in range(0, 64, _DIGIT_BITS):
        digit = F.shiftrightunsigned(_GROUP, shift).bitwiseAND((1 << _DIGIT_BITS) - 1)
        census = stored.filter(chosen).groupBy(digit).agg(F.min(_GROUP) == F.max(_GROUP))
        is_one_group = {row[0]: row[1] for row in query.collect(census)}

        def among(values: list[int], chosen: Column = chosen, digit: Column = digit) -> Column:
            flags = bytearray(1 << _DIGIT_BITS)
            for value in values:
                flags[value] = 1
            return chosen & (F.lit(flags).substr(digit.cast("int") + 1, F.lit(1)) == F.lit(b"\1"))

        def crashes(values: list[int]) -> bool:
            kept = Node.of(stored.filter(among(values)).drop(_GROUP))
            seen = _crash(query, runner, query.root.replacing([(rows, kept)]).frame(query.spark))
            query.meter.probed()
            return seen is not None and seen.identity == crash.identity

        values = bisect(sorted(is_one_group), crashes, limit=8)
        chosen = among(values)
        if all(is_one_group[value] for value in values):
            break
    return chosen

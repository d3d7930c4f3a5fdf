"""Many probes in one query: each row carries a probe's number, and meets only rows with it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from rowsift.core.backend import Runner
from rowsift.core.failures import Identity, Outcome
from rowsift.core.subset import Subset
from rowsift.inputs.table import ADDRESS
from rowsift.spark import catalyst, settings
from rowsift.spark.catalyst import Expression, Node, alias, attribute
from rowsift.spark.errors import SPARK_ERRORS
from rowsift.spark.expressions import constant
from rowsift.sql.columns import columns_in_use
from rowsift.sql.keys import WRAPPERS, down_to_aggregate
from rowsift.sql.oracle import PROBE
from rowsift.sql.query import Query

_LIMITS = {"GlobalLimit", "LocalLimit"}
_ALWAYS_SOUND = WRAPPERS | {"Deduplicate", "Distinct", "Expand", "Filter", "Generate", "Project"}
_KEEPS_UNMATCHED = {"Inner": (), "Cross": (), "RightOuter": (1,), "FullOuter": (0, 1)}


@dataclass
class Batched:
    """Fast probes for a query. One rewritten query answers them all."""

    query: Query
    runner: Runner
    limit: int = 5_000
    is_batched: bool = True
    _of_nothing: Outcome | None = field(default=None, init=False)

    @staticmethod
    def of(query: Query, runner: Runner) -> Batched | None:
        root = query.root
        if (
            query.is_whole_job
            and root.origins
            and root.is_deterministic()
            and _is_sound(root, True)
        ):
            used = set(columns_in_use(root))
            for origin, table in query.tables.items():
                table.uses_only({position for owner, position in used if owner == origin})
            return Batched(query, runner)
        query.note("The query's probes cannot share a Spark job, so each ran alone.")
        return None

    def outcomes(
        self, subsets: Sequence[Subset], known: frozenset[Identity], survey: bool
    ) -> list[Outcome]:
        query = self.query
        inputs = {origin: self._numbered(origin, subsets) for origin in query.root.origins}
        try:
            with settings.using(query.spark, settings.TINY_QUERIES):
                node, probe = _per_probe(query.root, inputs)
                results = node.project([*query.root.output, probe]).frame(query.spark)
                found = query.oracle.outcomes(results, known)
        except SPARK_ERRORS:
            query.meter.check()
            # Some probe crashed, and took the others with it.
            return [self.runner.probe(subset, known, survey) for subset in subsets]
        return [found.get(number) or self._no_rows(known) for number in range(len(subsets))]

    def _numbered(self, origin: int, subsets: Sequence[Subset]) -> DataFrame:
        probes_of: dict[int, list[int]] = defaultdict(list)
        for number, subset in enumerate(subsets):
            for address in subset.of_origin(origin):
                probes_of[address].append(number)
        alike: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for address, probes in probes_of.items():
            alike[tuple(probes)].append(address)
        listing = [{"addresses": rows, "probes": probes} for probes, rows in alike.items()]
        shape = "array<struct<addresses: array<long>, probes: array<int>>>"
        members = self.query.spark.range(1, numPartitions=1).select(
            F.inline(constant(listing, shape))
        )
        members = members.select(F.explode("addresses").alias(ADDRESS), "probes")
        rows = self.query.tables[origin].held_in_use(Subset(list(probes_of)))
        joined = rows.join(members, ADDRESS).drop(ADDRESS)
        return joined.withColumn(PROBE, F.explode("probes")).drop("probes")

    def _no_rows(self, known: frozenset[Identity]) -> Outcome:
        """The outcome of a probe with no rows. A global aggregate has an output even then."""
        chain = down_to_aggregate(self.query.root)
        if chain is None or chain[-1].grouping:
            return Outcome()
        if self._of_nothing is None:
            self._of_nothing = self.runner.probe(Subset(), known, True)
        return self._of_nothing


def _is_sound(node: Node, is_last: bool) -> bool:
    """Whether probes can share the node. `is_last`: only row-wise operators follow it."""
    if node.origin is not None or not node.origins:
        return True
    if any(subquery.origins for subquery in node.subqueries):
        return False
    if node.kind == "Join":
        # A side without inputs has no probe number for its unmatched rows to carry.
        sound = all(node.children[n].origins for n in _KEEPS_UNMATCHED.get(node.join_type, (0,)))
    elif node.kind == "Union":
        sound = all(child.origins for child in node.children)
    elif node.kind in _LIMITS or (node.kind == "Aggregate" and not node.grouping):
        # A last limit is left out. That can only add failures, and confirmation rejects those.
        sound = is_last
    else:
        sound = node.kind in _ALWAYS_SOUND | {"Aggregate", "Sort", "Window"}
    is_last = is_last and node.kind in WRAPPERS | _LIMITS | {"Filter", "Project", "Sort"}
    return sound and all(_is_sound(child, is_last) for child in node.children)


def _per_probe(node: Node, inputs: Mapping[int, DataFrame]) -> tuple[Node, Expression]:
    """The node for all probes at once, and its column of their numbers if it reads an input."""
    if node.origin is not None:
        rows = Node.of(inputs[node.origin])
        probe = alias(rows.output[-1], PROBE)
        return rows.in_place_of(node, probe), attribute(probe)
    if not node.origins:
        return node, None
    parts = [_per_probe(child, inputs) for child in node.children]
    child, probe = parts[0]
    if node.kind == "Join":
        return _join(node, *parts)
    if node.kind == "Union":
        pairs = zip(node.children, parts, strict=True)
        united = node.over(*(new.project([*old.output, number]) for old, (new, number) in pairs))
        return united, united.output[-1]
    if node.kind == "Project":
        return child.project([*node.computed, probe]), probe
    if node.kind in ("Aggregate", "Deduplicate", "Expand", "Window"):
        return node.widened(child, [probe], [probe]), probe
    return (child if node.kind in WRAPPERS | _LIMITS else node.over(child)), probe


def _join(
    node: Node, left_part: tuple[Node, Expression], right_part: tuple[Node, Expression]
) -> tuple[Node, Expression]:
    (left, on_left), (right, on_right) = left_part, right_part
    if on_left is None or on_right is None:
        return node.over(left, right), on_left or on_right
    condition = catalyst.all_equal([(on_left, on_right)], node.join_condition())
    joined = left.join(right, node.join_type, condition)
    if node.join_type in ("RightOuter", "FullOuter"):
        numbers = joined.output[len(left.output) :] + joined.output[: len(left.output)]
        probe = alias(
            catalyst.first_of(*(c for c in numbers if catalyst.name_of(c) == PROBE)), PROBE
        )
        return joined.project([*node.output, probe]), attribute(probe)
    return joined.project([*node.output, on_left]), on_left

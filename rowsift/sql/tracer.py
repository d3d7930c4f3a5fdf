"""Trace a failure of a query: first to its group's most unusual derivations, then to all."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, zip_longest

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StructField, StructType

from rowsift.core.addresses import origin_of
from rowsift.core.backend import Runner
from rowsift.core.candidates import CandidateSet, beside_twins
from rowsift.core.failures import ObservedFailure
from rowsift.core.subset import Subset
from rowsift.search import TooMany
from rowsift.search.ranking import ranked
from rowsift.spark import catalyst
from rowsift.spark.catalyst import alias
from rowsift.spark.expressions import EXACT_JSON
from rowsift.sql.crashsite import crashing_group
from rowsift.sql.keys import down_to_aggregate, key_ids
from rowsift.sql.partners import Partners
from rowsift.sql.provenance import ProvenanceRewriter
from rowsift.sql.query import Query

_BUCKETS = 16

Derivation = tuple[int, ...]


@dataclass(frozen=True)
class QueryTracer:
    query: Query
    runner: Runner

    def candidate_sets(self, failure: ObservedFailure) -> Iterator[CandidateSet]:
        with self.query.or_black_box():
            try:
                found = (
                    crashing_group(self.query, self.runner, failure)
                    if failure.is_crash
                    else self._behind(failure)
                )
            except TooMany:
                return
            if found and found[0].addresses:
                group = _Group(self.query, *found)
                if not failure.is_crash and not group.rewriter.untraced:
                    yield group.likeliest()
                yield group.whole()

    def _behind(self, failure: ObservedFailure) -> tuple[ProvenanceRewriter, DataFrame]:
        """The derivations of an output. Spark pushes the filter on its key towards the scans."""
        root, key = self.query.root, self.query.oracle.key
        positions = range(len(root.output)) if key is None else key
        rewriter, aggregate = ProvenanceRewriter(self.query), down_to_aggregate(root)
        is_group = key is not None and {catalyst.id_of(root.output[n]) for n in key} <= key_ids(
            root
        )
        node, carried = (
            rewriter.groups(aggregate) if aggregate and is_group else rewriter.rows(root)
        )
        named = [alias(root.output[n], f"c{n}") for n in positions]
        rows = node.project(named + carried).frame(self.query.spark)
        fields = [StructField(f.name, f.dataType) for f in rows.schema.fields[: len(named)]]
        wanted = F.from_json(F.lit(failure.lineage), StructType(fields), EXACT_JSON)
        for field in fields:
            if "map<" not in field.dataType.simpleString():  # Maps cannot be compared.
                rows = rows.filter(F.col(field.name).eqNullSafe(wanted[field.name]))
        return rewriter, rows


@dataclass(frozen=True)
class _Group:
    query: Query
    rewriter: ProvenanceRewriter
    rows: DataFrame

    def likeliest(self) -> CandidateSet:
        unusual, ordinary = self._sample
        derivations = list(dict.fromkeys(unusual + ordinary))
        return CandidateSet(
            Subset(list(chain.from_iterable(derivations))), derivations, self._peers
        )

    def whole(self) -> CandidateSet:
        address = F.explode(F.array(*self.rewriter.addresses)).alias("address")
        words = (
            self.rows.select(address)
            .dropna()
            .groupBy(F.shiftright("address", 6))
            .agg(F.expr("bit_or(shiftleft(1L, cast(address & 63 AS int)))"))
        )
        candidates = Subset.of_words(self.query.collect(words))
        for origin in self.rewriter.untraced:
            candidates += self.query.tables[origin].everything() - self.query.excluded
        measured = self.rewriter.measured_inputs()
        extremes = (a for rows in self._sample[0] for a in rows if origin_of(a) in measured)
        unusual = list(dict.fromkeys([*self._partners.duplicates, *extremes]))
        return CandidateSet(candidates, peers=self._peers, complete=True, unusual=unusual)

    @cached_property
    def _sample(self) -> tuple[list[Derivation], list[Derivation]]:
        """In one pass: the extremes of each measure, likeliest first, and some at random."""
        addresses, measures = list(self.rewriter.addresses), self.rewriter.measures
        shuffled = F.xxhash64(*addresses)
        # NaN is greater than any number, so a null is picked too.
        values = [F.coalesce(F.col(m).cast("double"), F.lit(float("nan"))) for m in measures]

        def greatest(value: Column) -> Column:
            return F.struct(F.max(value), F.array(*(F.max_by(a, value) for a in addresses)))

        picks = [greatest(shuffled), *(greatest(v) for value in values for v in (value, -value))]
        buckets = self.query.collect(
            self.rows.groupBy(F.pmod(shuffled, F.lit(_BUCKETS))).agg(*picks)
        )
        by_measure = []
        for high in range(2, len(picks), 2):
            extremes = [(b[high][0], b[high][1]) for b in buckets]
            extremes += [(-b[high + 1][0], b[high + 1][1]) for b in buckets]
            by_measure.append([_present(rows) for _, rows in ranked(extremes, lambda e: e[:1])])
        unusual = [rows for rows in chain.from_iterable(zip_longest(*by_measure)) if rows]
        return unusual, [_present(bucket[1][1]) for bucket in buckets]

    @cached_property
    def _partners(self) -> Partners:
        return Partners(self.query, self.rewriter, self.rows)

    @cached_property
    def _judged_inputs(self) -> set[int]:
        """If the oracle reads nothing but the key, the inputs that supply what it reads."""
        root = self.query.root
        tested = {catalyst.id_of(root.output[n]) for n in self.query.oracle.tested_positions()}
        return self.rewriter.inputs_behind(tested) if tested <= key_ids(root) else set()

    def _peers(self, cause: Subset, address: int) -> Iterator[Subset] | None:
        if twins := self._partners.twins_in(cause):
            return beside_twins(twins, address)
        if origin_of(address) in self._judged_inputs:
            # The record with a wrong key may be alone in its group. Then it is tried left out.
            return iter([*self._others(cause, address)] or [Subset()])
        ordinary = Subset(list(chain.from_iterable(self._sample[1])))
        if self._partners.only_matches(cause, address, ordinary):
            return None
        return self._others(cause, address)

    def _others(self, cause: Subset, address: int) -> Iterator[Subset]:
        return (
            Subset(rows)
            for rows in self._sample[1]
            if not any(other in cause for other in rows if origin_of(other) == origin_of(address))
        )


def _present(addresses: list[int | None]) -> Derivation:
    return tuple(address for address in addresses if address is not None)

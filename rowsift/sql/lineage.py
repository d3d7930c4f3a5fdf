"""Follow outputs back to input rows, block by block. Each block takes at most one query."""

from collections import deque
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from pyspark.sql import functions as F

from rowsift.core.subset import Subset
from rowsift.spark import settings
from rowsift.spark.crashes import crash_of
from rowsift.spark.errors import SPARK_ERRORS
from rowsift.sql.bitmaps import addresses_in
from rowsift.sql.descent import Wanted, blocks_at, groups_behind
from rowsift.sql.operators import SqlOperator
from rowsift.sql.provenance import Block, Demand, Derivation, records_in
from rowsift.sql.query import Query
from rowsift.sql.sideways import with_listed_keys

MOST_DERIVATIONS = 5_000
_MOST_MEASURES = 8
_MOST_JOINED = 2_000_000
"""Once a task has joined so many rows to partners that are only sought, these are deferred."""
_NO_BROADCAST = {"spark.sql.autoBroadcastJoinThreshold": "-1"}


class Traced(NamedTuple):
    wanted: Wanted
    block: Block
    rows: list[Derivation]
    is_complete: bool
    is_by_size: bool


@dataclass
class Lineage:
    blocks: list[Traced] = field(default_factory=list)
    unstable: set[int] = field(default_factory=set)
    """The inputs of which taking a row out may do something else here than in the whole input."""
    blurred: set[int] = field(default_factory=set)
    """The inputs behind a block that stands for another too, whose columns have other ids."""
    untraced: set[int] = field(default_factory=set)
    """The inputs behind the blocks that an incomplete lineage has left out."""

    @property
    def is_complete(self) -> bool:
        return all(traced.is_complete for traced in self.blocks)

    @property
    def only_loses_rows(self) -> bool:
        return not self.unstable and all(traced.block.only_loses_rows for traced in self.blocks)

    def not_giving(self, columns: set[int]) -> Subset:
        """The rows that take part only where their input gives none of these columns."""
        giving = [
            row.addresses[place]
            for traced in self.blocks
            for place, leaf in enumerate(traced.block.leaves)
            if not columns.isdisjoint(leaf.output)
            for row in traced.rows
        ]
        others = self.records() - Subset([address for address in giving if address is not None])
        return others - others.of_origins(self.blurred)

    def records(self) -> Subset:
        return records_in(row for traced in self.blocks for row in traced.rows)


@dataclass
class LineageTracer:
    query: Query
    seeks_all_extremes: bool = False
    """Of too many rows, keep the extremes also in numbers that do not reach the oracle."""
    _earlier: dict[Hashable, list[Traced]] = field(default_factory=dict)
    _whole: dict[int, Subset] = field(default_factory=dict)

    def of_outputs(self, demand: Demand, limit: int = MOST_DERIVATIONS) -> Lineage:
        return self.behind([Wanted(self.query.root, demand)], self.query.root, limit)

    def behind(
        self, starts: Iterable[Wanted], top: SqlOperator, limit: int = MOST_DERIVATIONS
    ) -> Lineage:
        """With all that the scalar subqueries within `top` read."""
        found = [s for o in top.walk() for s in o.subqueries if s.origins and not s.is_idle]
        scalars = {scalar.digest: scalar for scalar in found}
        lineage = Lineage(unstable={origin for scalar in found for origin in scalar.origins})
        if len(scalars) < len(found):
            lineage.blurred |= lineage.unstable
        pending = deque([*starts, *(Wanted(scalar, Demand()) for scalar in scalars.values())])
        while pending:
            for wanted in blocks_at(self.query, pending.popleft(), lineage.unstable):
                if self._is_in_vain(wanted, lineage, limit):
                    lineage.untraced |= wanted.operator.origins
                    continue
                traced = self._traced(wanted, limit)
                if traced.wanted.operator is not wanted.operator:
                    lineage.blurred |= wanted.operator.origins
                if traced not in lineage.blocks:
                    lineage.blocks.append(traced)
                    lineage.unstable |= traced.block.unstable
                    own = traced.wanted.own or traced.block.demand
                    pending += groups_behind(traced.block, traced.rows, traced.is_complete, own)
        return lineage

    def _is_in_vain(self, wanted: Wanted, lineage: Lineage, limit: int) -> bool:
        """A large sample gains little from rows that only choose others."""
        leaves = (each for each in wanted.operator.walk() if each.origin is not None)
        is_large = sum(len(traced.rows) for traced in lineage.blocks) > 2 * limit
        is_telling = any(not self.query.tested.isdisjoint(leaf.output) for leaf in leaves)
        return is_large and not is_telling and not lineage.is_complete

    def seeking_all_extremes(self) -> "LineageTracer":
        return LineageTracer(self.query, True, self._earlier, self._whole)

    def all_records(self, lineage: Lineage) -> Subset:
        """At least the whole of an incomplete lineage, as addresses alone."""
        found = lineage.records()
        for origin in lineage.untraced:
            found += self.query.tables[origin].everything() - self.query.excluded
        for block in (traced.block for traced in lineage.blocks if not traced.is_complete):
            members = (member for group in block.groups.values() for member in group.members)
            for origin in set().union(*(member.origins for member in members)):
                found += self.query.tables[origin].everything() - self.query.excluded
            if block.inputs:
                found += self._all_in(block)
        return found

    def _all_in(self, block: Block) -> Subset:
        """One pass serves each of the block's inputs."""
        if block.plan not in self._whole:
            slots = F.array(*map(self.query.plans.address_in, block.inputs))
            rows = self.query.plans.frame(block.plan).select(F.explode(slots).alias("address"))
            self.query.meter.acted()
            self._whole[block.plan] = addresses_in(rows, "address")
        return self._whole[block.plan]

    def _traced(self, wanted: Wanted, limit: int) -> Traced:
        top, demand, _, own = wanted
        measures = self._measures(wanted)
        by_size = bool(self.query.tested & {*measures} or (measures and self.seeks_all_extremes))
        known = self._earlier.setdefault((top.digest, *map(top.output.index, demand.columns)), [])
        for earlier in known:
            values = earlier.block.demand.values
            is_same = demand.values == values and earlier.is_by_size >= by_size
            is_same &= own in (None, earlier.wanted.own)
            if is_same or (earlier.is_complete and demand.values <= values):
                return earlier._replace(
                    rows=[r for r in earlier.rows if r.columns in demand.values]
                )
        block = Block(self.query, top, demand, _has_many_partners)
        if block.inputs or any(group.keys for group in block.groups.values()):
            with self.query.for_few_outputs():
                try:
                    bounded = partial(self.query.plans.at_most, rows_a_task=_MOST_JOINED)
                    plan = with_listed_keys(self.query, block.plan, top, demand)
                    plan = bounded(plan) if block.sought else plan
                    rows = block.collect(plan, limit + 1, measures, by_size, own)
                except SPARK_ERRORS as error:
                    self.query.meter.check()
                    # Traced rows are wider than Spark reckons, so a side may not fit the driver.
                    is_too_wide = "broadcast" in crash_of(error).summary
                    if not (block.sought or is_too_wide):
                        raise
                    block = Block(self.query, top, demand, lambda _: True)
                    with settings.using(self.query.spark, _NO_BROADCAST if is_too_wide else {}):
                        rows = block.collect(block.plan, limit + 1, measures, by_size, own)
        else:
            rows = [Derivation(codes, [], [], [()] * len(block.groups)) for codes in demand.values]
        asked_for = [row for row in rows if row.columns in demand.values]
        known.append(Traced(wanted, block, asked_for, len(rows) <= limit, by_size))
        return known[-1]

    def _measures(self, wanted: Wanted) -> list[int]:
        """The numbers by which to tell unusual rows: at best, those that reach the oracle."""
        top, demand, reader, _ = wanted
        taken = {*demand.columns, *(reader.keys.values() if reader else ())}
        own = [column for column in top.output if top.is_numeric(column) and column not in taken]
        # A part of a union has other ids for the columns that its reader names.
        numbers = (reader.arguments if reader and top in reader.children else None) or own
        return ([n for n in numbers if n in self.query.tested] or numbers)[:_MOST_MEASURES]


def _has_many_partners(join: SqlOperator) -> bool:
    """Joining them would multiply the rows, as where a table seeks partners in itself."""
    left, right = join.children
    return bool(left.origins & right.origins) or any(each.seeks_partners for each in right.walk())

"""Among joined rows, tell those that are at fault from those that they merely needed to match."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import isfinite

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from rowsift.core.addresses import origin_of
from rowsift.core.subset import Subset
from rowsift.inputs.table import ADDRESS
from rowsift.spark import settings
from rowsift.spark.expressions import named
from rowsift.sql.provenance import ProvenanceRewriter
from rowsift.sql.query import Query

_FEW_DUPLICATES = 32


@dataclass(frozen=True)
class Partners:
    query: Query
    rewriter: ProvenanceRewriter
    rows: DataFrame
    _odd: dict[bytes, set[int]] = field(default_factory=dict)

    def twins_in(self, cause: Subset) -> Subset:
        """Rows of the cause that share a join key which should be unique."""
        origins = set(self.rewriter.addresses.values())
        repeated = {origin for origin in origins if len(cause.of_origin(origin)) > 1}
        if len(origins) < 2 or not repeated or not repeated & self._looked_up:
            return Subset()
        twins = cause & self.duplicates
        return twins if len(twins) > 1 else Subset()

    def only_matches(self, cause: Subset, address: int, ordinary: Subset) -> bool:
        """Whether the row gives the aggregates nothing, or nothing odd where another row does."""
        measured = self.rewriter.measured_inputs()
        if len(measured & set(map(origin_of, cause))) > 1:
            name = cause.fingerprint()
            if name not in self._odd:
                self._odd[name] = {o for o in measured if self._stands_out(o, cause, ordinary)}
            measured = self._odd[name] or measured
        return bool(measured) and origin_of(address) not in measured

    @cached_property
    def duplicates(self) -> Subset:
        """Rows that share a join key with another row of their input, where that is rare."""
        addresses, found = self.rewriter.addresses, Subset()
        for column, origin in addresses.items() if len(addresses) > 1 else ():
            if origin in self._looked_up:
                others = [other for other in addresses if other != column]
                twins = self.rows.groupBy(*others).agg(F.collect_set(column).alias("twins"))
                rows = twins.filter(F.size("twins") > 1).select(F.explode("twins")).distinct()
                listed = self.query.collect(rows.limit(_FEW_DUPLICATES + 1))
                if len(listed) <= _FEW_DUPLICATES:
                    found += Subset([row[0] for row in listed])
        return found

    @cached_property
    def _looked_up(self) -> set[int]:
        """All inputs but the facts: the largest of those whose values are aggregated."""
        origins, tables = set(self.rewriter.addresses.values()), self.query.tables
        facts = self.rewriter.measured_inputs() or origins
        if len(facts) > 1:
            facts = {max(facts, key=lambda origin: len(tables[origin].everything()))}
        return origins - facts

    def _stands_out(self, origin: int, cause: Subset, ordinary: Subset) -> bool:
        table, positions = self.query.tables[origin], self.rewriter.measured_numbers(origin)
        if not positions:
            return False
        own = cause.of_origin(origin)
        others = ordinary.of_origin(origin) - own
        numbers = [named(table.frame.columns[position]).cast("double") for position in positions]
        held = table.held_in_use(own + others).select(ADDRESS, *numbers)
        with settings.using(self.query.spark, settings.TINY_QUERIES):
            rows = self.query.collect(held)
        return any(
            _lies_outside(row[column], [usual[column] for usual in rows if usual[0] in others])
            for row in rows
            if row[0] in own
            for column in range(1, len(positions) + 1)
        )


def _lies_outside(value: float | None, others: Sequence[float | None]) -> bool:
    """Whether a value is further from the others than they are spread, or there are no others."""
    usual = [other for other in others if other is not None and isfinite(other)]
    if value is None or not usual:
        return True
    reach = max(usual) - min(usual)
    return not min(usual) - reach <= value <= max(usual) + reach

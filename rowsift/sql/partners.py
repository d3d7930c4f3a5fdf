"""Among joined rows, tell those that are at fault from those that they merely needed to match."""

from dataclasses import dataclass, field
from functools import cached_property

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from rowsift.core.addresses import origin_of
from rowsift.core.subset import Subset
from rowsift.search.ranking import oddest
from rowsift.sql.provenance import ProvenanceRewriter
from rowsift.sql.query import Query
from rowsift.sql.reach import oddities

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
                scores: dict[int, float] = {}
                for origin in measured:
                    numbers = self.rewriter.measured_numbers(origin)
                    scores |= oddities(self.query, origin, numbers, cause, ordinary)
                self._odd[name] = set(map(origin_of, oddest(scores)))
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

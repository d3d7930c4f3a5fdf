"""Name failing outputs within a query, and compute them again without some input rows."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType

from rowsift.core.addresses import origin_of
from rowsift.core.backend import Runner
from rowsift.core.failures import ObservedFailure, Outcome
from rowsift.core.subset import Subset
from rowsift.spark.errors import SPARK_ERRORS
from rowsift.spark.expressions import EXACT_JSON
from rowsift.sql.descent import only_outputs
from rowsift.sql.provenance import Demand
from rowsift.sql.query import Query


def demand_for(query: Query, failures: Sequence[ObservedFailure]) -> Demand:
    """By their keys, or if they have none, by their rows."""
    root, oracle = query.root, query.oracle
    columns = tuple(root.output[position] for position in oracle.traced_positions)
    if not columns:
        return Demand()
    text = f"[{','.join(failure.lineage for failure in failures)}]"
    parsed = F.from_json(F.lit(text), ArrayType(oracle.traced_type), EXACT_JSON)
    codes = query.plans.codes(query.spark.sql("VALUES (1)").select(parsed))
    return Demand(columns, frozenset(map(tuple, codes))).only({c: c for c in query.naming})


@dataclass
class OutcomesWithout:
    """A query on the full input for each removal. Of outputs with a key, it computes one."""

    query: Query
    runner: Runner
    failure: ObservedFailure
    _seen: dict[Hashable, Outcome] = field(default_factory=dict)

    def __call__(self, removals: Sequence[Subset]) -> list[Outcome]:
        alike = {self._name(removed): removed for removed in removals}
        new = {name: removed for name, removed in alike.items() if name not in self._seen}
        self._seen |= {name: self._outcome(removed) for name, removed in new.items()}
        return [self._seen[self._name(removed)] for removed in removals]

    def _name(self, removed: Subset) -> Hashable:
        """Without one of two copies, the query gets the same rows as without the other."""
        query = self.query
        if len(removed) == 1 and (address := min(removed)) in query.held and not query.heeds_order:
            leaf = query.leaves[origin_of(address)]
            if content := query.plans.content(leaf.number, address):
                return leaf.origin, content
        return removed.fingerprint()

    def _outcome(self, removed: Subset) -> Outcome:
        query, known = self.query, frozenset([self.failure.identity])
        if not removed and not self.failure.is_distinct and (first := query.oracle.first_outcome):
            return first
        oracle = query.oracle
        outcome_of = oracle.outcome_of_few if self.failure.is_distinct else oracle.outcome_among
        try:
            plan = self._plan  # It may list join keys, which no removal must thin out.
            with query.without(removed), query.for_few_outputs():
                outcome = outcome_of(query.plans.frame(plan), known)
        except SPARK_ERRORS as error:
            outcome = self.runner.crash(error).as_outcome(known)
        query.meter.probed()
        return outcome

    @cached_property
    def _plan(self) -> int:
        query, failure = self.query, self.failure
        return only_outputs(
            query, demand_for(query, [failure]) if failure.is_distinct else Demand()
        )

"""Name failing outputs within a query, and compute them again without some input rows."""

from collections.abc import Sequence

from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType

from rowsift.core.backend import Runner
from rowsift.core.failures import ObservedFailure, Outcome
from rowsift.core.subset import Subset
from rowsift.spark.errors import SPARK_ERRORS
from rowsift.spark.expressions import EXACT_JSON
from rowsift.sql.lineage import only_outputs
from rowsift.sql.provenance import Demand
from rowsift.sql.query import Query

_TELLING = 6


def demand_for(query: Query, failures: Sequence[ObservedFailure]) -> Demand:
    """By their keys, or if they have none, by their rows."""
    root, oracle = query.root, query.oracle
    columns = tuple(root.output[position] for position in oracle.traced_positions)
    if not columns:
        return Demand()
    text = f"[{','.join(failure.lineage for failure in failures)}]"
    parsed = F.from_json(F.lit(text), ArrayType(oracle.traced_type), EXACT_JSON)
    codes = query.plans.codes(query.spark.sql("VALUES (1)").select(parsed))
    kept = [column for column in columns if root.categories[column] != "other"]
    if oracle.key is None:  # A few columns tell a row, and each costs the optimiser a filter.
        kept = root.identifying(columns)
        kept = kept[:_TELLING] + [c for c in kept[_TELLING:] if c in query.tested][:_TELLING]
    return Demand(columns, frozenset(map(tuple, codes))).only({c: c for c in kept})


def outcomes_without(
    query: Query, runner: Runner, failure: ObservedFailure, removals: Sequence[Subset]
) -> list[Outcome]:
    """A query on the full input for each. Of outputs with a key, it computes the failing one."""
    known = frozenset([failure.identity])
    demand = demand_for(query, [failure]) if failure.is_distinct else Demand()
    plan, outcomes = only_outputs(query, demand), []
    for removed in removals:
        try:
            with query.without(removed):
                outcomes.append(query.oracle.outcome_among(query.plans.frame(plan), known))
        except SPARK_ERRORS as error:
            outcomes.append(runner.crash(error).as_outcome(known))
        query.meter.probed()
    return outcomes

"""Look at a whole table for a pattern: sample it, label it, and find the rows of a predicate."""

import re
from collections.abc import Sequence

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from rowsift.core.addresses import origin_of
from rowsift.core.candidates import CandidateSet
from rowsift.core.failures import ObservedFailure, Outcome
from rowsift.core.subset import Subset
from rowsift.core.survey import Condition, InputSurvey, Labels, Matches, Values
from rowsift.inputs.table import ADDRESS, TableSource
from rowsift.search.patterns import MANY
from rowsift.spark import settings
from rowsift.spark.expressions import as_json_of, named
from rowsift.sql.lineage import MOST_DERIVATIONS, LineageTracer
from rowsift.sql.outputs import demand_for
from rowsift.sql.predicates import as_sql, testables
from rowsift.sql.provenance import Block, Demand
from rowsift.sql.query import Query

_MOST_ATTRIBUTES = 80
_LONGEST_VALUE = 101
_KEYS_NAMED = 200
_LOTS = 1_000_000


class TableSurvey(InputSurvey):
    labels_by_lineage = True

    def __init__(
        self,
        table: TableSource,
        tracer: LineageTracer | None,
        is_replayable: bool,
        excluded: Subset,
    ) -> None:
        """Without a tracer, the job is a black box, and any number may be what it gets wrong."""
        self._tracer, query = tracer, tracer.query if tracer else None
        self._table, self._query, self._excluded = table, query, excluded.of_origin(table.origin)
        self._is_replayable, schema = is_replayable, table.frame.schema
        self._files = table.frame.inputFiles() if table.files else []
        if table.reads_copies:
            self._files = []  # Spark reads copies of them, under other names.
        measures = {n for n, column in enumerate(schema) if column.dataType.typeName() != "string"}
        if query is not None:
            measures = query.positions_among(table.origin, query.tested)
        found = testables(schema, measures, self._files)
        first = sorted(found, key=lambda t: not (t.attribute.is_measure or t.position is None))
        self.tested = [each for each in found if each in first[:_MOST_ATTRIBUTES]]
        self.attributes = [each.attribute for each in self.tested]

    def values(self, records: Subset) -> dict[int, Values]:
        texts = (f"left(CAST({a.name} AS string), {_LONGEST_VALUE})" for a in self.attributes)
        rows = self._table.addressed_among(records).selectExpr(
            ADDRESS, f"array({', '.join(texts)})"
        )
        return dict(sorted(map(tuple, rows.collect())))

    def matching(self, conditions: Sequence[Condition]) -> Matches:
        where = as_sql(conditions, self.tested)
        with settings.using(self._rows.sparkSession, settings.ONE_JOB):
            return Matches(addresses_in(self._rows.filter(where), ADDRESS), where)

    def outcome_without(
        self, matches: Matches, share_of_others: float | None, failure: ObservedFailure
    ) -> Outcome | None:
        """The predicate is a far cheaper filter than its rows' addresses."""
        if (query := self._query) is None or not self._is_replayable or failure.is_crash:
            return None
        if not matches.where:
            return None
        gone = f"coalesce({matches.where}, false)"
        if share_of_others is not None:
            gone = f"NOT {gone} AND pmod(xxhash64({ADDRESS}), {_LOTS}) < {share_of_others * _LOTS}"
        rows = self._rows.filter(f"NOT ({gone})")
        with query.reading(self._table.origin, rows), query.for_few_outputs():
            result = query.plans.frame(query.root.number)
            return query.oracle.outcome_among(result, frozenset([failure.identity]))

    def later_copies(self, identifier: int | None, within_files: bool = False) -> Subset:
        """A second load may differ in what the job does not read, such as the time of loading."""
        names, query = self._table.frame.columns, self._query
        if identifier is None and len(self._files) < 2 and not within_files:
            return Subset()
        if identifier is not None:
            read = query.in_use[self._table.origin] if query else ()
            used = {*read, self.tested[identifier].position}
            if query is None or len(used) == len(names):
                return Subset()
            names = [name for position, name in enumerate(names) if position in used]
        # A copy's name is mostly the original's with something added.
        path = F.col("_metadata.file_path") if self._files else F.lit("")
        types = dict(self._table.frame.dtypes)
        parts = (
            as_json_of([n]) if re.search("map<|variant", types[n]) else named(n) for n in names
        )
        file = F.shiftleft(F.length(path).cast("long"), 32) + F.crc32(path)
        rows = self._rows.select(ADDRESS, F.xxhash64(*parts).alias("content"), file.alias("file"))
        order = Window.partitionBy("content").orderBy("file", ADDRESS)
        numbered = rows.withColumn("copy", F.row_number().over(order))
        return addresses_in(numbered.filter("copy > 1"), ADDRESS)

    def seems_common(
        self, failure: ObservedFailure, candidates: CandidateSet, culprit: Subset
    ) -> bool:
        return not failure.is_crash or len(self._own(candidates.alike or ())) >= MANY - 1

    def failing_alone(
        self, failures: Sequence[ObservedFailure], candidates: CandidateSet, sample: Subset
    ) -> Labels | None:
        """For wrong outputs, this is their whole lineage. Under a grouping, it is only a guess."""
        if (tracer := self._tracer) is None:
            return None
        query = tracer.query
        if failures[0].is_crash:
            return self._raising(query, candidates)
        is_row_wise = not any(o.is_grouping or o.subqueries for o in query.root.walk())
        if is_row_wise or len(failures) > _KEYS_NAMED:
            true = query.plans.codes(query.spark.sql("SELECT array(struct(true))"))
            demand = Demand((query.root.output[-2],), frozenset(map(tuple, true)))
        else:
            demand = demand_for(query, failures)
        if is_row_wise:
            block = Block(query, query.root, demand)
            return Labels(self._in_block(query, block, block.plan), is_evident=True)
        return Labels(tracer.all_records(tracer.of_outputs(demand)).of_origin(self._table.origin))

    def _raising(self, query: Query, candidates: CandidateSet) -> Labels | None:
        if candidates.alike is None or query.raising is None:
            return None
        if len(candidates.alike) < MOST_DERIVATIONS // 2:
            return Labels(self._own([candidates.records, *candidates.alike]), is_evident=True)
        return Labels(self._in_block(query, *query.raising), is_evident=True)

    def _in_block(self, query: Query, block: Block, plan: int) -> Subset:
        own = [slot for slot, origin in block.inputs.items() if origin == self._table.origin]
        if len(own) != 1:  # Of a row and its partner in the same table, one may be innocent.
            return Subset()
        return addresses_in(query.plans.frame(plan), query.plans.address_in(own[0]))

    def _own(self, sets: Sequence[Subset]) -> Subset:
        return Subset(
            [a for records in sets for a in records if origin_of(a) == self._table.origin]
        )

    @property
    def _rows(self) -> DataFrame:
        return self._table.addressed(without=self._excluded)


def addresses_in(rows: DataFrame, column: str) -> Subset:
    words = (
        rows.selectExpr(f"{column} AS address")
        .dropna()
        .groupBy(F.expr("shiftright(address, 6)"))
        .agg(F.expr("bit_or(shiftleft(1L, cast(address & 63 AS int)))"))
    )
    return Subset.of_words(words.collect())

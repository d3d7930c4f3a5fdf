"""Look at a whole table for a pattern: sample it, label it, and find the rows of a predicate."""

from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import reduce

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.types import IntegralType

from rowsift.core.addresses import origin_of
from rowsift.core.candidates import CandidateSet
from rowsift.core.failures import ObservedFailure, Outcome
from rowsift.core.subset import Subset
from rowsift.core.survey import Condition, InputSurvey, Labels, LaterCopies, Matches, Values
from rowsift.inputs.table import ADDRESS, TableSource
from rowsift.search.patterns import MANY
from rowsift.spark import settings
from rowsift.spark.catalyst import Node
from rowsift.sql.bitmaps import addresses_in, from_words, words_of
from rowsift.sql.contents import content_hash
from rowsift.sql.lineage import MOST_DERIVATIONS, LineageTracer
from rowsift.sql.outputs import demand_for
from rowsift.sql.predicates import as_sql, testables
from rowsift.sql.provenance import Block, Demand
from rowsift.sql.query import Query
from rowsift.sql.repeated_keys import repeated_keys

_MOST_ATTRIBUTES = 80
_LONGEST_VALUE = 101
_KEYS_NAMED = 200
_LOTS = 1_000_000
_COMPARED, _OFTEN, _NEARLY_ALL = 64, 4, 0.9


class TableSurvey(InputSurvey):
    labels_by_lineage = True

    def __init__(
        self,
        table: TableSource,
        tracer: LineageTracer | None,
        is_replayable: bool,
        excluded: Subset,
        in_use: set[int] | None = None,
    ) -> None:
        """Without a tracer, the job is a black box, and any number `in_use` may be at fault."""
        self._tracer, query = tracer, tracer.query if tracer else None
        self._table, self._query, self._excluded = table, query, excluded.of_origin(table.origin)
        self._is_replayable, schema = is_replayable, table.frame.schema
        self._files = table.frame.inputFiles() if table.files else []
        if table.reads_copies:
            self._files = []  # Spark reads copies of them, under other names.
        measures = {n for n, column in enumerate(schema) if column.dataType.typeName() != "string"}
        measures = measures if in_use is None else measures & in_use
        if query is not None:
            measures = query.positions_among(table.origin, query.tested)
        found = testables(schema, measures, self._files)
        first = sorted(found, key=lambda t: not (t.attribute.is_measure or t.position is None))
        self.tested = [each for each in found if each in first[:_MOST_ATTRIBUTES]]
        self.attributes = [each.attribute for each in self.tested]

    def values(self, records: Subset) -> dict[int, Values]:
        rows = self._table.addressed_among(records).selectExpr(ADDRESS, self._texts)
        return dict(sorted(map(tuple, rows.collect())))

    def matching(self, conditions: Sequence[Condition], drawn_share: float = 0) -> Matches:
        where = as_sql(conditions, self.tested)
        rows = self._rows.filter(where)
        with settings.using(rows.sparkSession, settings.ONE_JOB):
            if not drawn_share:
                return Matches(addresses_in(rows, ADDRESS), where)
            own = f"if({_by_lot(drawn_share)}, struct({ADDRESS}, {self._texts}), NULL)"
            words = words_of(rows, ADDRESS, beside=f"collect_list({own})").collect()
        drawn = dict(sorted(tuple(row) for word in words for row in word[2]))
        return Matches(from_words(words), where, drawn=drawn)

    def outcomes_without(
        self, matches: Matches, share_of_others: float, failure: ObservedFailure
    ) -> list[Outcome] | None:
        """In one query. The predicate is a far cheaper filter than its rows' addresses."""
        if (query := self._query) is None or not self._is_replayable or failure.is_crash:
            return None
        own, parts = f"coalesce({matches.where}, false)", list[DataFrame]()
        key = query.oracle.keys_of(frozenset([failure.identity]))[0]
        for gone in [own, f"NOT {own} AND {_by_lot(share_of_others)}"][: 1 + bool(share_of_others)]:
            with query.reading(self._table.origin, self._rows.filter(f"NOT ({gone})")):
                result = query.plans.frame(query.root.number)
            fails, keys = map(F.col, result.columns[-2:])
            parts.append(result.select(F.lit(len(parts)), fails, keys == key))
        counts: list[Counter[tuple[bool, bool]]] = [Counter() for _ in parts]
        both = reduce(DataFrame.union, parts).toDF("part", "fails", "is_own")
        query.meter.acted()
        with query.for_few_outputs():
            for part, is_wrong, is_own, count in both.groupBy(*both.columns).count().collect():
                counts[part][is_wrong, is_own] = count
        outcomes = []
        for each in counts:
            failing = sum(count for (is_wrong, _), count in each.items() if is_wrong)
            own_key = {key: bool(each[True, True])} if each[True, True] + each[False, True] else {}
            outcomes.append(query.oracle.outcome_of(each.total(), failing, own_key))
        return outcomes

    def later_copies(self, identifier: int | None, among: Subset | None = None) -> LaterCopies:
        """A second load may differ in what the job does not read, such as the time of loading."""
        names, query = self._table.frame.columns, self._query
        if identifier is None and len(self._files) < 2 and among is None:
            return LaterCopies(Subset(), {})
        if identifier is not None:
            read = query.in_use[self._table.origin] if query else ()
            used = {*read, self.tested[identifier].position}
            if query is None or len(used) == len(names):
                return LaterCopies(Subset(), {})
            names = [name for position, name in enumerate(names) if position in used]
        # A copy's name is mostly the original's with something added.
        path = F.col("_metadata.file_path") if self._files else F.lit("")
        content = content_hash(self._table.frame, names)
        file = F.shiftleft(F.length(path).cast("long"), 32) + F.crc32(path)
        rows = self._rows if among is None else self._table.addressed_among(among)
        rows = rows.select(ADDRESS, content.alias("content"), file.alias("file"))
        order = Window.partitionBy("content").orderBy("file", ADDRESS)
        later = rows.withColumn("earlier", F.lag(ADDRESS).over(order)).where("earlier IS NOT NULL")
        size = Node.of(self._table.frame).size_in_bytes() if among is None else 0
        with self._for_shuffle_of(size):
            words = words_of(later, ADDRESS, beside=f"min_by(earlier, {ADDRESS})").collect()
        firsts = {word << 6 | (bits & -bits).bit_length() - 1: own for word, bits, own in words}
        copies = LaterCopies(from_words(words), firsts)
        if identifier is None and among is None:
            self.whole_copies = copies
        return copies

    def repeated_keys(self) -> list[Subset]:
        return repeated_keys(self._query, self._table.origin) if self._query else []

    def may_have_repeats(self, attribute: int, least: int) -> bool:
        """Whole numbers that lie close together, as IDs do, shuffle as a small bitmap."""
        tested = self.tested[attribute]
        name = tested.attribute.name
        number = f"bigint({name})" if isinstance(tested.type, IntegralType) else f"xxhash64({name})"
        rows = self._rows.selectExpr(f"coalesce({number}, 0L) AS id")
        with self._for_shuffle_of(Node.of(self._table.frame).size_in_bytes()):
            words = words_of(rows, "id", beside="count(*) AS records")
            [[repeats]] = words.selectExpr("sum(records - bit_count(bits))").collect()
        return bool((repeats or 0) >= least)

    def _for_shuffle_of(self, size: int) -> AbstractContextManager[None]:
        spark = self._table.frame.sparkSession
        return settings.using(spark, settings.for_few_outputs(spark, size))

    def seems_to_repeat(self, records: Subset) -> bool:
        """By the columns in use, in which the other rows must nearly all differ."""
        if (query := self._query) is None:
            return False
        leaf, held = query.leaves[self._table.origin].number, records & query.held
        contents = Counter(query.plans.content(leaf, a) for a in held.sampled(_COMPARED))
        most, *others = sorted(contents.values(), reverse=True) or [0]
        return most >= _OFTEN and others.count(1) > _NEARLY_ALL * len(others)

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
    def _texts(self) -> str:
        texts = (f"left(CAST({a.name} AS string), {_LONGEST_VALUE})" for a in self.attributes)
        return f"array({', '.join(texts)})"

    @property
    def _rows(self) -> DataFrame:
        return self._table.addressed(without=self._excluded)


def _by_lot(share: float) -> str:
    return f"pmod(xxhash64({ADDRESS}), {_LOTS}) < {round(share * _LOTS)}"

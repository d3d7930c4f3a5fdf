"""Run the rewritten query, and gather the lost rows that meet the expectation by their steps."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

from pyspark.sql import DataFrame, Row, Window
from pyspark.sql import functions as F

from rowsift.core.addresses import ORIGIN_SPAN, origin_of
from rowsift.core.code import Code
from rowsift.core.fields import Path
from rowsift.core.meter import Meter
from rowsift.core.report import Drop
from rowsift.inputs.table import TableSource
from rowsift.spark import settings
from rowsift.spark.catalyst import Node
from rowsift.spark.editing import PlanEditor, Scalar, blanks
from rowsift.spark.flow import WrittenOperator
from rowsift.sql.absence.joins import JoinRewriter, tidied
from rowsift.sql.absence.reasons import (
    NearestKey,
    after_outer_join,
    code_of_step,
    drop_of,
    fields_read,
    telling,
)
from rowsift.sql.absence.rewriting import QueryPart, QueryRewriter
from rowsift.sql.absence.rows import FITS, CarryingRows, DroppingStep, Requirement
from rowsift.sql.oracle import collected, shown

_MOST_ROWS = 100
"""For each step. Beyond these, records are only counted."""
_MOST_IN_A_ROW = 500
_MOST_WITNESSES = 10
_FEW_BYTES = 1 << 18
_MOST_COLUMNS = 12
_LONG_KEY = 4
"""Among shorter ones, many differ in one letter by chance."""


class LostRow(NamedTuple):
    step: int
    fit: int
    suspects: list[int]
    shown: list[str | None]
    records: list[int]


@dataclass(frozen=True)
class DroppedRecords:
    """Those that one step has dropped."""

    drop: Drop
    code: Code | None
    culprits: list[int]
    count: int
    """Of culprits, of which only some may be listed."""
    witnesses: list[int]
    fields: Mapping[int, list[Path]]
    """By input: those that the step reads."""


@dataclass
class AbsenceSearch:
    result: DataFrame
    expectation: str
    tables: Mapping[int, TableSource]
    meter: Meter
    notes: list[str] = field(default_factory=list)
    unseen: list[WrittenOperator] = field(default_factory=list)
    """The steps behind which the records were not followed."""
    is_there: bool = False
    """Whether the rewritten query gave the row, which the job did not."""

    def __post_init__(self) -> None:
        self._spark = self.result.sparkSession
        self._edit = PlanEditor(self._spark)
        self._sizes = {n: Node.of(t.frame).size_in_bytes() for n, t in self.tables.items()}
        tested = Node.of(self.result.select("*", F.expr(self.expectation).alias("expected")))
        self._root = QueryPart(tested.children[0], WrittenOperator.of(tested.children[0]))
        self._tests = self._edit.parts(tested, "projectList")[-1].value.conjuncts()

    def dropped(self) -> list[DroppedRecords]:
        """A misspelt key comes first, and then the step that the records got furthest to."""
        with settings.using(self._spark, self._tuning):
            return self._dropped(self._root, [Requirement(test) for test in self._tests], None)

    def nearest_output(self) -> str | None:
        """One that meets a part of the expectation, or would with a text spelt otherwise."""
        edit = self._edit
        tests = [self._loosened(test) for test in self._tests if test.reads]
        if len(tests) < 2 and all(test in self._tests for test in tests):
            return None
        # Of two conditions, people write the one that names the row first.
        weights = (
            f"if({b}, {2 * len(tests) ** 2 - n}, 0)" for n, b in enumerate(blanks(len(tests)))
        )
        score = edit.sql(" + ".join(weights), *(test.safe() for test in tests))
        read = {column for test in tests for column in test.reads}
        columns = edit.parts(self._root.node, "output")
        columns = [c for n, c in enumerate(columns) if n < _MOST_COLUMNS or c.id in read]
        rows = edit.frame(
            self._root.node, score=score, **{f"c{n}": c for n, c in enumerate(columns)}
        )
        self.meter.acted()
        with settings.using(self._spark, self._tuning):
            best = collected(rows.where("score > 0").orderBy(F.desc("score")).limit(1))
        pairs = zip(columns, best[0][1:], strict=True) if best else ()
        return ", ".join(f"{column.name}={shown(value)}" for column, value in pairs) or None

    def _loosened(self, test: Scalar) -> Scalar:
        if test.kind != "EqualTo" or not test.children[0].is_text:
            return test
        return self._edit.sql(f"{tidied('_0')} = {tidied('_1')}", *test.children)

    @cached_property
    def _tuning(self) -> Mapping[str, str]:
        size = sum(self._sizes.values())
        tuning = settings.for_few_outputs(self._spark, min(size, 1 << 40))
        # The carried columns make many conditions, from which Spark would infer many more.
        tuning["spark.sql.constraintPropagation.enabled"] = "false"
        return tuning | settings.TINY_QUERIES if size <= _FEW_BYTES else tuning

    def _dropped(
        self, part: QueryPart, wanted: list[Requirement], above: WrittenOperator | None
    ) -> list[DroppedRecords]:
        """`above` is an operator that we cannot see into, and that gave no such row."""
        attempt = partial(self._attempt, part, wanted, above)
        rewriter, lost, rows = attempt()
        if any(row.step == 0 for row in rows) and rewriter.groups.has_ties:
            rewriter, lost, rows = attempt(loses_ties=True)
        if any(row.step == 0 for row in rows):
            self.is_there = True
            return []
        opaque = rewriter.opaque
        if not rows and rewriter.joins.could_cross_keys:
            rewriter, lost, rows = attempt(crosses_keys=True)
            rows = [row for row in rows if row.step]
        if not rows:
            return [found for each in opaque for found in self._behind(*each)]
        self.unseen += [each.operator for each, _ in opaque if not all(r.suspects for r in rows)]
        if rewriter.is_random:
            self.notes.append("A filter depends on chance, so other runs may drop other records.")
        return list(self._by_step(rewriter, lost, rows))

    def _attempt(
        self,
        part: QueryPart,
        wanted: list[Requirement],
        above: WrittenOperator | None,
        **ways: bool,
    ) -> tuple[QueryRewriter, DataFrame, list[LostRow]]:
        rewriter = QueryRewriter(self._edit, self.tables, self._sizes, **ways)
        rows = rewriter.rows(part, wanted)
        if above:
            step = DroppingStep("other", above)
            rows = rewriter.marks.dropping(rows, step, self._edit.sql("true"))
        lost = self._lost(rows)
        place = F.row_number().over(Window.partitionBy("step", "fit").orderBy(F.get("suspects", 0)))
        first = lost.withColumn("place", place).where(f"place <= {_MOST_ROWS}")
        cut = [F.slice(name, 1, _MOST_IN_A_ROW) for name in ("suspects", "records")]
        self.meter.probed()
        self.meter.acted()
        found = first.select("step", "fit", cut[0], "shown", cut[1]).collect()
        return (
            rewriter,
            lost,
            sorted((LostRow(*row) for row in found), key=lambda r: r.suspects or []),
        )

    def _lost(self, rows: CarryingRows) -> DataFrame:
        carried = self._edit.frame(rows.node, loss=rows.loss, fit=rows.fit, records=rows.records)
        return carried.where("fit > 0").selectExpr(
            "coalesce(loss.step, 0) AS step",
            "fit",
            "sort_array(loss.records) AS suspects",
            "loss.shown",
            "records",
        )

    def _behind(self, part: QueryPart, wanted: list[Requirement]) -> list[DroppedRecords]:
        """What goes into an operator is taken for what comes out under the same name."""
        found: list[DroppedRecords] = []
        self.unseen.append(part.operator)
        for below in part.below[:1] if part.operator.origin is None else ():
            own = {column.name: column for column in self._edit.parts(below.node, "output")}
            read = [column for each in wanted for column in each.test.columns]
            pairs = [(c, like) for c in read if (like := self._like(c, own.get(c.name)))]
            known = {column.id for column, _ in pairs}
            moved = [Requirement(w.test.replacing(pairs)) for w in wanted if w.test.reads <= known]
            is_about_it = bool(moved) or not any(test.reads for test in self._tests)
            if is_about_it and not self._gives_any(part, wanted):
                found = self._dropped(below, moved, part.operator)
        if found:
            self.unseen.remove(part.operator)
        return found

    def _like(self, column: Scalar, other: Scalar | None) -> Scalar | None:
        """The other column in this one's type, if it can be had."""
        if other is None or other.type == column.type:
            return other
        are_numbers = column.is_number and other.is_number
        return self._edit.sql(f"try_cast(_0 AS {column.type})", other) if are_numbers else None

    def _gives_any(self, part: QueryPart, wanted: list[Requirement]) -> bool:
        test = self._edit.all_of([each.test.safe() for each in wanted])
        self.meter.acted()
        return not self._edit.frame(part.node, holds=test).where("holds").isEmpty()

    def _by_step(
        self, rewriter: QueryRewriter, lost: DataFrame, rows: list[LostRow]
    ) -> Iterator[DroppedRecords]:
        fit = max(row.fit for row in rows)
        by_step: dict[int, list[LostRow]] = defaultdict(list)
        for row in rows:
            if row.fit == fit:
                by_step[row.step].append(row)
        is_cut = {
            number: len(own) == _MOST_ROWS or any(len(r.suspects) == _MOST_IN_A_ROW for r in own)
            for number, own in by_step.items()
        }
        counted = range(len(rewriter.marks.steps) + 1)
        if unlisted := rewriter.groups.unlisted:
            # Without a condition, each row that is lost before the grouping counts.
            is_any_row = not any(test.reads for test in self._tests)
            counted = unlisted[0][0] if is_any_row else range(0)
            is_cut, lost = (
                {number: number in counted for number in by_step},
                self._lost(unlisted[0][1]),
            )
        counts = self._counts(lost, fit) if any(is_cut.values()) else {}
        found, further = [], set[int]()
        for number, own in sorted(by_step.items(), reverse=True):
            # A record that got further with one partner was not lost for want of another.
            own = [r for r in own if not r.records or not further >= {*self._largest(r.records)}]
            further.update(address for row in own for address in row.records)
            if own:
                step = rewriter.marks.steps[number - 1]
                of_step = {o: n for (s, o), n in counts.items() if s == number and is_cut[s]}
                each = self._of_step(step, own, of_step, rewriter.joins)
                found.append(replace(each, drop=replace(each.drop, is_counted=number in counted)))
        yield from sorted(found, key=lambda each: each.drop.kind != "near key")

    def _of_step(
        self,
        step: DroppingStep,
        rows: list[LostRow],
        counts: Mapping[int, int],
        joins: JoinRewriter,
    ) -> DroppedRecords:
        """Of the records in a row, those whose fields the step reads are the culprits."""
        root, first = self._root.operator, rows[0]
        below = [*step.operator.walk()][: None if step.kind == "filter" else -1]
        equal_keys = {join: joins.equal_keys[join] for join in below if join in joins.equal_keys}
        fields = fields_read(telling(step, first.shown), root, equal_keys)
        nearest = self._nearest(step, step.other_side, first.shown) if step.other_side else None
        drop = drop_of(step, first.shown, nearest, is_sure=first.fit == FITS)
        if None in first.shown and (join := self._padding(joins.outer_joins, first, set(fields))):
            fields |= fields_read(join.shown, root)
            drop = after_outer_join(drop, join)
        culprits = list(
            dict.fromkeys(
                address
                for row in rows
                for address in [a for a in row.suspects if origin_of(a) in fields]
                or self._largest(row.suspects)
            )
        )
        count = sum(counts.get(origin, 0) for origin in set(map(origin_of, culprits)))
        beside = [address for row in rows for address in row.records]
        beside += nearest.records if nearest and nearest.is_close else []
        witnesses = [address for address in dict.fromkeys(beside) if address not in set(culprits)]
        if count > len(culprits):  # The others may be culprits that are not listed.
            witnesses = [address for address in witnesses if origin_of(address) not in counts]
        return DroppedRecords(
            drop,
            code_of_step(step),
            culprits[:_MOST_IN_A_ROW],
            max(count, len(culprits)),
            witnesses[:_MOST_WITNESSES],
            fields,
        )

    def _padding(
        self, joins: Sequence[DroppingStep], row: LostRow, read: set[int]
    ) -> DroppingStep | None:
        """The outer join that found the row no partner in an input whose fields were read."""
        lacking = read - set(map(origin_of, row.suspects))
        for join in joins:
            if lacking & {*fields_read(join.other_keys, self._root.operator)}:
                return join
        return None

    def _largest(self, addresses: list[int]) -> list[int]:
        """Those of the largest input: the sales, and not their shops."""
        origin = max(map(origin_of, addresses), key=self._sizes.__getitem__, default=None)
        return [address for address in addresses if origin_of(address) == origin]

    def _counts(self, lost: DataFrame, fit: int) -> dict[tuple[int, int], int]:
        """By step and input."""
        each = lost.where(f"fit = {fit}").select("step", F.explode("suspects").alias("address"))
        counted = each.groupBy("step", F.expr(f"address DIV {ORIGIN_SPAN}L"))
        self.meter.acted()
        rows: list[Row] = counted.agg(F.count_distinct("address")).collect()
        return {(step, origin): count for step, origin, count in rows}

    def _nearest(
        self, step: DroppingStep, other: CarryingRows, key: Sequence[str | None]
    ) -> NearestKey | None:
        if None in key:
            return None
        keys = {f"k{n}": each.safe() for n, each in enumerate(step.other_keys)}
        rows, distance = self._edit.frame(other.node, records=other.records, **keys), F.lit(0.0)
        texts = [F.col(name).cast("string") for name in keys]
        for (name, column), text, own in zip(keys.items(), texts, key, strict=True):
            if column.is_number:
                gap = F.abs(F.col(name).cast("double") - float(own or 0))
                distance += gap / (gap + 1)
            else:
                edits = F.levenshtein(F.lower(F.trim(text)), F.lower(F.trim(F.lit(own))))
                distance += edits / (edits + 1)
        ranked = rows.select(distance.alias("distance"), F.array(*texts).alias("key"), "records")
        self.meter.acted()
        order = [F.asc_nulls_last("distance"), F.col("key")]
        best = ranked.orderBy(*order).limit(1).collect()
        if not best:
            return NearestKey(None, False, False, [])
        found = best[0]
        if found.distance is None:
            return None
        is_equal = bool(keys) and found.key == list(key)
        texts_given = (
            own or "" for column, own in zip(keys.values(), key, strict=True) if column.is_text
        )
        is_slip = found.distance <= 0.5 and sum(map(len, texts_given)) >= _LONG_KEY
        return NearestKey(found.key, is_equal, is_equal or is_slip, found.records)

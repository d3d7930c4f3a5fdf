"""Look for the lost rows that meet the expectation: run the rewritten query, in several ways."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from rowsift.core.meter import Meter
from rowsift.inputs.table import TableSource
from rowsift.spark import settings
from rowsift.spark.catalyst import Node
from rowsift.spark.editing import PlanEditor, Scalar, blanks
from rowsift.spark.flow import WrittenOperator
from rowsift.sql.absence.gathering import DroppedRecords, StepGathering
from rowsift.sql.absence.lost import LostRows
from rowsift.sql.absence.parts import QueryPart
from rowsift.sql.absence.rewriting import QueryRewriter
from rowsift.sql.absence.rows import DroppingStep, Requirement
from rowsift.sql.oracle import collected, shown
from rowsift.sql.spelling import tidied

_FEW_BYTES = 1 << 18
_MOST_COLUMNS = 12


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
        rewriter, lost = attempt()
        if lost.has_kept_row and rewriter.groups.has_ties:
            rewriter, lost = attempt(loses_ties=True)
        if lost.has_kept_row:
            self.is_there = True
            return []
        opaque = rewriter.opaque
        if not lost.first and rewriter.joins.could_cross_keys:
            rewriter, lost = attempt(crosses_keys=True)
        if not (rows := lost.first):
            return [found for each in opaque for found in self._behind(*each)]
        self.unseen += [each.operator for each, _ in opaque if not all(r.suspects for r in rows)]
        if rewriter.filters.is_random:
            self.notes.append("A filter depends on chance, so other runs may drop other records.")
        gathering = StepGathering(
            self._edit, self.meter, self._root.operator, self._sizes, rewriter
        )
        return gathering.by_step(lost, is_any_row=not any(test.reads for test in self._tests))

    def _attempt(
        self,
        part: QueryPart,
        wanted: list[Requirement],
        above: WrittenOperator | None,
        **ways: bool,
    ) -> tuple[QueryRewriter, LostRows]:
        rewriter = QueryRewriter(self._edit, self.tables, self._sizes, **ways)
        rows = rewriter.rows(part, wanted)
        if above:
            step = DroppingStep("other", above)
            rows = rewriter.marks.dropping(rows, step, self._edit.sql("true"))
        self.meter.probed()
        return rewriter, LostRows(self._edit, self.meter, rows)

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

"""The rows of the rewritten query, and the columns that they carry beside the job's own."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from rowsift.core.report import DropKind
from rowsift.spark.catalyst import Node
from rowsift.spark.editing import PlanEditor, Scalar, blanks
from rowsift.spark.flow import WrittenOperator

UNFIT, MAY_FIT, FITS = 0, 1, 2
"""A row may fit if it lacks a value that the expectation tests, as when it has no partner."""
NO_RECORDS = "CAST(array() AS ARRAY<BIGINT>)"
LOSS_TYPE = "STRUCT<step: INT, records: ARRAY<BIGINT>, shown: ARRAY<STRING>>"


class Requirement(NamedTuple):
    """One condition of the expectation, in terms of an operator's columns."""

    test: Scalar
    use: Literal["filter", "mark", "hint"] = "filter"
    """Other rows are only marked if a step above needs them. A hint only names columns."""

    def kept(self) -> Requirement:
        return self._replace(use="mark") if self.use == "filter" else self


def conditions(wanted: Iterable[Requirement]) -> list[Requirement]:
    return [each for each in wanted if each.use != "hint"]


def parted(
    wanted: Iterable[Requirement], columns: set[int]
) -> tuple[list[Requirement], list[Requirement]]:
    """Those that read only these columns, and the others."""
    own: list[Requirement] = []
    others: list[Requirement] = []
    for each in wanted:
        (own if each.test.reads <= columns else others).append(each)
    return own, others


@dataclass(frozen=True)
class DroppingStep:
    """One way in which an operator drops rows. A filter has one for each of its conditions."""

    kind: DropKind
    operator: WrittenOperator
    tests: Sequence[Scalar] = ()
    """Its conditions, as the job has them."""
    shown: Sequence[Scalar] = ()
    """The values that tell why. A join's are its keys."""
    other_keys: Sequence[Scalar] = ()
    other_side: CarryingRows | None = None
    """Of a join, where the nearest key is to be looked for."""
    detail: str = ""


@dataclass(frozen=True)
class CarryingRows:
    node: Node
    records: Scalar
    """The addresses of the input records that a row is made of."""
    loss: Scalar
    """Null for a row that the job has too. Otherwise the first step to drop it, and why."""
    fit: Scalar
    ranks: frozenset[int] = frozenset()
    """The columns that rank a row within its window."""
    first: Scalar | None = None
    """The records of that window's first row."""

    @property
    def carried(self) -> list[Scalar]:
        return [self.records, self.loss, self.fit, *filter(None, [self.first])]


class JoinSide(NamedTuple):
    """A part of the query, before it is rewritten."""

    columns: set[int]
    size: int
    """The bytes of the inputs below it."""
    rewritten: Callable[[list[Requirement]], CarryingRows]


@dataclass
class Marking:
    """What all operators do to the carried columns."""

    edit: PlanEditor
    steps: list[DroppingStep] = field(default_factory=list)
    """A step's number is its place here, from 1. Later steps of a row's way come later."""

    def starting(self, node: Node, address: Scalar | None = None) -> CarryingRows:
        sql = self.edit.sql
        records = sql("CAST(array(_0) AS ARRAY<BIGINT>)", address) if address else sql(NO_RECORDS)
        values = records, sql(f"CAST(NULL AS {LOSS_TYPE})"), sql(str(FITS))
        named = [value.named() for value in values]
        records, loss, fit = (each.column for each in named)
        return CarryingRows(self.edit.adding(node, named), records, loss, fit)

    def setting(
        self,
        rows: CarryingRows,
        records: Scalar | None = None,
        loss: Scalar | None = None,
        fit: Scalar | None = None,
    ) -> CarryingRows:
        old = rows.records, rows.loss, rows.fit
        named = [value and value.named() for value in (records, loss, fit)]
        gone = [column for column, new in zip(old, named, strict=True) if new]
        node = self.edit.adding(rows.node, filter(None, named), gone)
        records, loss, fit = (n.column if n else o for o, n in zip(old, named, strict=True))
        return replace(rows, node=node, records=records, loss=loss, fit=fit)

    def computing(self, rows: CarryingRows, value: Scalar) -> tuple[CarryingRows, Scalar]:
        """With the value as a column, which is given too."""
        if value.kind == "AttributeReference":
            return rows, value
        named = value.safe().named()
        return replace(rows, node=self.edit.adding(rows.node, [named])), named.column

    def requiring(self, rows: CarryingRows, wanted: Iterable[Requirement]) -> CarryingRows:
        for test, use in conditions(wanted):
            if use == "filter":
                rows = replace(rows, node=self.edit.where(rows.node, test.safe()))
            else:
                fit = self.edit.sql(f"if(_0, _1, {UNFIT})", test.safe(), rows.fit)
                rows = self.setting(rows, fit=fit)
        return rows

    def dropping(
        self,
        rows: CarryingRows,
        step: DroppingStep,
        is_dropped: Scalar,
        records: Scalar | None = None,
        beside: Scalar | None = None,
    ) -> CarryingRows:
        """`records` are the step's suspects, if not all. Those `beside` become witnesses."""
        self.steps.append(step)
        values = [*step.shown, *(step.other_keys if step.kind == "near key" else ())]
        texts = ", ".join(f"left(CAST({b} AS STRING), 200)" for b in blanks(len(values), 3))
        loss = self.edit.sql(
            f"coalesce(_0, if(_1, CAST(struct({len(self.steps)}, _2, array({texts})) "
            f"AS {LOSS_TYPE}), NULL))",
            *(rows.loss, is_dropped, records or rows.records),
            *(value.safe() for value in values),
        )
        longer = beside and self.edit.sql(
            "if(_0 IS NULL AND _1 AND _3 IS NOT NULL, concat(_2, _3), _2)",
            *(rows.loss, is_dropped, rows.records, beside),
        )
        return self.setting(rows, records=longer, loss=loss)

    def is_kept(self, rows: CarryingRows) -> Scalar:
        return self.edit.sql("_0 IS NULL", rows.loss)

    def kept(self, rows: CarryingRows) -> CarryingRows:
        """Only the rows that the job has."""
        return replace(rows, node=self.edit.where(rows.node, self.is_kept(rows)))

    def united(
        self, parts: Sequence[tuple[CarryingRows, Sequence[Scalar]]], output: Sequence[Scalar]
    ) -> CarryingRows:
        """Each part comes with its columns, which take the places of `output`."""
        edit, nodes, carried = self.edit, list[Node](), list[Scalar]()
        for rows, columns in parts:
            own = [column.named() for column in (rows.records, rows.loss, rows.fit)]
            carried = carried or [each.column for each in own]
            places = [None] * len(output) if nodes else output
            named = [
                c if p and c.id == p.id else c.named(p)
                for c, p in zip(columns, places, strict=True)
            ]
            nodes.append(edit.select(rows.node, [*named, *own]))
        records, loss, fit = carried
        return CarryingRows(edit.union(nodes), records, loss, fit)

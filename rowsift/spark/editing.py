"""Build a plan from the operators and expressions of an analysed one, with `Editor.java`."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from rowsift.spark import jvmcode
from rowsift.spark.bridge import java_session
from rowsift.spark.catalyst import Node
from rowsift.spark.flow import Span
from rowsift.spark.plans import _udf_wrapper


class Scalar:
    """An expression over one row, or over one group."""

    def __init__(self, editor: Any, expression: Any) -> None:
        self._editor, self._expression = editor, expression

    @cached_property
    def _about(self) -> dict[str, Any]:
        about: dict[str, Any] = json.loads(self._editor.description(self._expression))
        return about

    @property
    def kind(self) -> str:
        return str(self._about["kind"])

    @property
    def id(self) -> int | None:
        """None unless it is a column, or makes one."""
        return None if self._about["id"] is None else int(self._about["id"])

    @property
    def name(self) -> str:
        return str(self._about["name"] or self.source[1].replace("`", ""))

    @property
    def reads(self) -> set[int]:
        return set(self._about["reads"])

    @property
    def type(self) -> str:
        return str(self._about["type"])

    @property
    def is_text(self) -> bool:
        return bool(self._about["is_text"])

    @property
    def is_number(self) -> bool:
        return bool(self._about["is_number"])

    @property
    def is_random(self) -> bool:
        return bool(self._about["is_random"])

    @property
    def has_subquery(self) -> bool:
        return bool(self._about["has_subquery"])

    @property
    def aggregates(self) -> bool:
        return bool(self._about["aggregates"])

    @cached_property
    def source(self) -> tuple[Span | None, str]:
        """Where it is in a SQL text, if it is in one, and how Spark would write it."""
        span, text = json.loads(self._editor.source(self._expression))
        return span and Span(*span), text

    @cached_property
    def children(self) -> list[Scalar]:
        return self._parts("children")

    @cached_property
    def columns(self) -> list[Scalar]:
        """Those that it reads."""
        return self._parts("references")

    @property
    def path(self) -> tuple[int, tuple[str, ...]] | None:
        """If it is a column or a struct's field: the column, and the way into it."""
        if self.kind == "AttributeReference":
            return self.id or 0, ()
        whole = self.children[0].path if self.kind == "GetStructField" else None
        return whole and (whole[0], (*whole[1], str(self._expression.extractFieldName())))

    def operands(self) -> list[Scalar]:
        """The columns and the fields of structs that it reads."""
        if self.path or self.has_subquery:
            return [self] if self.path else self.columns
        found = (each for part in self.children if part.reads for each in part.operands())
        return list({each.path: each for each in found}.values())

    @property
    def value(self) -> Scalar:
        """Without its name."""
        return self.children[0] if self.kind == "Alias" else self

    @property
    def column(self) -> Scalar:
        """The column that a named expression makes."""
        return self._made(self._editor.column(self._expression))

    @property
    def subquery(self) -> Node:
        return Node(self._expression.plan())

    @property
    def direction(self) -> str:
        """Of a sort key, in SQL."""
        return f"{self._expression.direction().sql()} {self._expression.nullOrdering().sql()}"

    def conjuncts(self) -> list[Scalar]:
        if self.kind != "And":
            return [self]
        return [each for part in self.children for each in part.conjuncts()]

    def named(self, like: Scalar | None = None) -> Scalar:
        """As a new column, or as one that takes another's place."""
        return self._made(self._editor.named(self._expression, like and like._expression))

    def replacing(self, pairs: Sequence[tuple[Scalar, Scalar]]) -> Scalar:
        olds, news = (_raw(pair[side] for pair in pairs) for side in (0, 1))
        return self._made(self._editor.replaced(self._expression, olds, news)) if pairs else self

    def safe(self) -> Scalar:
        """Null where it would raise."""
        return self._made(self._editor.safe(self._expression))

    def uncorrelated(self) -> Scalar:
        """With the outer query's columns as its own."""
        return self._made(self._editor.uncorrelated(self._expression))

    def ascending(self) -> Scalar:
        return self._made(self._editor.ascending(self._expression))

    def rejects_nulls(self) -> bool:
        return bool(self._editor.rejectsNulls(self._expression))

    def _parts(self, name: str) -> list[Scalar]:
        return [self._made(part) for part in self._editor.parts(self._expression, name)]

    def _made(self, expression: Any) -> Scalar:
        return Scalar(self._editor, expression)


class PlanEditor:
    def __init__(self, spark: SparkSession) -> None:
        self._spark = spark
        self._editor = jvmcode.new("Editor", java_session(spark), _udf_wrapper())

    def parts(self, node: Node, field: str) -> list[Scalar]:
        """The expressions in one of an operator's fields, or its `output`."""
        return [Scalar(self._editor, part) for part in self._editor.parts(node._plan, field)]

    def aliases(self, node: Node) -> list[Scalar]:
        """The columns that a projection makes."""
        return [Scalar(self._editor, part) for part in self._editor.aliases(node._plan)]

    def is_correlated(self, node: Node) -> bool:
        return bool(self._editor.isCorrelated(node._plan))

    def setting(self, node: Node, field: str) -> str:
        return str(self._editor.text(node._plan, field))

    def sql(self, template: str, *values: Scalar) -> Scalar:
        """`_0` in the text stands for the first value, and so on."""
        return Scalar(self._editor, self._editor.sql(template, _raw(values)))

    def all_of(self, tests: Sequence[Scalar]) -> Scalar:
        return self.sql(" AND ".join(blanks(len(tests))) or "true", *tests)

    def select(self, node: Node, columns: Iterable[Scalar]) -> Node:
        return Node(self._editor.select(node._plan, _raw(columns)))

    def adding(self, node: Node, named: Iterable[Scalar], gone: Iterable[Scalar] = ()) -> Node:
        return Node(self._editor.adding(node._plan, _raw(named), _raw(gone)))

    def projecting(self, node: Node, child: Node, carried: Iterable[Scalar]) -> Node:
        """A projection that raises no error, and also hands on these columns."""
        return Node(self._editor.projecting(node._plan, child._plan, _raw(carried)))

    def in_place_of(self, node: Node, other: Node, extra: Scalar) -> Node:
        return Node(self._editor.inPlaceOf(node._plan, other._plan, extra._expression))

    def extended(self, node: Node, template: str, *values: Scalar) -> tuple[Node, Scalar]:
        """With a column from a window function or a generator, over columns. Gives that too."""
        made = self._editor.extended(node._plan, template, _raw(values))
        return Node(made), Scalar(self._editor, made.output().last()).column

    def where(self, node: Node, test: Scalar) -> Node:
        return Node(self._editor.where(node._plan, test._expression))

    def join(self, left: Node, right: Node, kind: str, test: Scalar) -> Node:
        return Node(self._editor.join(left._plan, right._plan, kind, test._expression, None))

    def looking_up(self, left: Node, right: Node, test: Scalar) -> tuple[Node, Scalar]:
        """The left rows, and a column that tells whether each has a partner."""
        found = self.sql("false").named().column
        made = self._editor.join(left._plan, right._plan, "", test._expression, found._expression)
        return Node(made), found

    def union(self, nodes: Iterable[Node]) -> Node:
        return Node(self._editor.union([node._plan for node in nodes]))

    def grouped(self, node: Node, keys: Iterable[Scalar], results: Iterable[Scalar]) -> Node:
        return Node(self._editor.grouped(node._plan, _raw(keys), _raw(results)))

    def changed(self, node: Node, child: Node, **fields: bool | Scalar | list[Scalar]) -> Node:
        values = [
            _raw(value) if isinstance(value, list) else getattr(value, "_expression", value)
            for value in fields.values()
        ]
        return Node(self._editor.changed(node._plan, child._plan, list(fields), values))

    def expanding(self, node: Node, child: Node, carried: Iterable[Scalar]) -> Node:
        return Node(self._editor.expanding(node._plan, child._plan, _raw(carried)))

    def frame(self, node: Node, **columns: Scalar) -> DataFrame:
        rows = self.select(node, [column.named() for column in columns.values()])
        return Node(self._editor.finished(rows._plan)).frame(self._spark).toDF(*columns)


def blanks(count: int, first: int = 0) -> list[str]:
    """For a template: `_0`, `_1`, ..."""
    return [f"_{number}" for number in range(first, first + count)]


def _raw(values: Iterable[Scalar]) -> list[Any]:
    return [value._expression for value in values]

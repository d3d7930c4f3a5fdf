"""The places at which a query brings rows together by a key, with the rows that get there."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from rowsift.core.code import Code
from rowsift.spark import catalyst
from rowsift.spark.bridge import java
from rowsift.spark.catalyst import Expression, Node
from rowsift.spark.flow import WrittenOperator
from rowsift.spark.written import code_of

_CATALYST = "org.apache.spark.sql.catalyst."
_PUSHES = 10
_KEEPS_NULLS = {"FullOuter": (0, 1), "LeftAnti": (0,), "LeftOuter": (0,), "RightOuter": (1,)}
_HOLDS_VALUES = {"CollectList", "CollectSet", "ListAgg", "Median", "Percentile", "PythonUDAF"}


class KeyedRows(NamedTuple):
    kind: Literal["join", "window", "grouping"]
    keys: Node
    """The key's columns, for each row."""
    names: list[str]
    code: Code | None
    drops_nulls: bool = False
    is_combined: bool = False
    """Whether each task sends one row for a key, as for a sum."""


def keyed_rows(root: Node) -> Iterator[KeyedRows]:
    """Filters count where Spark would run them. A join with a broadcast hint moves no rows."""
    operators = WrittenOperator.of(root).walk()
    written = {(operator.kind, *operator.output): operator for operator in operators}
    for node in _nodes(_with_filters_pushed(root)):
        if node.kind != "Join" and not node.grouping:
            continue
        operator = written.get((node.kind, *map(catalyst.id_of, node.output)))
        tests = (read for read in operator.reads if read.role == "test") if operator else iter(())
        code = code_of(operator, next(tests, None)) if operator else None
        if node.kind == "Join":
            yield from _sides(node, code)
        elif node.kind == "Window":
            yield KeyedRows("window", *_keys(node.children[0], node.grouping or []), code)
        elif node.kind != "Deduplicate" and node.children[0].kind != "Expand":
            is_combined = node.kind == "Aggregate" and not any(map(_holds_values, node.computed))
            keys = _keys(node.children[0], node.grouping or [])
            yield KeyedRows("grouping", *keys, code, is_combined=is_combined)


def _sides(join: Node, code: Code | None) -> Iterator[KeyedRows]:
    found = java(_CATALYST + "planning.ExtractEquiJoinKeys").unapply(join._plan)
    if found.isEmpty() or any(map(_is_broadcast, join.children)):
        return
    keeping = _KEEPS_NULLS.get(join._plan.joinType().toString(), ())
    for side, keys in enumerate((found.get()._2(), found.get()._3())):
        own = _keys(join.children[side], catalyst.listed(keys))
        yield KeyedRows("join", *own, code, drops_nulls=side not in keeping)


def _is_broadcast(node: Node) -> bool:
    if node.kind == "ResolvedHint" and "broadcast" in node.label():
        return True
    return len(node.children) == 1 and _is_broadcast(node.children[0])


def _holds_values(expression: Expression) -> bool:
    parts = catalyst.listed(expression.children())
    return expression.nodeName() in _HOLDS_VALUES or any(map(_holds_values, parts))


def _keys(rows: Node, keys: list[Expression]) -> tuple[Node, list[str]]:
    columns = [catalyst.alias(key, f"key{number}") for number, key in enumerate(keys)]
    return rows.project(columns), [_name(key) for key in keys]


def _name(key: Any) -> str:
    if key.nodeName() == "Cast":
        return _name(key.child())
    util = java(_CATALYST + "util.package")
    defaults = [False] * ("toPrettySQL$default$2" in dir(util))  # Py4J knows no default values.
    return str(util.toPrettySQL(key, *defaults))


def _with_filters_pushed(root: Node) -> Node:
    plan = java(_CATALYST + "analysis.EliminateSubqueryAliases").apply(root._plan.clone())
    for _ in range(_PUSHES):
        before, plan = plan, java(_CATALYST + "optimizer.PushDownPredicates").apply(plan)
        if plan.fastEquals(before):
            break
    return Node(plan)


def _nodes(root: Node) -> Iterator[Node]:
    for child in root.children:
        yield from _nodes(child)
    yield root

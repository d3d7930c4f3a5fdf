"""Rewrite a plan to give each row once for every combination of input rows that fed it.

Such a derivation has the addresses of those rows, and the numbers that they gave to aggregates.
"""

from __future__ import annotations

from collections import defaultdict
from itertools import count
from typing import NamedTuple

from rowsift.spark import catalyst
from rowsift.spark.catalyst import Expression, Node, alias, attribute
from rowsift.sql.keys import ROW_FILTERS, WRAPPERS, key_ids
from rowsift.sql.query import Query

_MOST_MEASURES = 8


class Derived(NamedTuple):
    node: Node
    carried: list[Expression]


class _InputColumn(NamedTuple):
    origin: int
    position: int
    attribute: Expression

    def is_numeric(self) -> bool:
        return catalyst.is_numeric(self.attribute)


class ProvenanceRewriter:
    """Rewrites one plan, and notes which of the added columns hold addresses and measures."""

    def __init__(self, query: Query) -> None:
        self._query = query
        self._numbers = count()
        self.addresses: dict[str, int] = {}
        """The carried columns that hold addresses, and of which input."""
        self.measures: list[str] = []
        self.untraced: set[int] = set()
        """Inputs that reach the result in a way that we cannot follow."""
        self._measured: set[int] = set()
        self._made_from: dict[int, set[int]] = defaultdict(set)
        self._inputs: dict[int, _InputColumn] = {}

    def measured_inputs(self) -> set[int]:
        """The inputs whose values reach an aggregate. Others only match and filter rows."""
        return self.inputs_behind(self._measured)

    def measured_numbers(self, origin: int) -> list[int]:
        """The positions of an input's numeric columns whose values reach an aggregate."""
        return self.numbers_behind(self._measured, origin)

    def numbers_behind(self, column_ids: set[int], origin: int) -> list[int]:
        columns = self._columns_behind(column_ids)
        return sorted({c.position for c in columns if c.origin == origin and c.is_numeric()})

    def inputs_behind(self, column_ids: set[int]) -> set[int]:
        return {column.origin for column in self._columns_behind(column_ids)}

    def _columns_behind(self, column_ids: set[int]) -> list[_InputColumn]:
        seen, pending = set(column_ids), list(column_ids)
        while pending:
            new = self._made_from[pending.pop()] - seen
            seen |= new
            pending += new
        return [self._inputs[column] for column in seen if column in self._inputs]

    def groups(self, chain: list[Node]) -> Derived:
        """For a chain down to an aggregate: its input's derivations under the output's key."""
        aggregate = chain[-1]
        derived = self._measuring(aggregate)
        for node in reversed(chain):
            if node.kind in ("Aggregate", "Project"):
                self._follow_computed(node)
                keys = key_ids(node)
                columns = [e for e in node.computed if catalyst.id_of(e) in keys]
                derived = Derived(derived.node.project(columns + derived.carried), derived.carried)
        return derived

    def rows(self, node: Node) -> Derived:
        if node.origin is not None:
            return self._input(node, node.origin)
        if not node.origins:
            return Derived(node, [])
        self._follow_columns(node)
        if node.grouping is not None:
            return self._joined_back(node, node.grouping)
        if node.kind == "Join":
            return self._join(node)
        if node.kind == "Union":
            return self._union(node)
        if node.kind not in ROW_FILTERS | WRAPPERS | {"Distinct", "Expand", "Generate", "Project"}:
            self._query.note(f"Rows cannot be traced through {node.kind}, so more were searched.")
            self.untraced |= node.origins
            return Derived(node, [])
        child, carried = self.rows(node.children[0])
        if node.kind == "Project":
            return Derived(child.project(node.computed + carried), carried)
        if node.kind == "Expand":
            return Derived(node.widened(child, [], carried), carried)
        # Leaving out a limit, a sort or a distinct only adds derivations.
        return Derived(node.over(child) if node.kind in ("Filter", "Generate") else child, carried)

    def _fresh(self, expression: Expression) -> Expression:
        return alias(expression, f"rowsift_{next(self._numbers)}")

    def _input(self, node: Node, origin: int) -> Derived:
        table = self._query.tables[origin]
        rows = Node.of(table.addressed(without=self._query.excluded.of_origin(origin)))
        address = self._fresh(rows.output[-1])
        self.addresses[catalyst.name_of(address)] = origin
        for position, column in enumerate(node.output):
            self._inputs[catalyst.id_of(column)] = _InputColumn(origin, position, column)
        return Derived(rows.in_place_of(node, address), [attribute(address)])

    def _follow_columns(self, node: Node) -> None:
        for subquery in node.subqueries:
            if subquery.origins:
                self._query.note("Rows cannot be traced through a subquery, so more were searched.")
                self.untraced |= subquery.origins
        if node.kind in ("Aggregate", "Project", "Window"):
            self._follow_computed(node)
        elif node.kind == "Union":
            for first, *others in zip(*(child.output for child in node.children), strict=True):
                self._made_from[catalyst.id_of(first)].update(map(catalyst.id_of, others))
        elif node.kind in ("Expand", "Generate"):
            passed = set(map(catalyst.id_of, node.children[0].output))
            for column_id in set(map(catalyst.id_of, node.output)) - passed:
                self._made_from[column_id] |= node.reads()

    def _follow_computed(self, node: Node) -> None:
        for column in node.computed:
            self._made_from[catalyst.id_of(column)] |= catalyst.reads(column)

    def _measuring(self, node: Node) -> Derived:
        """The derivations of a grouping operator's input, with the numbers that it works on."""
        child, carried = self.rows(node.children[0])
        if node.kind == "Aggregate":
            values = [value for e in node.computed for value in catalyst.aggregated(e) or ()]
        else:
            used = node.reads() - set().union(*map(catalyst.reads, node.grouping or ()))
            values = [c for c in node.children[0].output if catalyst.id_of(c) in used]
        self._measured.update(*map(catalyst.reads, values))
        distinct = {str(v): v for v in values if catalyst.is_numeric(v) and catalyst.reads(v)}
        measures = [self._fresh(value) for value in [*distinct.values()][:_MOST_MEASURES]]
        self.measures += map(catalyst.name_of, measures)
        columns = node.children[0].output + carried + measures
        return Derived(child.project(columns), [*carried, *map(attribute, measures)])

    def _joined_back(self, node: Node, grouping: list[Expression]) -> Derived:
        """Each result of a grouping operator, joined with the derivations of its whole group."""
        results, keys = self._query.without_excluded(node), grouping
        if node.kind == "Aggregate":
            named_keys = [self._fresh(key) for key in grouping]
            results = node.widened(results.children[0], [], named_keys)
            keys = [*map(attribute, named_keys)]
        elif node.kind.startswith("FlatMapGroups"):
            # The function may rename anything. A result that keeps no key matches every group.
            outputs = {catalyst.name_of(column): column for column in node.output}
            grouping = [key for key in grouping if catalyst.name_of(key) in outputs]
            keys = [outputs[catalyst.name_of(key)] for key in grouping]
        members, carried = self._measuring(node)
        own_keys = [self._fresh(key) for key in grouping]
        same_group = catalyst.all_equal(zip(keys, map(attribute, own_keys), strict=True))
        joined = results.join(members.project(own_keys + carried), "LeftOuter", same_group)
        return Derived(joined.project(node.output + carried), carried)

    def _join(self, node: Node) -> Derived:
        left, from_left = self.rows(node.children[0])
        if node.join_type == "LeftAnti":  # The right side matters only by what it lacks.
            return Derived(
                node.over(left, self._query.without_excluded(node.children[1])), from_left
            )
        right, from_right = self.rows(node.children[1])
        carried = from_left + from_right
        if node.join_type == "LeftSemi":
            matched = left.join(right, "Inner", node.join_condition())
            return Derived(matched.project(node.output + carried), carried)
        return Derived(node.over(left, right), carried)

    def _union(self, node: Node) -> Derived:
        parts = [self.rows(child) for child in node.children]
        padded = []
        for child, part in zip(node.children, parts, strict=True):
            columns = [
                c if other is part else alias(catalyst.null_like(c), catalyst.name_of(c))
                for other in parts
                for c in other.carried
            ]
            padded.append(part.node.project(child.output + columns))
        united = node.over(*padded)
        return Derived(united, united.output[len(node.output) :])

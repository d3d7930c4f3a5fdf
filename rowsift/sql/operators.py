"""A query's optimised plan as plain data: its operators, and what their columns are made from."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

APPENDING = {"ArrowEvalPython", "BatchEvalPython"}
IDLE_WINDOW = "IdleWindow"
"""One whose results play no part in the failure, so that it joins no rows to a lineage."""
ROW_WISE = APPENDING | {"Filter", "Project", IDLE_WINDOW}
MULTIPLYING = {"Expand", "Generate", "Join", "Union"}
RECURSION = "UnionLoop"
"""Its body runs only within it, and Spark plans that anew in each round."""
LIMITS = {"GlobalLimit", "Offset", "Tail"}
TRANSPARENT = {
    "CollectMetrics",
    "LocalLimit",
    "RebalancePartitions",
    "Repartition",
    "RepartitionByExpression",
    "Sort",
    "WindowGroupLimit",
}
"""They only place or order rows, or cut early what a later operator cuts anyway."""

SEVERAL_ROWS = -1
"""A source of each column that an aggregate or a window function computes."""

_TELLING = 8


class SqlOperator:
    """Columns are ids. A negative one stands for an expression, such as an aggregate's argument."""

    def __init__(self, described: dict[str, Any]) -> None:
        self.number: int = described["number"]
        self.kind: str = described["kind"]
        self.origin: int | None = described["origin"]
        self.join_type: str = described["join"]
        self.digest: tuple[int, int | None] = described["digest"], self.origin
        """Equal for operators that give the same rows."""
        self.children = [SqlOperator(child) for child in described["children"]]
        self.subqueries = [SqlOperator(subquery) for subquery in described["subqueries"]]
        self.output: list[int] = [column for column, _ in described["output"]]
        self.categories: dict[int, str] = dict(described["output"])
        self.reads: set[int] = set(described["reads"])
        self.made: list[tuple[int, list[int]]] = described["made"]
        self.arguments: list[int] = described["arguments"]
        self.keys: dict[int, int] = dict(described["keys"])
        """What brings rows together: each column's id in the results, and in the members."""
        if self.kind in LIMITS:
            self.keys = {c: c for c in self.identifying(self.output)[:_TELLING]}
        self.equal_pairs: list[list[int]] = described["equal"] + described["equalOrNull"]
        """The columns by which a join finds partners, each with the left side's first."""
        self.equated = {column for pair in described["equal"] for column in pair}
        """The columns that a join holds equal to one of its other side."""
        self.grouped_by: list[int] = described["groupedBy"] or [*self.keys.values()]
        """The same columns in the members, even where a user's function returns none of them."""
        self.heeds_order: bool = described["heedsOrder"]
        """Whether it has a window, or an aggregate function such as `first`."""
        self.is_idle = False
        """Whether the failure is the same whatever rows it gets."""
        self._copies: dict[int, int] = dict(described["copies"])
        below = self.children + self.subqueries
        own = set() if self.origin is None else {self.origin}
        self.origins: set[int] = own.union(*(operator.origins for operator in below))

    @property
    def is_grouping(self) -> bool:
        """Whether a result depends on several rows, or in a way that we cannot see."""
        return bool(self.children) and self.kind not in ROW_WISE | MULTIPLYING | TRANSPARENT

    @property
    def seeks_partners(self) -> bool:
        """Whether it is a join that only asks if a row has a partner."""
        return self.join_type.startswith(("ExistenceJoin", "LeftAnti", "LeftSemi"))

    @property
    def members(self) -> list[SqlOperator]:
        """The children whose rows its `keys` bring together."""
        return self.children[1:] if self.seeks_partners else self.children

    def walk(self) -> Iterator[SqlOperator]:
        """Those below come first, subqueries too."""
        for below in self.subqueries + self.children:
            yield from below.walk()
        yield self

    @property
    def is_one_table(self) -> bool:
        """Whether it only filters and computes from the rows of one input."""
        return all(
            each.origin is not None or (each.kind in ("Filter", "Project") and not each.subqueries)
            for each in self.walk()
        )

    def is_numeric(self, column: int) -> bool:
        return self.categories[column] in ("float", "number")

    def is_ordinal(self, column: int) -> bool:
        """Whether a value can lie far from others."""
        return self.is_numeric(column) or self.categories[column] == "time"

    def identifying(self, columns: Iterable[int]) -> list[int]:
        """Those to know a row again by. A sum of floats may differ from run to run."""
        comparable = [column for column in columns if self.categories[column] != "other"]
        return [c for c in comparable if self.categories[c] != "float"] or comparable

    def copied_from(self, column: int, child: SqlOperator) -> int | None:
        """The child's column that has the same values."""
        if self.kind == "Union":
            return child.output[self.output.index(column)]
        source = self.keys.get(column, self._copies.get(column, column))
        return source if source in child.categories else None

    def columns_in_use(self, wanted: set[int] | None = None) -> Iterator[tuple[int, int]]:
        """(input, position) pairs. `wanted` has the columns that matter above, or None for all."""
        if self.origin is not None:
            for position, column in enumerate(self.output):
                if wanted is None or column in wanted:
                    yield self.origin, position
        if self.kind in ("Aggregate", "Expand", "Project"):
            wanted = self.reads
        elif wanted is not None:
            passes_on = self.kind in ROW_WISE | TRANSPARENT | LIMITS | {
                "Generate",
                "Join",
                "Window",
            }
            wanted = wanted | self.reads if passes_on else None
        for child in self.children:
            yield from child.columns_in_use(wanted)
        for subquery in self.subqueries:
            yield from subquery.columns_in_use()

    def behind(self, columns: Iterable[int]) -> set[int]:
        """These columns, and all that they are computed from."""
        return _reachable(columns, self._links[0])

    def sources_of(self, column: int) -> set[int]:
        return self._links[0][column]

    def made_from(self, columns: Iterable[int]) -> set[int]:
        """These columns, and all that are computed from them."""
        return _reachable(columns, self._links[1])

    @property
    def combined(self) -> set[int]:
        """The columns that this operator computes from several rows."""
        if self.kind in ("Aggregate", "Window", IDLE_WINDOW):
            return {column for column, read in self.made if SEVERAL_ROWS in read}
        is_opaque = self.is_grouping and self.kind not in LIMITS
        return set(self.output) - set(self.keys) if is_opaque else set()

    @cached_property
    def _links(self) -> tuple[dict[int, set[int]], dict[int, set[int]]]:
        """By column: those that it is made from, and those made from it."""
        sources, uses = defaultdict(set), defaultdict(set)
        for operator in self.walk():
            for column, read in operator._sources():
                for source in read:
                    sources[column].add(source)
                    uses[source].add(column)
        return sources, uses

    def _sources(self) -> Iterable[tuple[int, Iterable[int]]]:
        if self.kind == "Union":
            parts = zip(*(child.output for child in self.children), strict=True)
            return zip(self.output, parts, strict=True)
        if self.made or self.kind in ("Aggregate", "Project"):
            return self.made
        given = {column for child in self.children for column in child.output}
        return [(column, self.reads & given) for column in self.output if column not in given]


def _reachable(start: Iterable[int], links: dict[int, set[int]]) -> set[int]:
    seen = set(start)
    pending = list(seen)
    while pending:
        new = links[pending.pop()] - seen
        seen |= new
        pending += new
    return seen

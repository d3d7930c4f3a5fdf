"""Examine the plans that a job would run, and find the line behind each blocked filter."""

from functools import cache

from pyspark.sql import DataFrame, SparkSession

from rowsift.antipatterns.findings import CodeLine, Finding
from rowsift.antipatterns.pushdown import Blocked, blocked_filters
from rowsift.antipatterns.sampling import nodes, whole
from rowsift.spark import catalyst, scans
from rowsift.spark.catalyst import Node

_ALL_ROWS = 2**31 - 1


class Plans:
    def __init__(self, spark: SparkSession) -> None:
        self._spark = spark
        self._filters: list[tuple[CodeLine | None, DataFrame, int]] = []
        self._stored: list[Node] = []
        self._blocked_at = cache(self._blocked_in_filter)
        self.findings: dict[tuple[CodeLine | None, str, str, tuple[str, ...]], Finding] = {}
        self.other_sources: set[str] = set()
        self.calls_python = False
        self.examined: list[Node] = []
        self.broadcast_columns: set[int] = set()

    def note_filter(self, frame: DataFrame, place: CodeLine | None) -> None:
        self._filters.append((place, frame, len(self._stored)))

    def note_stored(self, frame: DataFrame, place: CodeLine | None) -> None:
        """Note a cached frame. Later filters run over the cache, so they are never pushed down."""
        self.examine(frame, place)
        self._stored.append(whole(frame))

    def examine(self, frame: DataFrame, place: CodeLine | None) -> None:
        root = whole(frame)
        self.examined.append(root)
        self.calls_python |= root.calls_python()
        for node in nodes(root):
            if node.kind == "ResolvedHint" and "broadcast" in node.label():
                self.broadcast_columns |= leaf_columns(node)
        real = self._as_run(root, len(self._stored))
        self.other_sources |= scans.other_sources(real)
        for blocked, pushed in blocked_filters(real).items():
            origin = self._origin(blocked) or place
            key = origin, blocked.column, blocked.operator, blocked.literals
            self.findings.setdefault(key, blocked.finding(origin, pushed))

    def _origin(self, blocked: Blocked) -> CodeLine | None:
        numbered = enumerate(self._filters)
        return next((place for n, (place, *_) in numbered if blocked in self._blocked_at(n)), None)

    def _blocked_in_filter(self, number: int) -> dict[Blocked, str]:
        _, frame, stored = self._filters[number]
        return blocked_filters(self._as_run(whole(frame), stored))

    def _as_run(self, root: Node, stored: int) -> DataFrame:
        # One at a time, the latest first: it may hold an earlier one.
        for node in reversed(self._stored[:stored]):
            root = root.replacing([(node, node.head(_ALL_ROWS))])
        return root.frame(self._spark)


def leaf_columns(root: Node) -> set[int]:
    return {catalyst.id_of(c) for node in nodes(root) if not node.children for c in node.output}

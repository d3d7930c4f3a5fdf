"""A breakpoint that pauses nothing: looking replays the stage from its last shuffle."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any, Protocol

from rowsift.core.errors import UsageError
from rowsift.core.oracle import Test
from rowsift.interactive.excerpts import pack, unpack
from rowsift.interactive.operators import Operator, OperatorGraph, Which
from rowsift.interactive.replay import marking_errors
from rowsift.interactive.runner import SessionRunner
from rowsift.interactive.views import SHOWN, Records, check_limit, overview
from rowsift.rdd.plan.model import Function
from rowsift.spark.bridge import sealed
from rowsift.spark.classic import RDD


class _Owner(Protocol):
    """What a breakpoint needs of its session."""

    _graph: OperatorGraph

    def _working(self) -> AbstractContextManager[SessionRunner]: ...

    def _resume(self, number: int, corrected: Any, action: Callable[[RDD[Any]], Any]) -> Any: ...


class Breakpoint:
    """The records that leave an operator."""

    def __init__(self, session: _Owner, number: int) -> None:
        self._session, self._number = session, number

    @property
    def operator(self) -> Operator:
        return self._session._graph.operator(self._number)

    @property
    def rdd(self) -> RDD[Any]:
        """All the records, as an RDD that is valid for as long as the session is open."""
        with self._session._working():
            return sealed(self._chosen(None))

    def look(self, where: Test | str | None = None, limit: int = SHOWN) -> Records:
        """Fetch the first records that `where` is true of. The replay stops once it has them."""
        check_limit(limit)
        with self._session._working():
            return Records(map(unpack, self._chosen(where).map(pack).take(limit)))

    def count(self, where: Test | str | None = None) -> int:
        with self._session._working():
            return self._chosen(where).count()

    def step(self, to: Which | None = None) -> Breakpoint:
        """The breakpoint at the next operator. `to` chooses, where the records go several ways."""
        graph = self._session._graph
        following = graph.next_after(self._number)
        if not following:
            raise UsageError(f"{self.operator} is the last operator")
        chosen = following if to is None else [n for n in following if n == graph.find(to)]
        if len(chosen) != 1:
            choices = " or ".join(str(graph.operator(number)) for number in following)
            raise UsageError(f"from {self.operator}, step to {choices}")
        return Breakpoint(self._session, chosen[0])

    def resume(
        self,
        corrected: Function | Mapping[str, Function] | None = None,
        *,
        at: Which | None = None,
        action: Callable[[RDD[Any]], Any] = overview,
    ) -> Any:
        """Finish the job from here, and give the action's result. No earlier stage runs again.

        corrected: replaces the function of this operator, or of the later one `at`, for good.
        Where a call has several, name them as PySpark does: `{"seqFunc": f}`.
        """
        graph = self._session._graph
        number = self._number if at is None else graph.find(at)
        if number not in graph.from_here_on(self._number):
            raise UsageError(f"{graph.operator(number)} does not follow {self.operator}")
        return self._session._resume(number, corrected, action)

    def __repr__(self) -> str:
        return f"Breakpoint after {self.operator} ({self.operator.site})"

    def _chosen(self, where: Test | str | None) -> RDD[Any]:
        with self._session._working() as runner:
            records = runner.records(runner.graph.branches(self._number))
        return records if where is None else records.filter(marking_errors(where))

"""Find the few partial aggregates of a group that fail, before reading any input again.

This runs wherever they are, on the driver or on the executor that reads the shuffle.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rowsift.core.failures import Identity
from rowsift.rdd import local
from rowsift.rdd.lineage import batches
from rowsift.rdd.lineage.backward import given
from rowsift.rdd.lineage.batches import Batch, PartialAggregate
from rowsift.rdd.oracle import RddOracle
from rowsift.rdd.plan import Plan
from rowsift.search import Reducer, TooMany, focus
from rowsift.search.ranking import ranked

_WINDOW_BYTES = 4 << 20
_PEER_SOURCES = 64

PeerSources = list[tuple[int, Any, int]]
"""Where a group's ordinary records are: (key's ID, key, lineage ID) of its other aggregates."""


class Narrowed(NamedTuple):
    """The result of a narrowing, and how many probes it took."""

    aggregates: list[PartialAggregate] | None
    """None if no few partial aggregates fail."""
    peer_sources: PeerSources
    probes: int


@dataclass
class Narrowing:
    """Reduces a key's partial aggregates to a few that show the failure."""

    plan: Plan
    oracle: RddOracle
    failure: Identity
    reduce: Reducer
    ranking: bool
    context: list[PartialAggregate] = field(default_factory=list)
    """Partial aggregates of other keys that the failure needs too."""
    skipped: frozenset[int] = frozenset()
    """Blocks whose partial aggregates are left out."""
    probes: int = 0

    def of_table(self, key_id: int, table: Iterable[Batch]) -> list[Narrowed]:
        """Narrow one key of a shuffle's partition, on its executor."""
        batches_left = iter(table)
        narrowed = self.of(aggregate for _, aggregate in batches.aggregates(batches_left, {key_id}))
        for _ in batches_left:
            pass  # Spark replaces a worker that leaves input unread, which costs more than this.
        return [narrowed]

    def of(self, aggregates: Iterable[PartialAggregate]) -> Narrowed:
        """Search in windows, to bound memory. Each window's likeliest go on to the next."""
        carried: list[PartialAggregate] = []
        if self.skipped:
            aggregates = (own for own in aggregates if own.lineage_ids[0] not in self.skipped)
        for window in _windows(aggregates):
            step = -(-len(window) // _PEER_SOURCES)
            peer_sources = [
                (aggregate.key_id, aggregate.key, aggregate.lineage_ids[0])
                for aggregate in window[::step]
            ]
            candidates = likely = carried + window
            if self.ranking:
                candidates = ranked(candidates, lambda aggregate: aggregate.parts)
                likely = focus(candidates, self._fails)
            if len(likely) < len(candidates) or self._fails(likely):
                try:
                    return Narrowed(self.reduce(likely, self._fails), peer_sources, self.probes)
                except TooMany:
                    break
            carried = candidates[:8]
        return Narrowed(None, [], self.probes)

    def _fails(self, aggregates: list[PartialAggregate]) -> bool:
        self.probes += 1
        known = frozenset([self.failure])
        return bool(
            local.outcome(self.plan, given(self.context + aggregates), self.oracle, known).shown
        )


def _windows(aggregates: Iterable[PartialAggregate]) -> Iterator[list[PartialAggregate]]:
    window: list[PartialAggregate] = []
    weight = 0
    for aggregate in aggregates:
        window.append(aggregate)
        weight += aggregate.weight
        if weight >= _WINDOW_BYTES:
            yield window
            window, weight = [], 0
    if window:
        yield window

"""Reduce inside a failing group: find the few pieces that fail, before reading any input again.

This runs wherever the pieces are, on the driver or on the executor that reads the shuffle.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rowsift.core.failures import Identity
from rowsift.rdd import local
from rowsift.rdd.lineage import batches
from rowsift.rdd.lineage.backward import given
from rowsift.rdd.lineage.batches import Batch, Piece
from rowsift.rdd.lineage.ranking import ranked
from rowsift.rdd.oracle import Oracle
from rowsift.rdd.plan import Plan
from rowsift.search import Reducer, TooMany, focus

_WINDOW_BYTES = 4 << 20
_SPARES = 64


class Narrowed(NamedTuple):
    pieces: list[Piece] | None
    """None if no few pieces fail."""
    spares: list[tuple[int, Any, int]]
    """(key's tag, key, source's tag) of other pieces: where ordinary records of the group are."""
    probes: int


@dataclass
class Narrowing:
    plan: Plan
    oracle: Oracle
    failure: Identity
    reduce: Reducer
    ranking: bool
    context: list[Piece] = field(default_factory=list)
    """Pieces of other keys that the failure needs too."""
    probes: int = 0

    def of_table(self, key_tag: int, table: Iterable[Batch]) -> list[Narrowed]:
        batches_left = iter(table)
        narrowed = self.of(piece for _, piece in batches.pieces(batches_left, {key_tag}))
        for _ in batches_left:
            pass  # Spark replaces a worker that leaves input unread, which costs more than this.
        return [narrowed]

    def of(self, pieces: Iterable[Piece]) -> Narrowed:
        """Memory is bounded by going through windows, taking each one's likeliest to the next."""
        carried: list[Piece] = []
        for window in _windows(pieces):
            step = -(-len(window) // _SPARES)
            spares = [(piece.key_tag, piece.key, piece.tags[0]) for piece in window[::step]]
            candidates = likely = carried + window
            if self.ranking:
                candidates = ranked(candidates, lambda piece: piece.parts)
                likely = focus(candidates, self._fails)
            if len(likely) < len(candidates) or self._fails(likely):
                try:
                    return Narrowed(self.reduce(likely, self._fails), spares, self.probes)
                except TooMany:
                    break
            carried = candidates[:8]
        return Narrowed(None, [], self.probes)

    def _fails(self, pieces: list[Piece]) -> bool:
        self.probes += 1
        known = frozenset([self.failure])
        return bool(
            local.outcome(self.plan, given(self.context + pieces), self.oracle, known).shown
        )


def _windows(pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    window: list[Piece] = []
    weight = 0
    for piece in pieces:
        window.append(piece)
        weight += piece.weight
        if weight >= _WINDOW_BYTES:
            yield window
            window, weight = [], 0
    if window:
        yield window

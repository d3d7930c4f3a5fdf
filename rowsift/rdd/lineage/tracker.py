"""Leads for an RDD job: first a few records of a few blocks, then the failure's whole trace."""

import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

from rowsift.core.addresses import block_of, origin_of
from rowsift.core.failures import Sighting
from rowsift.core.subset import Subset
from rowsift.rdd.lineage import replay
from rowsift.rdd.lineage.backward import read_table, trace
from rowsift.rdd.lineage.batches import Piece
from rowsift.rdd.lineage.capture import Capture
from rowsift.rdd.lineage.lead import Lead, beside_twins, peers_within
from rowsift.rdd.lineage.narrowing import Narrowing
from rowsift.rdd.lineage.replay import Suspect
from rowsift.rdd.oracle import Oracle
from rowsift.rdd.plan import Replicas
from rowsift.search import Reducer
from rowsift.spark.ledger import Ledger

_Spares = list[tuple[int, Any, int]]


@dataclass(frozen=True)
class BlockTracker:
    capture: Capture
    plans: Replicas
    oracle: Oracle
    ledger: Ledger
    reduce: Reducer
    narrowing: bool
    ranking: bool

    def leads(self, failure: Sighting) -> Iterator[Lead]:
        if failure.clue is None:
            return
        tag = failure.clue.tag
        if origin_of(tag) < len(self.capture.sources):
            yield self._from_input(tag, failure)
            return
        # Narrowing would drop a join partner, and then blame its absence for the crash.
        may_narrow = self.narrowing and not (failure.is_crash and len(self.capture.sources) > 1)
        if may_narrow and (narrowed := self._narrowed(failure)):
            yield self._from_pieces(*narrowed)
        yield self._whole_trace(failure)

    def _from_input(self, tag: int, failure: Sighting) -> Lead:
        candidates = Subset([tag])
        if failure.is_crash:
            block = block_of(tag)
            candidates = Subset.of_blocks([(block, len(self._records(block)))])
        return Lead(candidates - self.capture.excluded, peers=peers_within(Subset()), complete=True)

    def _narrowed(self, failure: Sighting) -> tuple[list[Piece], _Spares] | None:
        """Replace each piece that came from an earlier shuffle by the few that matter there."""
        capture = self.capture
        start = Narrowing(self.plans(), self.oracle, failure.identity, self.reduce, self.ranking)
        pieces: list[Piece] = []
        spares: _Spares = []
        pending = {failure.clue.tag}
        while pending:
            tag = max(pending)
            context = [piece for piece in pieces if tag not in piece.tags]
            narrowing = replace(start, context=context)
            if tag == failure.clue.tag and failure.clue.pieces:
                found = narrowing.of(failure.clue.pieces)
            else:
                read = partial(narrowing.of_table, tag)
                (found,) = read_table(capture, origin_of(tag), [tag], read)
            self.ledger.probed(found.probes)
            if found.pieces is None:
                return None
            pieces, spares = context + found.pieces, spares + found.spares
            pending = {t for piece in pieces for t in piece.tags if origin_of(t) in capture.tables}
        return pieces, spares

    def _from_pieces(self, pieces: list[Piece], spares: _Spares) -> Lead:
        if self.capture.grain.per_record:
            candidates = Subset([tag for piece in pieces for tag in piece.tags])
            others = Subset([tag for _, _, tag in spares])
            return Lead(candidates, peers=peers_within(candidates + others))
        groups = {(origin_of(piece.key_tag), piece.key) for piece in pieces}
        blocks = sorted({block_of(piece.tags[0]) for piece in pieces})
        found = list(self._replayed(blocks, groups))
        if self.ranking:
            found = replay.by_values(found)
        ranked = [[suspect.address] for suspect in found] if self.ranking else []
        candidates = Subset([suspect.address for suspect in found])
        return Lead(candidates, ranked, partial(self._peers, found, spares))

    def _peers(
        self, found: list[Suspect], spares: _Spares, cause: Subset, address: int
    ) -> Iterator[Subset] | None:
        sides: dict[tuple[Any, int], list[int]] = defaultdict(list)
        for suspect in found:
            sides[suspect.group, origin_of(suspect.address)].append(suspect.address)
        if twins := self._twins(sides, cause):
            return beside_twins(twins, address)
        (group, origin), near = next(side for side in sides.items() if address in side[1])
        further = {
            block_of(tag)
            for key_tag, key, tag in spares
            if (origin_of(key_tag), key) == group and origin_of(tag) == origin
        }.difference(block_of(suspect.address) for suspect in found)
        replayed = (suspect.address for suspect in self._replayed(sorted(further), {group}))
        return (Subset([other]) for other in chain((Subset(near) - cause).spread(64), replayed))

    def _twins(self, sides: Mapping[tuple[Any, int], list[int]], cause: Subset) -> Subset:
        """Records of a smaller input that share a join key, where the cause needs them all."""
        largest = max(self.capture.sources, key=lambda s: sum(map(sum, s.block_sizes.values())))
        return Subset(
            address
            for (group, origin), side in sides.items()
            if origin != largest.origin and (group, largest.origin) in sides
            if len(side) > 1 and not Subset(side) - cause
            for address in side
        )

    def _replayed(self, blocks: Iterable[int], groups: set[tuple[int, Any]]) -> Iterator[Suspect]:
        for block in blocks:
            found = replay.suspects(
                self.plans(), block, self._records(block), lambda *group: group in groups
            )
            yield from (s for s in found if s.address not in self.capture.excluded)

    def _records(self, block: int) -> list[Any]:
        return self.capture.sources[origin_of(block)].block(block)

    def _whole_trace(self, failure: Sighting) -> Lead:
        capture = self.capture
        key_tags: set[int] = set()
        (tags,) = trace(capture, [failure], visited=key_tags)
        candidates = Subset()
        notable: dict[int, Suspect] = {}
        for source in capture.sources:
            blocks = [block for block, _ in tags.of_origin(source.origin).by_block()]
            if blocks:
                rdd = source.some_blocks(blocks, min(source.partitions, len(blocks)))
                refined = rdd.mapPartitions(partial(replay.refine, capture.plan, key_tags))
                for packed, found in refined.collect():
                    candidates += Subset(array("Q", zlib.decompress(packed)))
                    notable.update((suspect.address, suspect) for suspect in found)
        candidates -= capture.excluded
        unusual = [
            suspect.address
            for suspect in replay.by_values(list(notable.values()))
            if suspect.address in candidates
        ]
        ranked = [[address] for address in unusual] if self.ranking else []
        return Lead(candidates, ranked, peers_within(candidates), complete=True, unusual=unusual)

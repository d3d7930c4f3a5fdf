"""Trace a failure of an RDD job: first to a few records of a few blocks, then in full."""

import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

from rowsift.core.addresses import block_of, origin_of
from rowsift.core.candidates import CandidateSet, beside_twins, peers_within
from rowsift.core.failures import ObservedFailure
from rowsift.core.meter import Meter
from rowsift.core.subset import Subset
from rowsift.rdd.lineage import replay
from rowsift.rdd.lineage.backward import read_table, trace
from rowsift.rdd.lineage.batches import PartialAggregate
from rowsift.rdd.lineage.capture import Capture
from rowsift.rdd.lineage.narrowing import Narrowing, PeerSources
from rowsift.rdd.lineage.replay import ReplayedRecord
from rowsift.rdd.sandbox import NoResult, Sandbox
from rowsift.search import Reducer
from rowsift.search.ranking import unusualness


@dataclass(frozen=True)
class BlockTracer:
    """Turns the lineage ID of a failure into candidate sets, the smallest first."""

    capture: Capture
    sandbox: Sandbox
    meter: Meter
    reduce: Reducer
    narrowing: bool
    ranking: bool

    def candidate_sets(self, failure: ObservedFailure) -> Iterator[CandidateSet]:
        if failure.lineage is None:
            return
        lineage_id = failure.lineage.lineage_id
        if origin_of(lineage_id) < len(self.capture.sources):
            yield self._from_input(lineage_id, failure)
            return
        # Narrowing would drop a join partner, and then blame its absence for the crash.
        may_narrow = self.narrowing and not (failure.is_crash and len(self.capture.sources) > 1)
        if may_narrow and (narrowed := self._narrowed(failure)):
            yield self._from_aggregates(*narrowed)
        yield self._whole_trace(failure)

    def beyond(self, failure: ObservedFailure, seen: Subset) -> CandidateSet | None:
        """Narrow again, without the blocks that hold these records."""
        if not self.narrowing or origin_of(failure.lineage.lineage_id) not in self.capture.tables:
            return None
        narrowed = self._narrowed(failure, frozenset(block for block, _ in seen.by_block()))
        return narrowed and self._from_aggregates(*narrowed)

    def _from_input(self, lineage_id: int, failure: ObservedFailure) -> CandidateSet:
        """Trace a failure that no shuffle separates from its input record."""
        candidates = Subset([lineage_id])
        if failure.is_crash:
            block = block_of(lineage_id)
            candidates = Subset.of_blocks([(block, len(self._records(block)))])
        return CandidateSet(
            candidates - self.capture.excluded,
            peers=peers_within(Subset()),
            complete=True,
            crashes_alone=failure.is_crash,
        )

    def _narrowed(
        self, failure: ObservedFailure, skipped: frozenset[int] = frozenset()
    ) -> tuple[list[PartialAggregate], PeerSources] | None:
        """Narrow shuffle by shuffle: replace each aggregate by the few that matter upstream."""
        capture, sandbox = self.capture, self.sandbox
        start = Narrowing(sandbox.plan, sandbox.oracle, failure.identity, self.reduce, self.ranking)
        aggregates: list[PartialAggregate] = []
        peer_sources: PeerSources = []
        pending = {failure.lineage.lineage_id}
        while pending:
            lineage_id = max(pending)
            context = [
                aggregate for aggregate in aggregates if lineage_id not in aggregate.lineage_ids
            ]
            narrowing = replace(start, context=context, skipped=skipped)
            if lineage_id == failure.lineage.lineage_id and failure.lineage.aggregates:
                found = sandbox.call(narrowing.of, failure.lineage.aggregates)
            else:
                read = partial(narrowing.of_table, lineage_id)
                (found,) = read_table(capture, origin_of(lineage_id), [lineage_id], read)
            self.meter.probed(found.probes)
            if found.aggregates is None:
                return None
            aggregates, peer_sources = context + found.aggregates, peer_sources + found.peer_sources
            pending = {
                t
                for aggregate in aggregates
                for t in aggregate.lineage_ids
                if origin_of(t) in capture.tables
            }
        return aggregates, peer_sources

    def _from_aggregates(
        self, aggregates: list[PartialAggregate], peer_sources: PeerSources
    ) -> CandidateSet:
        """Find the input records behind partial aggregates, by replaying their blocks."""
        if self.capture.granularity.per_record:
            candidates = Subset(
                [lineage_id for aggregate in aggregates for lineage_id in aggregate.lineage_ids]
            )
            others = Subset([lineage_id for _, _, lineage_id in peer_sources])
            return CandidateSet(candidates, peers=peers_within(candidates + others))
        groups = {(origin_of(aggregate.key_id), aggregate.key) for aggregate in aggregates}
        blocks = sorted({block_of(aggregate.lineage_ids[0]) for aggregate in aggregates})
        found = list(self._replayed(blocks, groups))
        if self.ranking:
            found = replay.most_unusual_first(found)
        ranked = [[suspect.address] for suspect in found] if self.ranking else []
        candidates = Subset([suspect.address for suspect in found])
        return CandidateSet(candidates, ranked, partial(self._peers, found, peer_sources))

    def _peers(
        self, found: list[ReplayedRecord], peer_sources: PeerSources, cause: Subset, address: int
    ) -> Iterator[Subset] | None:
        """Give ordinary records of the same group and input, to try in a record's place."""
        sides: dict[tuple[Any, int], list[int]] = defaultdict(list)
        for suspect in found:
            sides[suspect.group, origin_of(suspect.address)].append(suspect.address)
        if twins := self._twins(sides, cause):
            return beside_twins(twins, address)
        (group, origin), near = next(side for side in sides.items() if address in side[1])
        further = {
            block_of(lineage_id)
            for key_id, key, lineage_id in peer_sources
            if (origin_of(key_id), key) == group and origin_of(lineage_id) == origin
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

    def _replayed(
        self, blocks: Iterable[int], groups: set[tuple[int, Any]]
    ) -> Iterator[ReplayedRecord]:
        sandbox, is_watched = self.sandbox, partial(replay.is_among, groups)
        for block in blocks:
            records = self._records(block)
            try:
                found = sandbox.call(replay.replay_block, sandbox.plan, block, records, is_watched)
            except NoResult:
                continue  # A later candidate set has this block's records.
            yield from (s for s in found if s.address not in self.capture.excluded)

    def _records(self, block: int) -> list[Any]:
        return self.capture.sources[origin_of(block)].block(block)

    def _whole_trace(self, failure: ObservedFailure) -> CandidateSet:
        """Find every input record that fed the failure."""
        capture = self.capture
        key_ids: set[int] = set()
        (lineage_ids,) = trace(capture, [failure], visited=key_ids)
        candidates = Subset()
        notable: dict[int, ReplayedRecord] = {}
        for source in capture.sources:
            blocks = [block for block, _ in lineage_ids.of_origin(source.origin).by_block()]
            if blocks:
                rdd = source.some_blocks(blocks, min(source.partitions, len(blocks)))
                refined = rdd.mapPartitions(partial(replay.refine, capture.plan, key_ids))
                for packed, found in refined.collect():
                    candidates += Subset(array("Q", zlib.decompress(packed)))
                    notable.update((suspect.address, suspect) for suspect in found)
        candidates -= capture.excluded
        values = [suspect.values for suspect in notable.values()]
        scores = dict(zip(notable, unusualness(values), strict=True))
        unusual = sorted((a for a in scores if a in candidates), key=lambda a: -scores[a])
        ranked = [[address] for address in unusual] if self.ranking else []
        return CandidateSet(candidates, ranked, peers_within(candidates), True, unusual, scores)

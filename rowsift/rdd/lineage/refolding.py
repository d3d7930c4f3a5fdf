"""Compute one output of the full run again without some records, from the run's own shuffles.

Only the keys that the records fed change. Each is merged anew, on the executor that holds its
partial aggregates, and the result takes the old one's place in the next shuffle.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any

from pyspark import TaskContext

from rowsift.core.addresses import key_id, origin_of
from rowsift.core.failures import Identity, ObservedFailure, Outcome
from rowsift.core.subset import Subset
from rowsift.core.text import summarize
from rowsift.core.tracebacks import raised_here
from rowsift.rdd import local
from rowsift.rdd.lineage import batches
from rowsift.rdd.lineage.backward import given, read_table
from rowsift.rdd.lineage.batches import Batch, PartialAggregate
from rowsift.rdd.lineage.capture import Capture
from rowsift.rdd.lineage.replay import every_key, replay_block
from rowsift.rdd.oracle import RddOracle
from rowsift.rdd.plan import Branch, Plan
from rowsift.rdd.sandbox import Sandbox
from rowsift.rdd.stages import folding
from rowsift.rdd.stages.copies import private_copy


@dataclass
class Edit:
    """What the removal of some records does to the partial aggregates."""

    replaced: set[int] = field(default_factory=set)
    """The lineage IDs whose partial aggregates no longer count."""
    added: list[PartialAggregate] = field(default_factory=list)
    outcome: Outcome | None = None
    """Known once the output's own key is merged, or a function has crashed."""


def outcomes_without(
    capture: Capture, sandbox: Sandbox, failure: ObservedFailure, removals: Sequence[Subset]
) -> list[Outcome]:
    """It takes a Spark job for each shuffle and one more, unless the aggregates came along."""
    plan, last = sandbox.plan, failure.lineage.lineage_id
    if origin_of(last) not in capture.tables:  # One record gave the output.
        shown = Outcome(frozenset([failure.identity]), frozenset([failure.identity]), 1, 1)
        return [Outcome() if last in removed else shown for removed in removals]
    # The edit that removes nothing shows which later keys the old results fed.
    removals, edits = [*removals, Subset()], [Edit() for _ in range(len(removals) + 1)]
    fed = {
        block: sandbox.call(
            replay_block, plan, block, capture.sources[origin_of(block)].block(block), every_key
        )
        for block, _ in sum(removals, Subset()).by_block()
    }
    refolding = Refolding(plan, sandbox.oracle, frozenset([failure.identity]), last)
    ids = _key_ids(capture, failure, {record.group for record in chain.from_iterable(fed.values())})
    touched = sum(removals, Subset())
    for origin in (origin for origin in sorted(capture.tables) if origin <= origin_of(last)):
        keys = {own.key_id for edit in edits for own in edit.added}
        keys |= {ids.get(r.group, 0) for r in chain(*fed.values()) if r.address in touched}
        keys = {last} if origin == origin_of(last) else {k for k in keys if origin_of(k) == origin}
        feeding = {
            block: [r for r in own if ids.get(r.group) in keys] for block, own in fed.items()
        }
        for edit, removed in zip(edits, removals, strict=True):
            gone = removed + capture.excluded
            for block, _ in removed.by_block():
                kept = (record for record in feeding[block] if record.address not in gone)
                pairs = [(record.group[1], value) for record in kept for value in record.values]
                edit.replaced.add(block)
                folded = sandbox.call(_folded, plan, origin, pairs, block) if pairs else []
                edit.added += [each._replace(key_id=ids[origin, each.key]) for each in folded]
        if keys == {last} and failure.lineage.aggregates:
            changes = [sandbox.call(refolding.of, keys, edits, failure.lineage.aggregates)]
        else:
            partitions = capture.tables[origin].getNumPartitions()
            read = partial(refolding.of_table, keys, partitions, edits)
            changes = read_table(capture, origin, keys, read) if keys else []
        for edit, *own in zip(edits, *changes, strict=True):
            edit.replaced |= keys
            edit.added = [each for each in edit.added if origin_of(each.key_id) > origin]
            for change in own:
                edit.added += change.added
                edit.outcome = edit.outcome or change.outcome
    return [edit.outcome or Outcome() for edit in edits[:-1]]


def _key_ids(
    capture: Capture, failure: ObservedFailure, groups: set[tuple[int, Any]]
) -> dict[tuple[int, Any], int]:
    """The keys' lineage IDs. These are hashes under the executors' seed, which the driver lacks."""
    last, aggregates = failure.lineage.lineage_id, failure.lineage.aggregates
    listed = [group for group in groups if group[0] <= origin_of(last)]
    if aggregates and all(origin == origin_of(last) for origin, _ in listed):
        return {(origin_of(last), aggregate.key): last for aggregate in aggregates}
    ids = capture.context.parallelize(listed, 1).map(lambda group: key_id(*group)).collect()
    return dict(zip(listed, ids, strict=True))


def _folded(
    plan: Plan, origin: int, pairs: Iterable[Any], lineage_id: int
) -> list[PartialAggregate]:
    """The partial aggregates that these pairs give to a shuffle."""
    shuffle = plan.shuffle(origin)
    assert shuffle
    by_key: folding.ByKey = {}
    folding.fold_pairs(by_key, pairs, shuffle.combiner)
    parts = {key: [result] if shuffle.combiner else result for key, result in by_key.items()}
    return [
        PartialAggregate(key_id(origin, key), key, parts[key], (lineage_id,), 0) for key in parts
    ]


@dataclass(frozen=True)
class Refolding:
    """Merges edited keys of one shuffle. It runs wherever their partial aggregates are."""

    plan: Plan
    oracle: RddOracle
    known: frozenset[Identity]
    last: int
    """The lineage ID of the output's own key."""

    def of_table(
        self, keys: Collection[int], partitions: int, edits: Sequence[Edit], table: Iterable[Batch]
    ) -> list[list[Edit]]:
        task = TaskContext.get()
        own = {key for key in keys if task and key % partitions == task.partitionId()}
        return [self.of(own, edits, [each for _, each in batches.aggregates(table, own)])]

    def of(
        self, keys: Collection[int], edits: Sequence[Edit], aggregates: Sequence[PartialAggregate]
    ) -> list[Edit]:
        """For each edit, what its keys give to later shuffles, or to the output."""
        changes = []
        for edit in edits:
            by_key = defaultdict(list)
            kept = (each for each in aggregates if each.lineage_ids[0] not in edit.replaced)
            for each in chain(kept, edit.added):
                by_key[each.key_id].append(each)
            changes.append(change := Edit())
            try:
                for key in keys:
                    self._merge(key, by_key[key], change)
            except (Exception, SystemExit) as error:
                change.outcome = raised_here(error).as_outcome(self.known)
        return changes

    def _merge(self, key: int, aggregates: list[PartialAggregate], change: Edit) -> None:
        plan, origin, shuffle = self.plan, origin_of(key), self.plan.shuffle(origin_of(key))
        assert shuffle
        results = local.shuffled(shuffle, (), given(aggregates).get(origin, []))
        readers = {
            later: [b for b in plan.without_sorts(branches) if b.origin == origin]
            for later, branches in [
                (None, plan.output),
                *((n, stage.branches) for n, stage in plan.stages.items() if plan.shuffle(n)),
            ]
        }
        is_shared = sum(map(len, readers.values())) > 1

        def through(branches: Iterable[Branch]) -> Iterator[Any]:
            for branch in branches:
                yield from branch.apply(private_copy(results) if is_shared else results)

        for later, branches in readers.items():
            if later is None:
                if key == self.last:
                    outputs = list(through(branches))
                    outcome = self.oracle.outcome_among(outputs, self.known, True)
                    change.outcome = outcome._replace(value=summarize(outputs))
            else:
                for each in _folded(plan, later, through(branches), key):
                    if later < origin_of(self.last) or each.key_id == self.last:
                        change.added.append(each)

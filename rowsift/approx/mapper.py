"""The map side of an approximate run: from blocks of records to tallies by key."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from math import ceil
from random import Random
from typing import Any

from rowsift.approx.fit import WrongAggregate, reading_of, verify
from rowsift.approx.shape import Aggregation
from rowsift.approx.tallies import Corrections, Tallier, Tally
from rowsift.core.text import summarize
from rowsift.rdd.plan import Branch
from rowsift.rdd.stages.copies import private_copy
from rowsift.rdd.stages.folding import ByKey, fold_pairs, merge_partials
from rowsift.rdd.stages.tasks import numbered

WRONG_AGGREGATE = "\0rowsift.wrong aggregate"
"""The key under which a refusal travels. A task that raised it would be tried again."""

SampledBlock = tuple[int, int, float, Iterable[list[Any]]]
"""Its input's origin, its position in the random order, its size, and its chunks of records."""

_HELD_KEYS = 100_000
_ONE_TO_ONE = ("map", "filter", "mapValues")


@dataclass
class Mapper:
    """Samples each block's records, runs the job's steps on them, and tallies the pairs."""

    job: Aggregation
    aggregate: str
    tallier: Tallier
    sample: float
    seed: int
    precise: Aggregation | None = None
    """If `job` is a cheaper one, the real job, which also runs on the first `audited` blocks."""
    audited: int = 0
    _readings: dict[str, str] = field(default_factory=dict)

    def __call__(self, blocks: Iterable[SampledBlock]) -> Iterator[tuple[Any, Any]]:
        tallies: dict[Any, Tally] = {}
        try:
            for block in blocks:
                merge_partials(tallies, self._tallies(*block), self.tallier.merge)
                if len(tallies) > _HELD_KEYS:
                    yield from tallies.items()
                    tallies = {}
        except WrongAggregate as mismatch:
            yield WRONG_AGGREGATE, str(mismatch)
        else:
            yield from tallies.items()

    def merge(self, tally: Any, other: Any) -> Any:
        return tally if isinstance(tally, str) else self.tallier.merge(tally, other)

    def _tallies(
        self, origin: int, position: int, size: float, chunks: Iterable[list[Any]]
    ) -> Iterator[tuple[Any, Tally]]:
        """Tally one block, for each key."""
        jobs = [self.job, self.precise] if self.precise and position < self.audited else [self.job]
        parts: list[dict[Any, Tally]] = [{} for _ in jobs]
        random, join = Random(f"{self.seed}/{position}"), self.tallier.join
        for records in chunks:
            # Two records are the fewest that show a variance.
            count = max(ceil(self.sample * len(records)), 2)
            taken = random.sample(records, count) if count < len(records) else records
            for job, own in zip(jobs, parts, strict=True):
                merge_partials(own, self._parts(job, origin, taken, len(records)), join)
        if isinstance(self.tallier, Corrections):
            return _compared(self.tallier, size, *parts)
        close = self.tallier.close
        return ((key, close(part, position, size)) for key, part in parts[0].items())

    def _parts(
        self, job: Aggregation, origin: int, taken: list[Any], held: int
    ) -> list[tuple[Any, Tally]]:
        """Summarise one chunk for each key, from the records `taken` out of `held`."""
        branches = [branch for branch in job.before if branch.origin == origin]
        several = len(branches) > 1 or any(
            step.kind not in _ONE_TO_ONE for branch in branches for step in branch.steps
        )
        is_shared = len(branches) > 1 or self.precise is not None
        groups, owners = _grouped(branches, taken, several and len(taken) < held, is_shared)
        if not groups:
            return []
        key, values = next(iter(groups.items()))
        part, count = self.tallier.part, len(taken)
        try:
            if job.name not in self._readings:
                self._readings[job.name] = reading_of(job, self.aggregate, key, values)
            reading = self._readings[job.name]
            verify(job, self.aggregate, reading, key, values)
            return [(k, part(v, reading, owners.get(k), count, held)) for k, v in groups.items()]
        except (WrongAggregate, TypeError, IndexError, OverflowError) as error:
            reason = (
                error
                if isinstance(error, WrongAggregate)
                else f"a value is unfit: {summarize(error)}"
            )
            raise WrongAggregate(
                f"{job.name} does not compute a {self.aggregate}: {reason}"
            ) from None


def _grouped(
    branches: list[Branch], records: list[Any], with_owners: bool, is_shared: bool
) -> tuple[Mapping[Any, list[Any]], Mapping[Any, list[int]]]:
    """Group the branches' values by key. With `with_owners`, also number the record behind each."""
    groups: ByKey = defaultdict(list)
    owners: dict[Any, list[int]] = defaultdict(list)
    cursor = [0]
    for branch in branches:
        own = private_copy(records) if is_shared else records
        if with_owners:
            # A generator that noted owners for `fold_pairs` would take up to 1.4 times as long.
            for key, value in branch.apply(numbered(own, cursor)):
                groups[key].append(value)
                owners[key].append(cursor[0])
        else:
            fold_pairs(groups, branch.apply(own), None)
    return groups, owners


def _compared(
    tallier: Corrections,
    size: float,
    cheap: dict[Any, Tally],
    precise: dict[Any, Tally] | None = None,
) -> Iterator[tuple[Any, Tally]]:
    """Tally a block's cheap totals, and their errors if the precise job ran on it too."""

    def total(parts: dict[Any, Tally], key: Any) -> float:
        return float(parts[key][1]) if key in parts else 0.0

    for key in cheap.keys() | (precise or {}).keys():
        truth = None if precise is None else total(precise, key)
        yield key, tallier.compare(total(cheap, key), truth, size)

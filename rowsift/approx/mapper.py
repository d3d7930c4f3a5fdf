"""The map side of an approximate run: from blocks of records to tallies by key."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from math import ceil
from random import Random
from typing import Any

from rowsift.approx.fit import Misfit, reading_of, verify
from rowsift.approx.shape import Aggregation
from rowsift.approx.tallies import Corrections, Tallier, Tally
from rowsift.core.text import summarize
from rowsift.rdd.local import copied
from rowsift.rdd.plan import Branch

MISFIT = "\0rowsift.misfit"
"""The key under which a refusal travels. A task that raised it would be tried again."""

SampledBlock = tuple[int, int, float, Iterable[list[Any]]]
"""Its input's origin, its position in the random order, its size, and its chunks of records."""

_HELD_KEYS = 100_000
_ONE_TO_ONE = ("map", "filter", "mapValues")


@dataclass
class Mapper:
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
        merge = self.tallier.merge
        try:
            for block in blocks:
                for key, tally in self._tallies(*block):
                    tallies[key] = merge(tallies[key], tally) if key in tallies else tally
                if len(tallies) > _HELD_KEYS:
                    yield from tallies.items()
                    tallies = {}
        except Misfit as misfit:
            yield MISFIT, str(misfit)
        else:
            yield from tallies.items()

    def merge(self, tally: Any, other: Any) -> Any:
        return tally if isinstance(tally, str) else self.tallier.merge(tally, other)

    def _tallies(
        self, origin: int, position: int, size: float, chunks: Iterable[list[Any]]
    ) -> Iterator[tuple[Any, Tally]]:
        jobs = [self.job, self.precise] if self.precise and position < self.audited else [self.job]
        parts: list[dict[Any, Tally]] = [{} for _ in jobs]
        random, join = Random(f"{self.seed}/{position}"), self.tallier.join
        for records in chunks:
            # Two records are the fewest that show a variance.
            count = max(ceil(self.sample * len(records)), 2)
            taken = random.sample(records, count) if count < len(records) else records
            for job, own in zip(jobs, parts, strict=True):
                for key, part in self._parts(job, origin, taken, len(records)):
                    own[key] = join(own[key], part) if key in own else part
        if isinstance(self.tallier, Corrections):
            return _compared(self.tallier, size, *parts)
        close = self.tallier.close
        return ((key, close(part, position, size)) for key, part in parts[0].items())

    def _parts(
        self, job: Aggregation, origin: int, taken: list[Any], held: int
    ) -> list[tuple[Any, Tally]]:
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
        except (Misfit, TypeError, IndexError, OverflowError) as error:
            reason = error if isinstance(error, Misfit) else f"a value is unfit: {summarize(error)}"
            raise Misfit(f"{job.name} does not compute a {self.aggregate}: {reason}") from None


def _grouped(
    branches: list[Branch], records: list[Any], with_owners: bool, is_shared: bool
) -> tuple[Mapping[Any, list[Any]], Mapping[Any, list[int]]]:
    groups: dict[Any, list[Any]] = defaultdict(list)
    owners: dict[Any, list[int]] = defaultdict(list)
    owner = 0

    def numbered(own: list[Any]) -> Iterator[Any]:
        nonlocal owner
        for owner, record in enumerate(own):  # noqa: B007
            yield record

    for branch in branches:
        own = copied(records) if is_shared else records
        if with_owners:
            for key, value in branch.apply(numbered(own)):
                groups[key].append(value)
                owners[key].append(owner)
        else:
            for key, value in branch.apply(own):
                groups[key].append(value)
    return groups, owners


def _compared(
    tallier: Corrections,
    size: float,
    cheap: dict[Any, Tally],
    precise: dict[Any, Tally] | None = None,
) -> Iterator[tuple[Any, Tally]]:
    def total(parts: dict[Any, Tally], key: Any) -> float:
        return float(parts[key][1]) if key in parts else 0.0

    for key in cheap.keys() | (precise or {}).keys():
        truth = None if precise is None else total(precise, key)
        yield key, tallier.compare(total(cheap, key), truth, size)

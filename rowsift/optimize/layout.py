"""Cut a plan into Spark stages and shuffles. A plan is valid if and only if it has a layout."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

from rowsift.optimize.plans import DEFAULTS, PackedJob, Settings, WorkflowPlan
from rowsift.optimize.routing import Ranges
from rowsift.optimize.workflow import Fields


class InvalidPlan(Exception):
    """The plan may not give the workflow's results. The message says why."""


@dataclass(eq=False)
class Exchange:
    """One Spark shuffle. It carries all of a packed job's groupings at the same depth."""

    job: PackedJob
    groups: list[int] = field(default_factory=list)
    writers: list[Stage] = field(default_factory=list)
    ranges: Ranges | None = None


@dataclass(eq=False)
class Stage:
    """One pass of a job over a plain RDD, a shuffle, or what a stage of another job stored."""

    job: PackedJob
    source: int | Exchange | Stage
    root: int | Exchange
    """The plain RDD or the shuffle whose partitions it has."""
    origins_read: set[int] = field(default_factory=set)
    """The operators whose records it takes from its source."""
    branches: list[tuple[int, int]] = field(default_factory=list)
    """The branches that run here, as an operator and a position among its branches."""
    outputs: set[int] = field(default_factory=set)
    readers: set[object] = field(default_factory=set)
    """Shuffles, stages, plain operators by number, and results by name."""
    kept: list[int] | None = None
    """The partitions of its root that it runs on, if it skips others."""

    @property
    def is_stored(self) -> bool:
        return len(self.readers) > 1 or any(isinstance(r, Stage | int) for r in self.readers)


class Layout:
    """The stages and shuffles of a plan. Raises `InvalidPlan` if it has none."""

    def __init__(self, plan: WorkflowPlan) -> None:
        self.plan, self._operators = plan, plan.graph.operators
        self._stages: dict[tuple[PackedJob, object], Stage] = {}
        self._exchanges: dict[tuple[PackedJob, int], Exchange] = {}
        self.placed: dict[int, list[Stage]] = {}
        """Where the records of each pipe and grouping arise."""
        self.routes: dict[int, Fields] = {}
        """The fields that groupings are partitioned on, where several share one partitioning."""
        try:
            TopologicalSorter(plan.producers()).prepare()
        except CycleError:
            raise InvalidPlan("another job has to run between them") from None
        self._place_all()
        self.stages = list(self._stages.values())
        self.exchanges = list(self._exchanges.values())
        for exchange in self.exchanges:
            exchange.ranges = self._ranges(exchange)
        for stage in self.stages:
            stage.kept = self._kept(stage)

    def reducers(self, exchange: Exchange, settings: Mapping[int, Settings]) -> int | None:
        """Count a shuffle's partitions. None is Spark's rule: as many as the tasks that write."""
        if exchange.ranges:
            return exchange.ranges.partitions
        for number in exchange.groups:
            if count := settings.get(number, DEFAULTS).reducers:
                return count
        return max(self._operators[n].partitions or 0 for n in exchange.groups) or None

    def skipping(self, stage: Stage) -> dict[Stage, set[int]]:
        """The readers that skip some of this stage's partitions, and those partitions."""
        skipped = {
            reader: set(_range_partitions(stage)).difference(reader.kept)
            for reader in self.stages
            if reader.source is stage and reader.kept is not None
        }
        return {reader: partitions for reader, partitions in skipped.items() if partitions}

    def unread(self, stage: Stage, origin: int) -> set[int]:
        """The partitions in which every reader skips this output, so that it is not stored."""
        skipping = self.skipping(stage)
        readers = [own for own in self.stages if own.source is stage and origin in own.origins_read]
        plain = (own for own in self._operators if own.is_plain_rdd)
        if origin in self.plan.graph.results.values() or any(
            branch.origin == origin for operator in plain for branch in operator.branches
        ):
            return set()
        return set.intersection(*(skipping.get(reader, set()) for reader in readers))

    def entries(self, stage: Stage) -> Iterator[tuple[int, int]]:
        """Those of the stage's branches that read its source."""
        for number, position in stage.branches:
            if self._operators[number].branches[position].origin in stage.origins_read:
                yield number, position

    def _place_all(self) -> None:
        homes = {name: job for job in self.plan.jobs for name in job}
        depths: dict[int, int] = {}
        for number, operator in enumerate(self._operators):
            if operator.kind == "input":
                continue
            job = homes[operator.job]
            origins = [branch.origin for branch in operator.branches]
            depth = max((depths[n] for n in origins if self._operators[n].job in job), default=0)
            depths[number] = depth + (operator.kind != "pipe" and number not in self.plan.local)
            if operator.is_plain_rdd:
                for origin in origins:
                    self._hand_over(origin, number)
                continue
            stages: dict[Stage, None] = {}
            for position, origin in enumerate(origins):
                for stage in self._reading(job, origin):
                    stage.branches.append((number, position))
                    stages[stage] = None
            self.placed[number] = list(stages)
            if number in self.plan.local:
                self._tie(number)
            elif operator.kind == "group":
                self._shuffle(number, self._exchanges.setdefault((job, depth), Exchange(job)))
        for name, number in self.plan.graph.results.items():
            self._hand_over(number, name)

    def _stage(self, job: PackedJob, source: int | Exchange | Stage, origin: int) -> Stage:
        if (job, source) not in self._stages:
            root = source.root if isinstance(source, Stage) else source
            self._stages[job, source] = Stage(job, source, root)
        self._stages[job, source].origins_read.add(origin)
        return self._stages[job, source]

    def _reading(self, job: PackedJob, origin: int) -> list[Stage]:
        """Give the stages of `job` in which the origin's records are at hand."""
        operator = self._operators[origin]
        if operator.is_plain_rdd:
            return [self._stage(job, origin, origin)]
        if operator.job in job:
            return self.placed[origin]
        readers = [self._stage(job, stage, origin) for stage in self.placed[origin]]
        for stage, reader in zip(self.placed[origin], readers, strict=True):
            stage.outputs.add(origin)
            stage.readers.add(reader)
        return readers

    def _hand_over(self, origin: int, reader: int | str) -> None:
        """Make the origin an output of its stages, for a plain operator or a result."""
        for stage in self.placed.get(origin, ()):
            stage.outputs.add(origin)
            stage.readers.add(reader)

    def _shuffle(self, number: int, exchange: Exchange) -> None:
        exchange.groups.append(number)
        for stage in self.placed[number]:
            if exchange not in stage.readers:
                stage.readers.add(exchange)
                exchange.writers.append(stage)
        self.placed[number] = [self._stage(exchange.job, exchange, number)]

    def _tie(self, number: int) -> None:
        """Partition this grouping, and all that it is tied to, on the fields that they share."""
        graph = self.plan.graph
        tied = {number}
        links = [{n, *graph.upstream(n)} for n in self.plan.local if n <= number]
        while more := {n for link in links if link & tied for n in link} - tied:
            tied |= more
        for member in sorted(tied):
            if self._operators[member].kind != "group":
                raise InvalidPlan(f"no grouping has partitioned {graph.label(member)}")
            if not self._operators[member].key:
                raise InvalidPlan(f"{graph.label(member)} has no key annotation")
        shared = set.intersection(*(set(self._operators[member].key) for member in tied))
        if not shared:
            names = ", ".join(map(graph.label, sorted(tied)))
            raise InvalidPlan(f"the keys of {names} have no field in common")
        if len(self.placed[number]) > 1:
            raise InvalidPlan(f"the inputs of {graph.label(number)} come from different shuffles")
        self.routes |= dict.fromkeys(tied, tuple(sorted(shared)))

    def _ranges(self, exchange: Exchange) -> Ranges | None:
        first = self.plan.ranges.get(exchange.groups[0])
        for number in exchange.groups:
            if self.plan.ranges.get(number) != first:
                raise InvalidPlan("one shuffle would need two partition functions")
            if first and first.field not in self.routes.get(number, self._operators[number].key):
                label = self.plan.graph.label(number)
                raise InvalidPlan(f"no annotation lets {label} be partitioned on {first.field}")
        return first

    def _kept(self, stage: Stage) -> list[int] | None:
        """Give the range partitions that a stage must read, or None if it reads no such ranges."""
        source, root = stage.source, stage.root
        if not isinstance(source, Stage) or not isinstance(root, Exchange) or not root.ranges:
            return None
        wanted: set[int] = set()
        for number, _ in self.entries(stage):
            keeps = self.plan.graph.jobs[self._operators[number].job].keeps
            wanted |= root.ranges.covering(*keeps.get(root.ranges.field, (None, None)))
        return [n for n in _range_partitions(source) if n in wanted]


def _range_partitions(stage: Stage) -> Sequence[int]:
    """The partitions that a stage runs on, where its root is partitioned by ranges."""
    assert isinstance(stage.root, Exchange)
    assert stage.root.ranges
    return stage.kept or range(stage.root.ranges.partitions)

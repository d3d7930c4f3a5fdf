"""The parts of a plan. Inputs and stages are numbered together, and that number is an origin."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

Function = Callable[..., Any]
StepKind = Literal["map", "flatMap", "filter", "mapValues", "flatMapValues"]


@dataclass(frozen=True)
class Step:
    """A transformation that works on one record at a time."""

    kind: StepKind
    function: Function
    mark: tuple[int, int] = field(default=(0, 0), compare=False)
    """The operator's number, and which side of a union this is. A step that several branches share
    has the same mark in each."""

    def apply(self, records: Iterable[Any]) -> Iterator[Any]:
        """Apply the step lazily, one record at a time: lineage relies on nothing being read ahead.

        Generators, unlike `map`, turn a stray StopIteration into an error, as Spark does.
        """
        f = self.function
        match self.kind:
            case "map":
                return (f(record) for record in records)
            case "flatMap":
                return (result for record in records for result in f(record))
            case "filter":
                return (record for record in records if f(record))
            case "mapValues":
                return ((pair[0], f(pair[1])) for pair in records)
            case "flatMapValues":
                return ((pair[0], value) for pair in records for value in f(pair[1]))


@dataclass(frozen=True)
class Branch:
    """The records of one origin, put through some steps. Several branches make a union."""

    origin: int
    steps: tuple[Step, ...] = ()

    def apply(self, records: Iterable[Any]) -> Iterator[Any]:
        for step in self.steps:
            records = step.apply(records)
        return iter(records)


@dataclass(frozen=True)
class Combiner:
    """The three functions of `combineByKey`."""

    create: Function
    add: Function
    merge: Function


@dataclass(frozen=True)
class Shuffle:
    """Pairs brought together by key: folded by the combiner, or without one, grouped."""

    branches: tuple[Branch, ...]
    partitions: int | None
    combiner: Combiner | None


@dataclass(frozen=True)
class Sort:
    """The records of some branches, ordered by a key function."""

    branches: tuple[Branch, ...]
    partitions: int | None
    key: Function
    ascending: bool


@dataclass(frozen=True)
class Plan:
    """A job's stages, each after those that it reads, and the branches that give its output."""

    stages: dict[int, Shuffle | Sort]
    output: tuple[Branch, ...]

    def shuffle(self, origin: int) -> Shuffle | None:
        stage = self.stages.get(origin)
        return stage if isinstance(stage, Shuffle) else None

    def without_sorts(
        self, branches: Iterable[Branch], stand_in: Callable[[int, Sort, int], Step] | None = None
    ) -> Iterator[Branch]:
        """Give branches for the same records, unsorted, straight from inputs and shuffles.

        `stand_in(origin, sort, lane)` gives a step to put in a sort's place.
        """
        for branch in branches:
            stage = self.stages.get(branch.origin)
            if not isinstance(stage, Sort):
                yield branch
                continue
            for lane, before in enumerate(stage.branches):
                between = (stand_in(branch.origin, stage, lane),) if stand_in else ()
                longer = Branch(before.origin, before.steps + between + branch.steps)
                yield from self.without_sorts([longer], stand_in)

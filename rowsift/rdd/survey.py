"""Look at an input of lines for a pattern: sample it, label it, and find a predicate's lines."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from math import isfinite
from pathlib import PurePosixPath
from typing import Any

from rowsift.core.addresses import block_address, position_of
from rowsift.core.candidates import CandidateSet
from rowsift.core.failures import Identity, ObservedFailure
from rowsift.core.subset import Subset
from rowsift.core.survey import (
    Attribute,
    Condition,
    InputSurvey,
    Labels,
    LaterCopies,
    Matches,
    Values,
)
from rowsift.inputs.records import Block, RecordSource
from rowsift.rdd import local
from rowsift.rdd.oracle import RddOracle
from rowsift.rdd.plan import Plan
from rowsift.rdd.predicates import LineFormat, as_python, layout_of, passes
from rowsift.rdd.sandbox import NoResult, Sandbox
from rowsift.search.predicates import as_number

_LOOKED_AT = 200
_MOSTLY = 0.9
_MOST_WORK = 200_000
_LEAST_LABELLED = 200
_NEIGHBOURS = 2_000
_OFTEN = 3


class LineSurvey(InputSurvey):
    def __init__(
        self,
        source: RecordSource,
        others: Sequence[RecordSource],
        sandbox: Sandbox | None,
        excluded: Subset,
        copies: dict[int, LaterCopies] | None = None,
    ) -> None:
        """`copies` keeps each input's for later surveys, since finding them takes a shuffle."""
        self._source, self._others = source, others
        self._copies = {} if copies is None else copies
        self._sandbox, self._excluded = sandbox, excluded
        self._layout: LineFormat | None = None
        self.attributes = []

    def values(self, records: Subset) -> dict[int, Values]:
        lines = self._source.values(records)
        if not lines or not all(isinstance(line, str) for line in lines):
            return {}
        if (layout := self._layout) is None:
            some = lines[:: len(lines) // _LOOKED_AT + 1]
            layout = self._layout = layout_of(some)
            parts = zip(layout.parts, zip(*map(layout.values, some), strict=True), strict=True)
            self.attributes = [_attribute(layout.name(part), values) for part, values in parts]
            self.attributes.append(Attribute("file", "file"))
        return {
            address: [*layout.values(line), self._names.get(position_of(address)[0])]
            for address, line in zip(records, lines, strict=True)
        }

    def matching(self, conditions: Sequence[Condition], drawn_share: float = 0) -> Matches:
        layout = self._layout
        assert layout is not None
        own = [each for each in conditions if each.attribute < len(layout.parts)]
        named = next((each.values for each in conditions if each not in own), None)
        partitions = {n for n, name in self._names.items() if name in named} if named else None
        found = self._source.blocks().mapPartitions(partial(_matching, layout, own, partitions))
        rows, shortest = Subset(), len(layout.parts)
        for addresses, least in found.collect():
            rows, shortest = rows + Subset(addresses), min(shortest, least)
        is_json = layout.separator is None
        where = [as_python(c, self.attributes[c.attribute].name, is_json) for c in own]
        if not is_json and (needed := max((c.attribute for c in own), default=0)) >= shortest:
            if any(None in condition.values for condition in own):
                return Matches(Subset(), "")  # A missing part has no index to test.
            where.insert(0, f"line.count({layout.separator!r}) >= {needed}")
        where += [as_python(c, "file", False) for c in conditions if c not in own]
        rule = {
            "separator": layout.separator,
            "tests": [[layout.parts[c.attribute], c.values, c.low, c.high] for c in own],
            "files": partitions and sorted({str(self._files[n]) for n in partitions}),
        }
        return Matches(rows - self._excluded, " and ".join(where), rule)

    def later_copies(self, identifier: int | None, among: Subset | None = None) -> LaterCopies:
        if identifier is not None or (len({*self._files.values()}) < 2 and among is None):
            return LaterCopies(Subset(), {})
        if (origin := self._source.origin) not in self._copies:
            self._copies[origin] = self._all_copies()
        rows, originals = self._copies[origin]
        return LaterCopies(rows if among is None else rows & among, originals)

    def _all_copies(self) -> LaterCopies:
        """A copy's name is mostly the original's with something added."""
        ranks = {n: (len(file or ""), file or "") for n, file in self._files.items()}
        order = {n: place for place, n in enumerate(sorted(ranks, key=ranks.__getitem__))}
        groups = self._source.blocks().flatMap(addressed).groupByKey()
        found = groups.mapPartitions(partial(_all_but_the_first, order)).collect()
        rows = sum((Subset(own) for own, _ in found), Subset()) - self._excluded
        return LaterCopies(rows, dict(pair for _, pairs in found for pair in pairs))

    def seems_common(
        self, failure: ObservedFailure, candidates: CandidateSet, culprit: Subset
    ) -> bool:
        if failure.is_crash and not candidates.crashes_alone:
            return False
        [(block, _)] = culprit.by_block()
        own = Subset.of_blocks([(block, len(self._source.block(block)))]) - self._excluded
        return len(self._each_failing(own.around(min(culprit), _NEIGHBOURS), failure, {})) >= _OFTEN

    def failing_alone(
        self, failures: Sequence[ObservedFailure], candidates: CandidateSet, sample: Subset
    ) -> Labels | None:
        """Each is run beside the whole of the other inputs, which may hold its partners."""
        others = [] if candidates.crashes_alone else self._others
        most = _MOST_WORK // (1 + sum(other.count() for other in others))
        if self._sandbox is None or most < _LEAST_LABELLED:
            return None
        beside = {o.origin: o.values(o.everything() - self._excluded) for o in others}
        among = sample.sampled(most)
        is_evident = candidates.crashes_alone or not self._sandbox.plan.stages
        return Labels(self._each_failing(among, failures[0], beside), among, is_evident, True)

    def _each_failing(
        self, records: Subset, failure: ObservedFailure, beside: local.Given
    ) -> Subset:
        if (sandbox := self._sandbox) is None:
            return Subset()
        crash = failure.identity if failure.is_crash else None
        given = self._source.origin, self._source.values(records), beside
        try:
            fails = sandbox.call(_fail_alone, sandbox.plan, sandbox.oracle, crash, *given)
        except NoResult:
            return Subset()
        return Subset([address for address, is_bad in zip(records, fails, strict=True) if is_bad])

    @cached_property
    def _files(self) -> dict[int, str | None]:
        """By partition."""
        source = self._source
        firsts = {n: block_address(source.origin, n, 0) for n in range(source.partitions)}
        return {n: next(iter(source.line_numbers(Subset([at])))) for n, at in firsts.items()}

    @cached_property
    def _names(self) -> dict[int, str | None]:
        """The same, without folders if that tells them apart."""
        names = {n: file and PurePosixPath(file).name for n, file in self._files.items()}
        return names if len({*names.values()}) == len({*self._files.values()}) else self._files


def _attribute(name: str, values: Values) -> Attribute:
    is_number = sum(isfinite(as_number(value)) for value in values) >= _MOSTLY * len(values)
    return Attribute(name, "number" if is_number else "text", is_number)


def _fail_alone(
    plan: Plan,
    oracle: RddOracle,
    crash: Identity | None,
    origin: int,
    records: list[Any],
    beside: local.Given,
) -> list[bool]:
    known = frozenset([crash] if crash else [])
    before = local.outcome(plan, beside, oracle, known).failing
    outcomes = (local.outcome(plan, {**beside, origin: [r]}, oracle, known) for r in records)
    return [bool(each.shown) if crash else each.failing > before for each in outcomes]


def _matching(
    layout: LineFormat,
    conditions: list[Condition],
    partitions: set[int] | None,
    blocks: Iterable[Block],
) -> Iterator[tuple[list[int], int]]:
    """The addresses, and how many parts the shortest line has."""
    found, shortest = [], len(layout.parts)
    for block, lines in blocks:
        if partitions is not None and position_of(block)[0] not in partitions:
            continue
        for address, line in enumerate(lines, block):
            values = layout.values(line)
            if values[-1] is None:
                shortest = min(shortest, values.index(None))
            if all(passes(condition, values[condition.attribute]) for condition in conditions):
                found.append(address)
    yield found, shortest


def addressed(block: Block) -> Iterator[tuple[str, int]]:
    return ((line, address) for address, line in enumerate(block[1], block[0]))


def _all_but_the_first(
    order: dict[int, int], groups: Iterable[tuple[str, Iterable[int]]]
) -> Iterator[tuple[list[int], list[tuple[int, int]]]]:
    def rank(address: int) -> tuple[int, int]:
        return order.get(position_of(address)[0], 0), address

    alike = (sorted(copies, key=rank) for _, copies in groups)
    pairs = sorted((copy, first) for first, *copies in alike for copy in copies)
    yield [copy for copy, _ in pairs], pairs[:_LOOKED_AT]

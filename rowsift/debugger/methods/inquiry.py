"""The state that a method works on: one first run of a job, its failures, and the answers."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from pyspark import RDD

from rowsift.core.failures import UNKEYED, Sighting
from rowsift.core.report import Role, Sampling
from rowsift.core.subset import Subset
from rowsift.debugger.engine import SparkEngine
from rowsift.debugger.prober import InProcess, Prober, Shortcut
from rowsift.inputs.records import RecordSource
from rowsift.rdd.lineage.associativity import NotAssociative
from rowsift.rdd.lineage.capture import Capture, Grain
from rowsift.rdd.lineage.feeds import crash_clue
from rowsift.rdd.oracle import checked
from rowsift.rdd.plan import NotUnderstood, Plan, Replicas, record
from rowsift.spark.ledger import Ledger

_ATTEMPTS = 3


class Finding(NamedTuple):
    failure: Sighting
    records: Subset
    roles: Mapping[int, Role] | None = None
    by_removal: bool = False


@dataclass
class Inquiry:
    engine: SparkEngine
    ledger: Ledger
    without: frozenset[str]
    explain_all: bool
    to_release: list[RDD[Any]]
    excluded: Subset = field(default_factory=Subset)
    budget: float | None = None
    """The fraction of the input that a sampling method may read."""
    seed: int = 0
    sampling: Sampling | None = None
    """Set for as long as the answer rests on a part of the input."""
    failures: list[Sighting] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    traces: list[Finding] = field(default_factory=list)
    verdicts: list[Literal["unexplained", "flaky"]] = field(default_factory=list)
    best: Finding | None = None
    """The smallest failing set of the search under way."""
    notes: list[str] = field(default_factory=list)

    def uses(self, optimisation: str) -> bool:
        return optimisation not in self.without

    @cached_property
    def record_sources(self) -> list[RecordSource]:
        return [source for source in self.engine.sources if isinstance(source, RecordSource)]

    @cached_property
    def plan(self) -> Plan | None:
        sources = self.engine.sources
        if len(self.record_sources) < len(sources):
            return None
        try:
            return record(
                self.engine.job, [s.name for s in sources], self.record_sources[0].context
            )
        except NotUnderstood as reason:
            self._not_understood(str(reason))
            return None

    def _not_understood(self, reason: str) -> None:
        self.note(f"The job {reason}, so it was searched as a black box.")

    @cached_property
    def everything(self) -> Subset:
        return sum((s.everything() for s in self.engine.sources), Subset()) - self.excluded

    def counted(self) -> int:
        """The size of the input if that is known without a scan, and otherwise 0."""
        return len(self.everything) if "everything" in vars(self) else 0

    def unreduced(self) -> Finding | None:
        return Finding(self.failures[0], self.everything) if self.counted() else None

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def run_plain(self) -> None:
        self._first_run_gave(self.engine.first_run(self.everything if self.excluded else None))

    def run_captured(self, grain: Grain) -> Capture | None:
        """The first run, with lineage if the job has a plan."""
        if self.plan is None:
            self.run_plain()
            return None
        capture = Capture(self.plan, self.record_sources, grain, self.excluded, self.to_release)
        oracle = self.engine.oracle()
        try:
            sightings = list(checked(capture.run(oracle)))
        except Exception as error:
            crash = self.engine.crash(error)
            if crash.identity[1] == NotAssociative.__name__:
                self._not_understood("combines values in a way that is not associative")
                self.plan = None
                return self.run_captured(grain)
            sightings = [crash._replace(clue=crash_clue(crash.clue or ""))]
        self._first_run_gave(sightings)
        return capture

    def _first_run_gave(self, sightings: list[Sighting]) -> None:
        self.ledger.first_run_ended()
        distinct: dict[Any, Sighting] = {}
        for number, sighting in enumerate(sightings):
            distinct.setdefault(
                number if sighting.identity == UNKEYED else sighting.identity, sighting
            )
        self.failures = list(distinct.values())

    def prober(self, shortcut: Shortcut | None, memo: bool, survey: bool = False) -> Prober:
        known = frozenset(failure.identity for failure in self.failures)
        return Prober(self.engine, self.ledger, known, shortcut, memo, survey)

    def in_process(self, limit: int) -> InProcess | None:
        if self.plan is None or not self.uses("in_process"):
            return None
        return InProcess(Replicas(self.plan), self.record_sources, self.engine.oracle(), limit)

    def to_explain(self, failures: Sequence[Sighting]) -> Iterator[Sighting]:
        """All of them if asked, and otherwise a few, until one has its cause."""
        for attempt, failure in enumerate(failures):
            if not self.explain_all and (self.findings or attempt == _ATTEMPTS):
                return
            self.best = None
            yield failure

    def earlier_causes(self, failure: Sighting, prober: Prober) -> Iterator[Subset]:
        """Causes of other failures that Spark has seen show this one too."""
        for finding in self.findings if failure.identity != UNKEYED else ():
            if (
                not finding.by_removal
                and failure.identity in prober.confirmed(finding.records).shown
            ):
                yield finding.records

    def test(self, failure: Sighting, prober: Prober) -> Callable[[Sequence[Subset]], list[bool]]:
        def show(subsets: Sequence[Subset]) -> list[bool]:
            verdicts = [failure.identity in outcome.shown for outcome in prober.outcomes(subsets)]
            for subset, fails in zip(subsets, verdicts, strict=True):
                if fails:
                    self.narrowed_to(failure, subset)
            return verdicts

        return show

    def narrowed_to(self, failure: Sighting, subset: Subset) -> None:
        if self.best is None or len(subset) < len(self.best.records):
            self.best = Finding(failure, subset)
            self.ledger.left(len(subset))

    def found(self, finding: Finding) -> None:
        self.findings.append(finding)
        self.best = None
        self.ledger.answered(len(finding.records))

"""The backend for jobs whose inputs are all RDDs. It captures lineage in the first run."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

from pyspark import RDD

from rowsift.core.addresses import origin_of
from rowsift.core.backend import Backend, Granularity, OperatorOutputs
from rowsift.core.candidates import CandidateSet
from rowsift.core.failures import ObservedFailure, Outcome
from rowsift.core.subset import Subset
from rowsift.inputs.records import RecordSource
from rowsift.rdd.in_process import InProcess, records_of
from rowsift.rdd.lineage import backward, refolding
from rowsift.rdd.lineage.associativity import NotAssociative
from rowsift.rdd.lineage.capture import Capture
from rowsift.rdd.lineage.tasks import crash_lineage
from rowsift.rdd.lineage.tracer import BlockTracer
from rowsift.rdd.oddity import odd_records
from rowsift.rdd.oracle import RddOracle, checked
from rowsift.rdd.plan import NotUnderstood, Plan, Replicas, record
from rowsift.rdd.steps import plan_steps
from rowsift.search import bisect, ddmin

_FEW_AGGREGATES = 24


@dataclass
class RddBackend(Backend):
    captures_lineage = True
    can_sample = True

    to_release: list[RDD[Any]]
    """RDDs whose shuffle files are deleted when the debugger is done."""
    _capture: Capture | None = field(default=None, init=False)
    _tracer: BlockTracer | None = field(default=None, init=False)

    def run(self, excluded: Subset, lineage: Granularity | None) -> list[ObservedFailure]:
        self._capture = self._tracer = None
        if lineage is None or self._plan is None:
            return self.runner.first_run(excluded)
        capture = Capture(self._plan, self._sources, lineage, excluded, self.to_release)
        oracle = self.runner.oracle = self._oracle()
        try:
            failures = list(checked(capture.run(oracle)))
        except Exception as error:
            crash = self.runner.crash(error)
            if crash.identity[1] == NotAssociative.__name__:
                self._not_understood("combines values in a way that is not associative")
                self._plan = None
                return self.runner.first_run(excluded)
            failures = [replace(crash, lineage=crash_lineage(crash.lineage or ""))]
        self._capture = capture
        return failures

    def trace(self, failure: ObservedFailure) -> Iterator[CandidateSet]:
        if self._capture is not None:
            self._tracer = self._tracer or self._tracer_of(self._capture)
            yield from self._tracer.candidate_sets(failure)

    def steps(self, cause: Subset) -> Iterator[OperatorOutputs]:
        if self._plan is None:
            return iter(())
        return plan_steps(Replicas(self._plan), records_of(self._sources, cause))

    def has_lineage(self) -> bool:
        return self._capture is not None

    def backward_traces(
        self, failures: Sequence[ObservedFailure], pushdown: bool
    ) -> list[Subset] | None:
        if self._capture is None or failures[0].is_crash:
            return None
        self.meter.enter("trace")
        return backward.trace(self._capture, failures, self._oracle() if pushdown else None)

    def outcomes_without(
        self, failure: ObservedFailure
    ) -> Callable[[Sequence[Subset]], list[Outcome]] | None:
        capture = self._capture
        # With a lineage ID for each record, a partial aggregate has many, and none can be replaced.
        if capture is None or capture.granularity.per_record or failure.lineage is None:
            return None
        if failure.is_crash and origin_of(failure.lineage.lineage_id) not in capture.tables:
            return None  # The crash left the shuffle unwritten.
        plan = Replicas(capture.plan)()
        return partial(refolding.outcomes_without, capture, plan, self._oracle(), failure)

    def trace_beyond(self, failure: ObservedFailure, seen: Subset) -> CandidateSet | None:
        return self._tracer.beyond(failure, seen) if self._tracer else None

    def likeliest_of(self, records: Subset) -> Subset:
        return odd_records(self._sources, records)

    def easiest_first(self, failures: list[ObservedFailure]) -> list[ObservedFailure]:
        if self._capture is None:
            return failures
        # A failure that came with its partial aggregates needs no Spark job to be traced.
        return sorted(failures, key=lambda f: not (f.lineage and f.lineage.aggregates))

    def in_process_probes(self, limit: int) -> InProcess | None:
        if self._plan is None or not self.options.uses("in_process"):
            return None
        return InProcess(Replicas(self._plan), self._sources, self._oracle(), limit)

    @property
    def _sources(self) -> list[RecordSource]:
        return [source for source in self.runner.sources if isinstance(source, RecordSource)]

    @cached_property
    def _plan(self) -> Plan | None:
        """The job's recorded operators. None if it is a black box."""
        sources = self._sources
        try:
            return record(self.runner.job, [s.name for s in sources], sources[0].context)
        except NotUnderstood as reason:
            self._not_understood(str(reason))
            return None

    def _not_understood(self, reason: str) -> None:
        self.note(f"The job {reason}, so it was searched as a black box.")

    def _oracle(self) -> RddOracle:
        return RddOracle.of(self.runner.faulty, self.runner.key)

    def _tracer_of(self, capture: Capture) -> BlockTracer:
        uses = self.options.uses
        return BlockTracer(
            capture,
            Replicas(capture.plan),
            self._oracle(),
            self.meter,
            partial(bisect, limit=_FEW_AGGREGATES) if uses("bisection") else ddmin,
            uses("narrowing"),
            uses("ranking"),
        )

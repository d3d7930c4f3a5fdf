"""The backend for jobs whose inputs are all RDDs. It captures lineage in the first run."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

from rowsift.core.addresses import origin_of
from rowsift.core.backend import Backend, ConfirmedCause, Granularity, Way
from rowsift.core.candidates import CandidateSet
from rowsift.core.failures import ObservedDeath, ObservedFailure, Outcome
from rowsift.core.fields import Field
from rowsift.core.subset import Subset
from rowsift.core.survey import LaterCopies
from rowsift.inputs.records import RecordSource
from rowsift.rdd.in_process import InProcess
from rowsift.rdd.lineage import backward, refolding
from rowsift.rdd.lineage.associativity import NotAssociative
from rowsift.rdd.lineage.capture import Capture
from rowsift.rdd.lineage.tasks import crash_lineage
from rowsift.rdd.lineage.tracer import BlockTracer
from rowsift.rdd.oddity import odd_records
from rowsift.rdd.oracle import RddOracle, checked
from rowsift.rdd.plan import NotUnderstood, Plan, Sort, record
from rowsift.rdd.plan.calls import CallLog
from rowsift.rdd.sandbox import NoResult, Sandbox
from rowsift.rdd.steps import plan_way
from rowsift.rdd.survey import LineSurvey
from rowsift.rdd.untraced import UntracedRun
from rowsift.search import bisect, ddmin
from rowsift.spark.classic import RDD
from rowsift.spark.errors import SPARK_ERRORS

_FEW_AGGREGATES = 24


@dataclass
class RddBackend(Backend):
    captures_lineage = True
    can_sample = True

    to_release: list[RDD[Any]]
    """RDDs whose shuffle files are deleted when the debugger is done."""
    sandboxes: list[Sandbox] = field(default_factory=list)
    """The latest one, which the backends for samples of the input take turns to fill."""
    _log: CallLog = field(default_factory=lambda: CallLog(1), init=False)
    _excluded: Subset = field(default_factory=Subset, init=False)
    _is_deadly: bool = field(default=False, init=False)
    _capture: Capture | None = field(default=None, init=False)
    _tracer: BlockTracer | None = field(default=None, init=False)
    _copies: dict[int, LaterCopies] = field(default_factory=dict, init=False)

    def run(self, excluded: Subset, lineage: Granularity | None) -> list[ObservedFailure]:
        self._excluded, failures = excluded, self._run(excluded, lineage)
        self._is_deadly = any(isinstance(failure, ObservedDeath) for failure in failures)
        return failures

    def _run(self, excluded: Subset, lineage: Granularity | None) -> list[ObservedFailure]:
        self._capture = self._tracer = None
        self._copies = {}
        if lineage is None or self._plan is None:
            return self.runner.first_run(excluded)
        engine = Capture if lineage.is_kept else UntracedRun
        capture = engine(self._plan, self._sources, lineage, excluded, self.to_release)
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
        self._capture = capture if lineage.is_kept else None
        return failures

    def trace(self, failure: ObservedFailure) -> Iterator[CandidateSet]:
        if self._capture is not None:
            self._tracer = self._tracer or self._tracer_of(self._capture)
            with self._or_untraced():
                yield from self._tracer.candidate_sets(failure)

    def steps(self, case: ConfirmedCause, fields: Mapping[int, Sequence[Field]]) -> Way:
        if self._plan is None:
            return Way([], None)
        return plan_way(self._sandbox(self._plan), self._log.calls, self._sources, case)

    def survey(self, origin: int) -> LineSurvey:
        others = list(self._sources)
        sandbox = None if self._plan is None else self._sandbox(self._plan)
        return LineSurvey(others.pop(origin), others, sandbox, self._excluded, self._copies)

    @contextmanager
    def isolated(self) -> Iterator[None]:
        try:
            yield
        finally:
            self._close_sandbox()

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
        stages = capture.plan.stages
        shuffled = (b.origin for n in stages if capture.plan.shuffle(n) for b in stages[n].branches)
        if any(isinstance(stages.get(origin), Sort) for origin in shuffled):
            return None  # A sort gives each record its own lineage ID too.
        return partial(self._outcomes_without, capture, failure)

    def _outcomes_without(
        self, capture: Capture, failure: ObservedFailure, removals: Sequence[Subset]
    ) -> list[Outcome]:
        with self._or_untraced():
            sandbox = self._sandbox(capture.plan)
            return refolding.outcomes_without(capture, sandbox, failure, removals)
        rest = sum((source.everything() for source in self._sources), Subset()) - capture.excluded
        known = frozenset([failure.identity])
        return [self.probe(rest - removed, known, survey=True) for removed in removals]

    def trace_beyond(self, failure: ObservedFailure, seen: Subset) -> CandidateSet | None:
        with self._or_untraced():
            return self._tracer.beyond(failure, seen) if self._tracer else None
        return None

    def odd_among(self, records: Subset, least: float) -> Subset:
        return odd_records(self._sources, records, least)

    def easiest_first(self, failures: list[ObservedFailure]) -> list[ObservedFailure]:
        if self._capture is None:
            return failures
        # A failure that came with its partial aggregates needs no Spark job to be traced.
        return sorted(failures, key=lambda f: not (f.lineage and f.lineage.aggregates))

    def in_process_probes(self, limit: int) -> InProcess | None:
        if self._plan is None or self._is_deadly or not self.options.uses("in_process"):
            return None
        return InProcess(self._sandbox(self._plan), self._sources, self.probe, limit)

    def _sandbox(self, plan: Plan) -> Sandbox:
        if not self.sandboxes or self.sandboxes[0].plan is not plan:
            self._close_sandbox()
            self.sandboxes.append(Sandbox(plan, self._oracle(), self.meter.patience))
        return self.sandboxes[0]

    def _close_sandbox(self) -> None:
        while self.sandboxes:
            self.sandboxes.pop().close()

    @contextmanager
    def _or_untraced(self) -> Iterator[None]:
        """A function may die or hang on a part of a group, though it did not on the whole."""
        try:
            yield
        except (NoResult, *SPARK_ERRORS) as error:
            is_lost = isinstance(error, NoResult)
            if not is_lost and not isinstance(self.runner.crash(error), ObservedDeath):
                raise
            self.note("The job could not be run on a part of its lineage, so the search was wider.")

    @property
    def _sources(self) -> list[RecordSource]:
        return [source for source in self.runner.sources if isinstance(source, RecordSource)]

    @cached_property
    def _plan(self) -> Plan | None:
        """The job's recorded operators. None if it is a black box."""
        sources = self._sources
        if self.options.is_black_box:
            return None
        try:
            return record(self.runner.job, [s.name for s in sources], sources[0].context, self._log)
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
            self._sandbox(capture.plan),
            self.meter,
            partial(bisect, limit=_FEW_AGGREGATES) if uses("bisection") else ddmin,
            uses("narrowing"),
            uses("ranking"),
        )

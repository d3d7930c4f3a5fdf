"""The backend for jobs that read tables. After a plain first run, it rewrites the query's plan."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

from pyspark.sql import DataFrame, SparkSession

from rowsift.core.backend import Backend, ConfirmedCause, Granularity, Way
from rowsift.core.candidates import CandidateSet
from rowsift.core.failures import (
    Identity,
    ObservedCrash,
    ObservedDeath,
    ObservedFailure,
    ObservedHang,
    Outcome,
    WrongOutput,
)
from rowsift.core.fields import Field
from rowsift.core.near_keys import NearKey
from rowsift.core.subset import Subset
from rowsift.inputs.source import SMALL
from rowsift.inputs.table import TableSource
from rowsift.spark import callsites, plans, settings
from rowsift.spark.catalyst import Node
from rowsift.spark.errors import SPARK_ERRORS, black_box_note, is_private_failure
from rowsift.sql.candidates import candidate_set, twins_in
from rowsift.sql.crashsite import CrashSite
from rowsift.sql.fields import FieldSearch
from rowsift.sql.lineage import Lineage, LineageTracer
from rowsift.sql.near_keys import NearKeySearch
from rowsift.sql.oddity import AnyNumbers
from rowsift.sql.operators import RECURSION
from rowsift.sql.oracle import FrameOracle
from rowsift.sql.outputs import OutcomesWithout, demand_for
from rowsift.sql.probes import LocalProbes
from rowsift.sql.query import Query
from rowsift.sql.reach import Reach
from rowsift.sql.relevance import mark_idle
from rowsift.sql.steps import query_way
from rowsift.sql.survey import TableSurvey

_WIDE = 100
_SHORT_BYTES = 64 << 20


@dataclass
class _Traceable:
    """What is known of one first run whose job is a query."""

    query: Query
    tracer: LineageTracer
    reach: Reach
    is_replayable: bool
    """Whether the plan alone says what the job makes of any rows."""
    may_be_random: bool
    probes: LocalProbes | None = None
    fields: FieldSearch | None = None
    near_keys: NearKeySearch | None = None
    shows_crash: bool = False
    """Whether the plan is known to crash as the job did, and not the reader or a write."""

    def is_faithful(self, lineage: Lineage, failure: ObservedFailure) -> bool:
        """Beyond inner joins, a part of the input can make rows that the whole does not."""
        if not (self.is_replayable and lineage.is_complete):
            return False
        if lineage.only_loses_rows:
            return True
        records, probes = lineage.records(), self.probes
        if probes is None or len(records) > probes.limit or not isinstance(failure, WrongOutput):
            return False
        return probes.repeats(failure, records)


@dataclass
class SqlBackend(Backend):
    spark: SparkSession
    _excluded: Subset = field(default_factory=Subset, init=False)
    _failures: list[ObservedFailure] = field(default_factory=list, init=False)
    _opened: list[_Traceable | None] = field(default_factory=list, init=False)
    _tuning: ExitStack = field(default_factory=ExitStack, init=False)
    _traces: int = field(default=0, init=False)

    def run(self, excluded: Subset, lineage: Granularity | None) -> list[ObservedFailure]:
        self._excluded, self._opened, self._traces = excluded, [], 0
        self._interpret_if_wide()
        self._failures = self.runner.first_run(excluded)
        self._interpret_if_wide()
        return self._failures

    def _interpret_if_wide(self) -> None:
        """Compiling code for so many columns takes longer than interpreting it on so few rows."""
        frames = [s.frame for s in self.runner.sources if isinstance(s, TableSource)]
        widths = [len(frame.columns) for frame in frames]
        widths += [len(f.row) for f in self._failures[:1] if isinstance(f, WrongOutput)]
        is_wide = max(widths, default=0) > _WIDE
        if is_wide and sum(Node.of(frame).size_in_bytes() for frame in frames) < _SHORT_BYTES:
            self._tuning.enter_context(settings.using(self.spark, settings.WIDE_ROWS))

    def easiest_first(self, failures: list[ObservedFailure]) -> list[ObservedFailure]:
        """A subtotal of a rollup has nulls in its key, and more rows behind it."""
        return sorted(failures, key=lambda failure: (failure.key or ()).count(None))

    def trace(self, failure: ObservedFailure) -> Iterator[CandidateSet]:
        if not isinstance(failure, ObservedDeath) and (job := self._job) is not None:
            with job.query.or_black_box():
                job.reach.near, job.reach.twins, job.reach.bystanders = [], Subset(), Subset()
                yield from (self._of_crash if failure.is_crash else self._of_output)(job, failure)
        elif not failure.is_crash and (likely := self._unread.most_unusual(self._excluded)):
            yield likely

    def _of_output(self, job: _Traceable, failure: ObservedFailure) -> Iterator[CandidateSet]:
        self._traces += 1
        if self.options.explain_all and self._traces == 1 and len(self._failures) > 1:
            job.tracer.of_outputs(demand_for(job.query, self._failures), SMALL)  # Serves them all.
        demand = demand_for(job.query, [failure])
        for tracer in (job.tracer, job.tracer.seeking_all_extremes()):
            lineage = tracer.of_outputs(demand)
            twins = twins_in(lineage, job.reach.reaching_inputs)
            candidates = candidate_set(lineage, twins, job.is_faithful(lineage, failure))
            job.reach.near, job.reach.twins = list(candidates.unusual)[::-1], Subset.united(twins)
            if (others := lineage.not_giving(job.query.tested)) and candidates.records - others:
                job.reach.bystanders = others
            yield candidates
            if lineage.is_complete:
                if unplanned := self._unplanned_rows(job):
                    yield CandidateSet(candidates.records + unplanned)
                return
        records, job.reach.bystanders = tracer.all_records(lineage), Subset()
        unranked = replace(candidates, ranked=(), sampled=candidates.ranked, most_needed=None)
        yield replace(unranked, records=records, complete=True)

    def _unplanned_rows(self, job: _Traceable) -> Subset:
        """Of inputs that may reach the plan through the driver, as a collected dictionary does."""
        tables = (each for each in self.runner.sources if isinstance(each, TableSource))
        others = (t for t in tables if not job.is_replayable and t.origin not in job.query.tables)
        return sum((table.everything() for table in others), Subset()) - self._excluded

    def _of_crash(self, job: _Traceable, crash: ObservedFailure) -> Iterator[CandidateSet]:
        known = frozenset([crash.identity])

        def result_on(subset: Subset) -> Outcome | ObservedCrash:
            if job.probes and len(subset) <= job.probes.limit:
                return job.probes.result(subset, known)
            return self.runner.probe(subset, known, False)

        if found := CrashSite(job.query, self.runner, job.tracer, crash, result_on).candidates():
            job.shows_crash = True
            job.reach.know_as_ordinary(Subset.united(found.ordinary))
            yield found

    def steps(self, case: ConfirmedCause, fields: Mapping[int, Sequence[Field]]) -> Way:
        return query_way(self.runner, case, fields)

    def fields(self, case: ConfirmedCause) -> dict[int, list[Field]]:
        if isinstance(case.failure, ObservedDeath) or (job := self._job) is None:
            return {}
        if job.fields is None:
            probes = job.probes or LocalProbes(job.query, self.runner, SMALL)
            job.fields = FieldSearch(job.query, probes, job.is_replayable)
        return job.fields.fields(case, job.reach.twins)

    def survey(self, origin: int) -> TableSurvey | None:
        table, tracer = self.runner.sources[origin], self._job.tracer if self._job else None
        if not isinstance(table, TableSource) or (tracer and origin not in tracer.query.tables):
            return None
        return TableSurvey(table, tracer, self.has_exact_fast_probes(), self._excluded)

    @contextmanager
    def isolated(self) -> Iterator[None]:
        # Rows are numbered by partition, and the partitions must not change with the executors.
        spark, splits = self.spark, "spark.sql.files.minPartitionNum"
        pinned = spark.conf.get(splits, None) or str(spark.sparkContext.defaultParallelism)
        with (
            settings.using(spark, {splits: pinned}),
            plans.active(spark),
            callsites.noting(),
            self._tuning,
        ):
            yield

    def in_process_probes(self, limit: int) -> LocalProbes | None:
        is_deadly = any(isinstance(failure, ObservedDeath) for failure in self._failures)
        if is_deadly or not self.options.uses("in_process") or (job := self._job) is None:
            return None
        with job.query.or_black_box():
            job.probes = LocalProbes(job.query, self.runner, limit)
        return job.probes

    def probe_as_planned(self, subset: Subset, known: frozenset[Identity]) -> Outcome | None:
        job = self._job
        if not (job and job.is_replayable and job.probes):
            return None
        if self._failures[0].is_crash and not job.shows_crash:
            return None
        return job.probes.outcome(subset, known, True) if len(subset) <= job.probes.limit else None

    def has_exact_fast_probes(self) -> bool:
        return self._job is not None and self._job.is_replayable

    def outcomes_without(
        self, failure: ObservedFailure
    ) -> Callable[[Sequence[Subset]], list[Outcome]] | None:
        job = self._job
        if job is None or not job.is_replayable or failure.is_crash:
            return None
        return OutcomesWithout(job.query, self.runner, failure)

    def at_fault(self, failure: ObservedFailure, cause: Subset) -> Subset | None:
        job = self._job
        return job.reach.at_fault(job.probes, failure, cause) if job and job.probes else None

    def spoiling(self, failure: ObservedFailure, failing: Subset, tried: Subset) -> Subset:
        job = self._job
        return (
            job.reach.spoiling(job.probes, failure, failing, tried)
            if job and job.probes
            else Subset()
        )

    def near_keys(self, failure: ObservedFailure, candidates: CandidateSet) -> list[NearKey]:
        if (job := self._job) is None or job.probes is None:
            return []
        job.near_keys = job.near_keys or NearKeySearch(job.query, job.probes)
        return job.near_keys.behind(failure, candidates, len(self._failures) == 1)

    def can_be_mended(self, failure: ObservedFailure, failing: Subset, address: int) -> bool:
        job = self._job
        return bool(
            job and job.probes and job.reach.can_be_mended(job.probes, failure, failing, address)
        )

    def crashing_columns(self, crash: ObservedFailure, cause: Subset, address: int) -> list[str]:
        job = self._job
        return (
            job.reach.crashing_columns(job.probes, crash, cause, address)
            if job and job.probes
            else []
        )

    def odd_among(self, records: Subset, least: float) -> Subset:
        if (job := self._job) is not None:
            with job.query.or_black_box():
                return job.reach.odd(records, least)
            return Subset()
        return self._unread.odd(records, least)

    @cached_property
    def _unread(self) -> AnyNumbers:
        return AnyNumbers(self.runner, self.survey)

    def reaching_among(self, records: Subset) -> Subset:
        return self._job.reach.reaching(records) if self._job else records

    def tests_fields(self) -> bool:
        return self._job is None or self._job.reach.tests_fields

    def tests_one_row(self) -> bool:
        return self._job is not None and self._job.is_replayable and self._job.query.tests_one_row

    def distinct_wrong_values(self, failures: Sequence[ObservedFailure]) -> int:
        if (job := self._job) is None:
            return len(failures)
        columns = enumerate(job.query.root.output[:-2])
        tested = [position for position, column in columns if column in job.query.tested]
        rows = [failure.row for failure in failures if isinstance(failure, WrongOutput)]
        return len({repr([row[n] for n in tested]) for row in rows}) if tested else len(failures)

    def may_be_random(self) -> bool:
        if any(isinstance(failure, ObservedHang) for failure in self._failures):
            return False  # It is repeated once, with the full patience.
        return self._job is None or self._job.may_be_random

    @property
    def _job(self) -> _Traceable | None:
        """None if the job is a black box."""
        if not self._opened:
            self._opened.append(self._open())
        return self._opened[0]

    def _open(self) -> _Traceable | None:
        if self.options.is_black_box:
            return None
        sources, oracle = self.runner.sources, self.runner.oracle
        tables = {source.origin: source for source in sources if isinstance(source, TableSource)}
        if any(table.shows_metadata for table in tables.values()):
            self.note("The job reads _metadata, so it was searched as a black box.")
            return None
        if isinstance(oracle, FrameOracle) and len(tables) == len(sources):
            try:
                result, is_whole_job = self.runner.traceable(None)
                if isinstance(result, DataFrame) and Node.of(result).reads_an_input():
                    query = Query(result, tables, oracle, self.meter, self.note, self._excluded)
                    if any(operator.kind == RECURSION for operator in query.root.walk()):
                        self.note("The query is recursive, so it was searched as a black box.")
                        return None
                    if not any(failure.is_crash for failure in self._failures):
                        mark_idle(query.root, [*query.root.output[-2:], *query.naming])
                    plan = Node.of(result)
                    is_replayable = is_whole_job and query.is_deterministic
                    tracer, reach = LineageTracer(query), Reach(query)
                    return _Traceable(query, tracer, reach, is_replayable, plan.may_be_random())
            except SPARK_ERRORS as error:
                if is_private_failure(error):
                    self.note(black_box_note(error))
                    return None
        self.note("The job is not one query over its tables, so it was searched as a black box.")
        return None

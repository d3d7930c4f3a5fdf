"""The interface between the debugger and one kind of job."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol

from rowsift.core.candidates import CandidateSet
from rowsift.core.code import Code
from rowsift.core.failures import Identity, ObservedCrash, ObservedFailure, Outcome
from rowsift.core.fields import Field
from rowsift.core.meter import Meter
from rowsift.core.near_keys import NearKey
from rowsift.core.options import Options
from rowsift.core.oracle import Oracle, Test
from rowsift.core.report import StepValues
from rowsift.core.subset import Subset
from rowsift.core.survey import InputSurvey


class ConfirmedCause(NamedTuple):
    """A confirmed cause, for a backend to say more about."""

    failure: ObservedFailure
    records: Subset
    """Those to show the steps on."""
    culprits: Subset
    failing: Subset | None
    """Records that show the failure with the culprits among them, if a few do."""
    suspects: Subset
    """All records that are known not to be ordinary."""


class Way(NamedTuple):
    """What each operator makes of a cause's records, and the line at which they do their harm."""

    steps: list[StepValues]
    code: Code | None


@dataclass(frozen=True)
class Granularity:
    """How much lineage a first run captures."""

    per_record: bool
    """Titian's lineage. Otherwise a lineage ID names a block, with a partial aggregate for each."""
    with_aggregates: bool
    """Bring the partial aggregates of failing keys back with the failures."""
    is_kept: bool = True
    """False runs the same engine with no lineage at all, to measure what lineage costs."""


class Traceable(NamedTuple):
    """The output that fails, with what the job wrote in place of the files that it read back."""

    result: Any
    is_whole_job: bool
    """False if the job might do something else on other records: it ran actions to make this, or
    read back what it had stored, which a file format may change."""


class Runner(Protocol):
    """Runs the user's own function as a black box. The debugger gives one to its backend."""

    faulty: Test | str | None
    key: Test | str | None
    oracle: Oracle | None
    """The oracle of the latest first run, if that got as far as a result."""

    @property
    def sources(self) -> Sequence[object]:
        """The open inputs, by origin. A backend picks out the kinds that it knows."""

    def job(self, /, **inputs: Any) -> Any:
        """Call the function as a dry run, and give its main output."""

    def traceable(self, subset: Subset | None) -> Traceable:
        """From a run on some records, or with None on the inputs as they are."""

    def first_run(self, excluded: Subset) -> list[ObservedFailure]:
        """Run the job on all records but the excluded ones, and give its failures."""

    def probe(self, subset: Subset, known: frozenset[Identity], survey: bool) -> Outcome:
        """Run the job on some records, and say which of the known failures it shows."""

    def crash(self, error: Exception) -> ObservedCrash:
        """The job's crash. An error that is no fault of the job is raised again."""


class FastProbes(Protocol):
    """A cheaper way to probe small subsets than `Backend.probe`. Its outcomes are only hints."""

    @property
    def limit(self) -> int:
        """The most records in one subset."""

    def outcomes(
        self, subsets: Sequence[Subset], known: frozenset[Identity], survey: bool
    ) -> list[Outcome]: ...


@dataclass
class Backend(ABC):
    """Runs, traces and probes one kind of job, and shows its steps.

    Every method but `run` and `isolated` refers to the latest run. Only `run`, `trace` and `steps`
    must be written: the others have defaults that treat the job as a black box.
    """

    captures_lineage: ClassVar[bool] = False
    """Whether `run` can capture lineage, as `titian` needs."""
    can_sample: ClassVar[bool] = False
    """Whether a part of an input can be read alone, as the sampling methods need."""
    swaps_fields_on_spark: ClassVar[bool] = False
    """Whether `at_fault` works without fast probes."""

    runner: Runner
    options: Options
    meter: Meter
    note: Callable[[str], None]
    """Adds a sentence to the report, such as why the job is a black box."""

    @abstractmethod
    def run(self, excluded: Subset, lineage: Granularity | None) -> list[ObservedFailure]:
        """Make the first run, without the excluded records, and give its failures.

        With `lineage`, capture that much on the way, if the backend can.
        """

    @abstractmethod
    def trace(self, failure: ObservedFailure) -> Iterator[CandidateSet]:
        """Sets of records that may hold the cause, each larger and dearer than the last.

        A black box gives none. The debugger ends with the whole input in any case.
        """

    def probe(self, subset: Subset, known: frozenset[Identity], survey: bool) -> Outcome:
        """Run the user's own function on a subset, on Spark."""
        return self.runner.probe(subset, known, survey)

    @abstractmethod
    def steps(self, case: ConfirmedCause, fields: Mapping[int, Sequence[Field]]) -> Way:
        """From the inputs on. `fields` are those of the culprits, by address."""

    def fields(self, case: ConfirmedCause) -> dict[int, list[Field]]:
        """By address, the fields of the culprits that the failure depends on."""
        return {}

    def survey(self, origin: int) -> InputSurvey | None:
        """The means to look for a pattern in one input."""
        return None

    def isolated(self) -> AbstractContextManager[None]:
        """Surrounds all the work, and leaves the session as it was."""
        return nullcontext()

    def has_lineage(self) -> bool:
        """Whether the run did capture lineage."""
        return False

    def backward_traces(
        self, failures: Sequence[ObservedFailure], pushdown: bool
    ) -> list[Subset] | None:
        """For each failure, all records that fed it. None if the run's lineage does not say."""
        return None

    def outcomes_without(
        self, failure: ObservedFailure
    ) -> Callable[[Sequence[Subset]], list[Outcome]] | None:
        """A short way to the failing output of the full run, without each of some sets of records.

        It must be exact, since it decides guilt.
        """
        return None

    def trace_beyond(self, failure: ObservedFailure, seen: Subset) -> CandidateSet | None:
        """Another small candidate set, away from these records, if that is cheap to find."""
        return None

    def at_fault(self, failure: ObservedFailure, cause: Subset) -> Subset | None:
        """The records of a cause that pass with ordinary values in their fields, if it can tell."""
        return None

    def spoiling(self, failure: ObservedFailure, failing: Subset, tried: Subset) -> Subset:
        """Of some records of a failing set, those with whose fields mended the set passes."""
        return Subset()

    def near_keys(self, failure: ObservedFailure, candidates: CandidateSet) -> list[NearKey]:
        """If rows fail for want of a partner: the partners that spell their key otherwise."""
        return []

    def crashes_in_full_run(self, crash: ObservedFailure, cause: Subset) -> bool:
        """Where no cure was found: false if these records may crash only for want of others."""
        return True

    def can_be_mended(self, failure: ObservedFailure, failing: Subset, address: int) -> bool:
        """Whether a failing set passes if one record has the numbers of any other of its input."""
        return False

    def crashing_columns(self, crash: ObservedFailure, cause: Subset, address: int) -> list[str]:
        """The columns of one record that a crash depends on."""
        return []

    def odd_among(self, records: Subset, least: float) -> Subset:
        """Those with a value over `least` times the others' range outside it. It is a guess."""
        return Subset()

    def reaching_among(self, records: Subset) -> Subset:
        """Those whose fields may reach what the oracle reads."""
        return records

    def tests_fields(self) -> bool:
        """False if the oracle reads only what no field is a part of, such as a count."""
        return True

    def tests_one_row(self) -> bool:
        """Whether the oracle's verdict comes from the fields of one joined row, and no others."""
        return False

    def distinct_wrong_values(self, failures: Sequence[ObservedFailure]) -> int:
        """How many of the wrong outputs differ in what the oracle reads."""
        return len(failures)

    def easiest_first(self, failures: list[ObservedFailure]) -> list[ObservedFailure]:
        """The failures, with those that are cheapest to trace in front."""
        return failures

    def in_process_probes(self, limit: int) -> FastProbes | None:
        """Probes of up to `limit` records that run on the driver."""
        return None

    def has_exact_fast_probes(self) -> bool:
        """False if they leave out a part of the job, such as an action midway."""
        return True

    def probe_as_planned(self, subset: Subset, known: frozenset[Identity]) -> Outcome | None:
        """Run the job's own plan as a Spark job, without calling its function again.

        None unless that is sure to give what `probe` would.
        """
        return None

    def may_be_random(self) -> bool:
        """Whether two runs on the same records may differ, so that a confirmation is repeated."""
        return True

"""What a method works on: the caller's options, a backend, and the results to fill in."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from rowsift.core.backend import Backend, FastProbes, Granularity
from rowsift.core.failures import Identity, ObservedFailure, Outcome
from rowsift.core.meter import Meter
from rowsift.core.options import Options
from rowsift.core.subset import Subset
from rowsift.debugger.prober import Prober
from rowsift.debugger.results import Explanation, Results
from rowsift.debugger.runner import JobRunner
from rowsift.inputs.source import Source

_ATTEMPTS = 3
_FEW_RECORDS = 5_000


@dataclass
class Problem:
    """One first run of a job, and the search for the causes of its failures."""

    options: Options
    runner: JobRunner
    backend: Backend
    results: Results
    excluded: Subset = field(default_factory=Subset)
    """The culprits of earlier rounds, which the job no longer gets."""
    only: frozenset[Identity] | None = None
    """Once innocent rows are excluded too: the failures that did not come of their absence."""

    @property
    def meter(self) -> Meter:
        return self.runner.meter

    @property
    def sources(self) -> list[Source]:
        return self.runner.sources

    @cached_property
    def everything(self) -> Subset:
        """All records that the job gets."""
        return self.runner.everything() - self.excluded

    @cached_property
    def is_small(self) -> bool:
        is_large = any(source.is_known_to_be_large() for source in self.sources)
        return not is_large and len(self.everything) <= _FEW_RECORDS

    def is_wrong_by_key(self, failure: ObservedFailure) -> bool:
        """Whether the key itself is what the oracle rejects, so that no such output is right."""
        is_keyed, oracle = not failure.is_crash and failure.is_distinct, self.runner.oracle
        return is_keyed and oracle is not None and oracle.rejects_key(failure.key)

    def full_run_without(self, failure: ObservedFailure, gone: Subset) -> Outcome:
        """With the counts of all outputs, on Spark."""
        outcome = self.backend.probe(self.everything - gone, frozenset([failure.identity]), True)
        self.meter.probed()
        return outcome

    def odd_among(self, failure: ObservedFailure, records: Subset, least: float = 1) -> Subset:
        """A crash is rarely about a value's size."""
        return (
            self.backend.odd_among(records, least) if records and not failure.is_crash else Subset()
        )

    def without_culprits(self) -> Problem:
        """The next round: the same job, without the culprits that this round found."""
        results = self.results
        only = frozenset(f.identity for f in results.failures) if results.stranded else self.only
        excluded = self.excluded + results.to_drop() + results.stranded
        return replace(self, results=Results(), excluded=excluded, only=only)

    def on(self, sources: list[Source], options: Options) -> Problem:
        """The same job on other inputs of the same kind, such as a sample."""
        runner, results = self.runner.on(sources), Results()
        backend = replace(self.backend, runner=runner, options=options, note=results.note)
        return Problem(options, runner, backend, results)

    def run(self, lineage: Granularity | None = None) -> None:
        """Make the first run, and put its distinct failures into the results."""
        failures = self.backend.run(self.excluded, lineage)
        failures = failures if self.excluded else self.runner.seen.among(failures)
        failures = [each for each in failures if self.only is None or each.identity in self.only]
        self.meter.first_run_ended()
        distinct: dict[Any, ObservedFailure] = {}
        for number, failure in enumerate(failures):
            distinct.setdefault(failure.identity if failure.is_distinct else number, failure)
        self.results.failures = list(distinct.values())

    def prober(self, fast_probes: FastProbes | None, memo: bool, survey: bool = False) -> Prober:
        known = frozenset(failure.identity for failure in self.results.failures)
        return Prober(self.backend, self.meter, known, fast_probes, memo, survey)

    def to_explain(self, failures: Sequence[ObservedFailure]) -> Iterator[ObservedFailure]:
        """The failures to work on: all if asked, and otherwise a few, until one has its cause."""
        for attempt, failure in enumerate(failures):
            is_enough = self.results.explanations or attempt == _ATTEMPTS
            if self.results.is_settled or (is_enough and not self.options.explain_all):
                return
            self.results.best = None
            yield failure

    def earlier_causes(self, failure: ObservedFailure, prober: Prober) -> Iterator[Subset]:
        """Causes of other failures that Spark has seen show this one too."""
        for found in self.results.explanations if failure.is_distinct else ():
            seen = None if found.by_removal else prober.seen_on_spark(found.records)
            if seen and failure.is_shown_by(seen):
                yield found.records

    def test(
        self, failure: ObservedFailure, prober: Prober
    ) -> Callable[[Sequence[Subset]], list[bool]]:
        """A reducer's test: which subsets show the failure. It keeps the smallest that does."""

        def show(subsets: Sequence[Subset]) -> list[bool]:
            verdicts = [failure.is_shown_by(outcome) for outcome in prober.outcomes(subsets)]
            for subset, fails in zip(subsets, verdicts, strict=True):
                if fails:
                    self.narrowed_to(failure, subset)
            return verdicts

        return show

    def narrowed_to(self, failure: ObservedFailure, subset: Subset) -> None:
        """Keep the smallest failing set, which is what a time-out reports."""
        best = self.results.best
        if best is None or len(subset) < len(best.records):
            self.results.best = Explanation(failure, subset)
            self.meter.left(len(subset))

    def found(self, explanation: Explanation) -> None:
        """Record a cause that Spark has confirmed."""
        self.results.explanations.append(explanation)
        self.results.best = None
        self.meter.answered(len(explanation.records))
        self.meter.blamed()

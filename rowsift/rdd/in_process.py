"""Probe an RDD job without Spark, by running its plan on a few records."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rowsift.core.failures import Identity, Outcome
from rowsift.core.subset import Subset
from rowsift.inputs.records import RecordSource
from rowsift.rdd import local
from rowsift.rdd.sandbox import NoResult, Sandbox


@dataclass(frozen=True)
class InProcess:
    """Fast probes for an RDD job. They need no Spark job, unless they die or hang."""

    sandbox: Sandbox
    sources: Sequence[RecordSource]
    on_spark: Callable[[Subset, frozenset[Identity], bool], Outcome]
    limit: int

    def outcomes(
        self, subsets: Sequence[Subset], known: frozenset[Identity], survey: bool
    ) -> list[Outcome]:
        together = sum(subsets, Subset())
        for source in self.sources if len(subsets) > 1 else ():
            source.prepare(together.of_origin(source.origin))
        return [self._outcome(subset, known, survey) for subset in subsets]

    def _outcome(self, subset: Subset, known: frozenset[Identity], survey: bool) -> Outcome:
        sandbox, records = self.sandbox, records_of(self.sources, subset)
        try:
            return sandbox.call(local.outcome, sandbox.plan, records, sandbox.oracle, known, survey)
        except NoResult:
            return self.on_spark(subset, known, survey)


def records_of(sources: Sequence[RecordSource], subset: Subset) -> local.Given:
    return {source.origin: source.values(subset.of_origin(source.origin)) for source in sources}

"""Probe an RDD job on the driver, by running its plan on a few records."""

from collections.abc import Sequence
from dataclasses import dataclass

from rowsift.core.failures import Identity, Outcome
from rowsift.core.subset import Subset
from rowsift.inputs.records import RecordSource
from rowsift.rdd import local
from rowsift.rdd.oracle import RddOracle
from rowsift.rdd.plan import Replicas


@dataclass(frozen=True)
class InProcess:
    """Fast probes for an RDD job. They need no Spark job."""

    plans: Replicas
    sources: Sequence[RecordSource]
    oracle: RddOracle
    limit: int
    is_batched: bool = False

    def outcomes(
        self, subsets: Sequence[Subset], known: frozenset[Identity], survey: bool
    ) -> list[Outcome]:
        return [
            local.outcome(
                self.plans(), records_of(self.sources, subset), self.oracle, known, survey
            )
            for subset in subsets
        ]


def records_of(sources: Sequence[RecordSource], subset: Subset) -> local.Given:
    return {source.origin: source.values(subset.of_origin(source.origin)) for source in sources}

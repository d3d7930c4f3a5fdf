"""Run a method on random parts of the input, and stop at the first cause."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from random import Random

from rowsift.core.addresses import origin_of
from rowsift.core.options import Options
from rowsift.core.report import Sampling
from rowsift.core.subset import Subset
from rowsift.debugger.problem import Problem
from rowsift.debugger.results import Explanation
from rowsift.inputs.records import RecordSource
from rowsift.inputs.sample import SampledSource
from rowsift.inputs.source import Source


class BlockSampler:
    """Samples the largest input. The others stay whole, so that records keep their partners."""

    def __init__(self, problem: Problem, method: Callable[[Problem], None]) -> None:
        self._problem, self._method = problem, method
        sources = [source for source in problem.sources if isinstance(source, RecordSource)]
        self._source = max(sources, key=lambda s: (sum(s.partition_bytes()), s.partitions))
        self.units = self._source.units()
        Random(problem.options.seed).shuffle(self.units)

    def allowed(self, fraction: float) -> int:
        return min(max(int(fraction * len(self.units) + 1e-9), 1), len(self.units))

    def run(self, waves: Iterator[slice]) -> None:
        problem = self._problem
        for wave in waves:
            if wave.stop - wave.start == len(self.units):
                self._method(problem)  # The sample is the input, and the answer is exact.
                return
            sampling = Sampling(
                self._source.name, wave.start, len(self.units), problem.options.seed
            )
            problem.results.sampling = sampling  # Reported if time runs out within this wave.
            problem.meter.first_run_resumed()
            self._search(SampledSource(self._source, self.units[wave]))
            problem.results.sampling = replace(sampling, blocks_read=wave.stop)
            if problem.results.explanations:
                return

    def _search(self, sample: SampledSource) -> None:
        problem = self._problem
        sources: list[Source] = [sample if s is self._source else s for s in problem.sources]
        # Guilt is not decided: a cure of a sample's output says nothing of the full output.
        without = problem.options.without | {"guilt"}
        part = problem.on(sources, Options(without))
        self._method(part)
        if part.results.failures and not part.results.explanations:
            problem.results.note(
                "Some parts of the input gave failing outputs that no few records explain. "
                "A fault among those may have been passed over."
            )
        if not part.results.explanations:
            return
        explanation = _in_whole(part.results.explanations[0], sample)
        # Counting the lines before the cause is part of finding it.
        self._source.places(explanation.records.of_origin(sample.origin))
        problem.meter.first = problem.meter.cost()
        problem.results.failures = [explanation.failure]
        problem.results.explanations = [explanation]
        problem.results.notes = part.results.notes


def _in_whole(explanation: Explanation, sample: SampledSource) -> Explanation:
    def original(address: int) -> int:
        return sample.original(address) if origin_of(address) == sample.origin else address

    roles = {original(address): role for address, role in (explanation.roles or {}).items()}
    return explanation._replace(records=Subset(map(original, explanation.records)), roles=roles)

"""Approximate debugging: run the job on random parts of its input, and stop at the first cause."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from math import ceil
from random import Random

from rowsift.core.addresses import origin_of
from rowsift.core.report import Sampling
from rowsift.core.subset import Subset
from rowsift.debugger.methods.baselines import bigsift
from rowsift.debugger.methods.inquiry import Finding, Inquiry
from rowsift.debugger.methods.sift import rowsift
from rowsift.inputs.sample import Sample

_BIGSIFT_FRACTION = 0.1
_FEWEST_WAVES = 8
_GROWTH = 4


def rowsift_approx(inquiry: Inquiry) -> None:
    survey = _Survey(inquiry, rowsift)
    first = 2 * inquiry.engine.spark.sparkContext.defaultParallelism
    survey.run(_waves(first, len(survey.units), survey.allowed(inquiry.budget or 1)))
    if inquiry.sampling and not inquiry.findings and inquiry.budget is None:
        # A failure may need records of several waves, so only the full job can clear the input.
        inquiry.sampling, inquiry.notes = None, []
        inquiry.note("No part of the input gave a cause, so the full job was run.")
        inquiry.ledger.first_run_resumed()
        rowsift(inquiry)


def bigsift_sampled(inquiry: Inquiry) -> None:
    survey = _Survey(inquiry, bigsift)
    survey.run(iter([slice(0, survey.allowed(inquiry.budget or _BIGSIFT_FRACTION))]))


def _waves(first: int, units: int, allowed: int) -> Iterator[slice]:
    """Small at first, for a fault that is everywhere; then equal, so that little is overshot."""
    start, size, largest = 0, first, max(first, ceil(units / _FEWEST_WAVES))
    while start < allowed:
        yield slice(start, min(start + size, allowed))
        start, size = start + size, min(size * _GROWTH, largest)


class _Survey:
    """Samples the largest input. The others stay whole, so that records keep their partners."""

    def __init__(self, inquiry: Inquiry, method: Callable[[Inquiry], None]) -> None:
        self._inquiry, self._method = inquiry, method
        sources = inquiry.record_sources
        self._source = max(sources, key=lambda s: (sum(s.partition_bytes()), s.partitions))
        self.units = self._source.units()
        Random(inquiry.seed).shuffle(self.units)

    def allowed(self, fraction: float) -> int:
        return min(max(int(fraction * len(self.units) + 1e-9), 1), len(self.units))

    def run(self, waves: Iterator[slice]) -> None:
        inquiry = self._inquiry
        for wave in waves:
            if wave.stop - wave.start == len(self.units):
                self._method(inquiry)  # The sample is the input, and the answer is exact.
                return
            sampling = Sampling(self._source.name, wave.start, len(self.units), inquiry.seed)
            inquiry.sampling = sampling  # What a time-out within this wave leaves standing.
            inquiry.ledger.first_run_resumed()
            self._search(Sample(self._source, self.units[wave]))
            inquiry.sampling = replace(sampling, blocks_read=wave.stop)
            if inquiry.findings:
                return

    def _search(self, sample: Sample) -> None:
        inquiry = self._inquiry
        sources = [sample if s is self._source else s for s in inquiry.engine.sources]
        # That a few records cure a sample's output says nothing of the full one.
        without = inquiry.without | {"cure"}
        part = Inquiry(
            inquiry.engine.on(sources), inquiry.ledger, without, False, inquiry.to_release
        )
        self._method(part)
        if part.failures and not part.findings:
            inquiry.note(
                "Some parts of the input gave failing outputs that no few records explain. "
                "A fault among those may have been passed over."
            )
        if not part.findings:
            return
        finding = _in_whole(part.findings[0], sample)
        # Counting the lines before the cause is part of finding it.
        self._source.places(finding.records.of_origin(sample.origin))
        inquiry.ledger.first = inquiry.ledger.cost()
        inquiry.failures, inquiry.findings, inquiry.notes = [finding.failure], [finding], part.notes


def _in_whole(finding: Finding, sample: Sample) -> Finding:
    def original(address: int) -> int:
        return sample.original(address) if origin_of(address) == sample.origin else address

    roles = {original(address): role for address, role in (finding.roles or {}).items()}
    return finding._replace(records=Subset(map(original, finding.records)), roles=roles)

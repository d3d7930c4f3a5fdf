"""The published methods: delta debugging, Titian and BigSift."""

from collections.abc import Iterable, Iterator
from itertools import chain

from rowsift.core.errors import UsageError
from rowsift.core.failures import Sighting
from rowsift.core.subset import Subset
from rowsift.debugger.methods.inquiry import Finding, Inquiry
from rowsift.debugger.prober import Prober
from rowsift.rdd.lineage.backward import trace
from rowsift.rdd.lineage.capture import Capture, Grain
from rowsift.search import ddmin

_RECORD_LINEAGE = Grain(per_record=True, with_pieces=False)
_BIGSIFT_LOCAL_RECORDS = 500


def dd(inquiry: Inquiry) -> None:
    inquiry.run_plain()
    _delta_debug(inquiry, inquiry.prober(shortcut=None, memo=False))


def dd_fast(inquiry: Inquiry) -> None:
    """The strongest baseline without provenance."""
    inquiry.run_plain()
    _delta_debug(inquiry, inquiry.prober(inquiry.in_process(20_000), memo=True))


def _delta_debug(inquiry: Inquiry, prober: Prober) -> None:
    """Any open failure will do, which is quickest. The result is 1-minimal for each it shows."""
    still_open = {failure.identity: failure for failure in inquiry.failures}

    def fails(subset: Subset) -> bool:
        shown = prober.outcome(subset).shown.intersection(still_open)
        if shown:
            inquiry.narrowed_to(still_open[next(iter(shown))], subset)
        return bool(shown)

    while still_open and (inquiry.explain_all or not inquiry.findings):
        inquiry.ledger.search_begins(len(inquiry.everything))
        cause = ddmin(inquiry.everything, fails)
        shown = prober.confirmed(cause).shown
        explained = [identity for identity in still_open if identity in shown]
        if not explained:
            inquiry.verdicts.append("flaky")
            return
        for identity in explained:
            inquiry.found(Finding(still_open.pop(identity), cause))


def titian(inquiry: Inquiry) -> None:
    if len(inquiry.record_sources) < len(inquiry.engine.sources):
        raise UsageError("the method titian traces only jobs whose inputs are RDDs")
    capture = inquiry.run_captured(_RECORD_LINEAGE)
    first, others = inquiry.failures[:1], inquiry.failures[1:] if inquiry.explain_all else []
    for failures in filter(None, (first, others)):
        for failure, records in zip(failures, _traces(inquiry, capture, failures), strict=True):
            inquiry.ledger.search_begins(len(records))
            inquiry.traces.append(Finding(failure, records))
            inquiry.ledger.answered(len(records))


def bigsift(inquiry: Inquiry) -> None:
    capture = inquiry.run_captured(_RECORD_LINEAGE)
    if not inquiry.failures:
        return
    prober = inquiry.prober(inquiry.in_process(_BIGSIFT_LOCAL_RECORDS), inquiry.uses("memo"))
    traces = _traces(inquiry, capture, inquiry.failures, inquiry.uses("pushdown"))
    traced = list(zip(inquiry.failures, traces, strict=True))
    if inquiry.uses("ordering"):
        traced.sort(key=lambda pair: len(pair[1]))
    # Not strict: `to_explain` may stop early.
    for failure, (_, own) in zip(inquiry.to_explain([f for f, _ in traced]), traced, strict=False):
        inquiry.ledger.search_begins(len(own))
        others = (other for f, other in traced if f is not failure and inquiry.uses("ordering"))
        candidates = chain(
            inquiry.earlier_causes(failure, prober),
            _overlap_first(own, others, prober),
            _wider(inquiry, capture, failure),
        )
        _isolate(inquiry, prober, failure, candidates)


def _traces(
    inquiry: Inquiry, capture: Capture | None, failures: list[Sighting], pushdown: bool = False
) -> list[Subset]:
    if capture is None or failures[0].is_crash:
        return [inquiry.everything for _ in failures]
    inquiry.ledger.enter("trace")
    return trace(capture, failures, inquiry.engine.oracle() if pushdown else None)


def _overlap_first(own: Subset, others: Iterable[Subset], prober: Prober) -> Iterator[Subset]:
    other = next(filter(own.overlaps, others), None)
    if other is not None:
        yield own & other
        if len(own - other) and prober.outcome(own & other).shown:
            yield own - other
    yield own


def _wider(inquiry: Inquiry, capture: Capture | None, failure: Sighting) -> Iterator[Subset]:
    """For the rare trace that does not fail alone."""
    yield from _traces(inquiry, capture, [failure])
    yield inquiry.everything


def _isolate(
    inquiry: Inquiry, prober: Prober, failure: Sighting, candidates: Iterable[Subset]
) -> None:
    show = inquiry.test(failure, prober)
    for subset in candidates:
        while show([subset])[0]:
            cause = ddmin(subset, lambda trial: show([trial])[0])
            if failure.identity in prober.confirmed(cause).shown:
                inquiry.found(Finding(failure, cause))
                return
            if prober.shortcut is None:
                break
            prober.shortcut = None  # This process and Spark disagree, and Spark is the judge.
    inquiry.verdicts.append("flaky")

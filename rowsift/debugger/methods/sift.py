"""The method `rowsift`: block lineage, a search inside the group, one Spark job to confirm."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from rowsift.core.failures import Sighting
from rowsift.debugger.methods.case import Case
from rowsift.debugger.methods.inquiry import Inquiry
from rowsift.debugger.prober import Prober, Shortcut
from rowsift.inputs.source import SMALL
from rowsift.rdd.lineage.capture import Grain
from rowsift.rdd.lineage.lead import Lead, Tracker
from rowsift.rdd.lineage.tracker import BlockTracker
from rowsift.rdd.plan import Replicas
from rowsift.search import bisect, ddmin
from rowsift.sql.batching import Batched
from rowsift.sql.query import Query
from rowsift.sql.tracker import FrameTracker

_FEW_PIECES = 24


def rowsift(inquiry: Inquiry) -> None:
    narrowing = inquiry.uses("narrowing")
    capture = inquiry.run_captured(Grain(not inquiry.uses("block_lineage"), narrowing))
    if not inquiry.failures:
        return
    if capture is None:
        _explain_without_capture(inquiry)
        return
    reduce = partial(bisect, limit=_FEW_PIECES) if inquiry.uses("bisection") else ddmin
    tracker = BlockTracker(
        capture,
        Replicas(capture.plan),
        inquiry.engine.oracle(),
        inquiry.ledger,
        reduce,
        narrowing,
        inquiry.uses("ranking"),
    )
    # A failure that came with its pieces needs no Spark job to be traced.
    inquiry.failures.sort(key=lambda failure: not (failure.clue and failure.clue.pieces))
    _explain(inquiry, tracker, inquiry.in_process(SMALL), may_be_random=True)
    if not inquiry.findings and inquiry.verdicts[0] == "flaky" and not _repeats_plainly(inquiry):
        inquiry.note("The failure appeared only in the first run.")


def _explain_without_capture(inquiry: Inquiry) -> None:
    query = Query.of(inquiry.engine, inquiry.ledger, inquiry.note, inquiry.excluded)
    if query is None:
        _explain(inquiry, None, None, may_be_random=True)
        return
    is_crash = inquiry.failures[0].is_crash
    shortcut = None if is_crash else Batched.of(query, inquiry.engine)
    _explain(inquiry, FrameTracker(query, inquiry.engine), shortcut, query.root.may_be_random())


def _repeats_plainly(inquiry: Inquiry) -> bool:
    """A capture combines in another order than Spark does, so a crash may surface elsewhere."""
    captured = inquiry.failures
    if not captured[0].is_crash:
        return True
    inquiry.run_plain()
    if not inquiry.failures or inquiry.failures[0].identity == captured[0].identity:
        repeats, inquiry.failures = bool(inquiry.failures), captured
        return repeats
    inquiry.verdicts.clear()
    _explain(inquiry, None, None, may_be_random=True)
    return True


def _explain(
    inquiry: Inquiry, tracker: Tracker | None, shortcut: Shortcut | None, may_be_random: bool
) -> None:
    prober = inquiry.prober(shortcut, inquiry.uses("memo"), survey=True)
    for failure in inquiry.to_explain(inquiry.failures):
        case = Case(inquiry, prober, failure, may_be_random)
        case.solve(_leads(inquiry, prober, tracker, failure))


def _leads(
    inquiry: Inquiry, prober: Prober, tracker: Tracker | None, failure: Sighting
) -> Iterator[Lead]:
    inquiry.ledger.enter("trace")
    earlier = next(inquiry.earlier_causes(failure, prober), None)
    for lead in tracker.leads(failure) if tracker else ():
        if earlier is not None and not earlier - lead.candidates:
            # Its confirmation on Spark may then serve this failure too.
            lead = replace(lead, ranked=[list(earlier), *lead.ranked])
        yield lead
        inquiry.ledger.enter("trace")
    yield Lead(inquiry.everything, complete=True)

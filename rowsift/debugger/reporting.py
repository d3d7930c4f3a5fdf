"""Turn what a method found, which is addresses, into a report of files, lines and text."""

from collections.abc import Sequence

from rowsift.core.failures import Sighting
from rowsift.core.report import Cause, Failure, Record, Report, Sampling, Status, Trace
from rowsift.debugger.methods.inquiry import Finding, Inquiry
from rowsift.debugger.steps import steps
from rowsift.render.wording import counted

_MOST_RECORDS = 10_000


def report(rounds: Sequence[Inquiry], method: str, stopped: bool, with_steps: bool) -> Report:
    """`rounds` has more than one inquiry when culprits were set aside and the job run again."""
    first, last = rounds[0], rounds[-1]
    ledger = first.ledger
    total = ledger.cost()
    findings = [finding for inquiry in rounds for finding in inquiry.findings]
    causes = [_cause(first, finding, True, with_steps) for finding in findings]
    if stopped and last.failures and len(last.findings) < len(last.failures):
        best = last.best or last.unreduced()
        causes += [_cause(first, best, False, False)] if best else []
    traces = [_trace(first, finding) for finding in first.traces]
    status: Status = "no_fault"
    if stopped or (first.sampling and not findings):
        status = "partial"
    elif last.verdicts and (last is not first or not findings):
        status = last.verdicts[0]
    elif findings or traces:
        status = "found"
    # Counting rows is a scan, which a table is spared if nothing else needed it.
    is_whole = not stopped and not first.sampling
    is_counted = is_whole and (first.failures or first.record_sources)
    notes = [note for inquiry in rounds for note in inquiry.notes]
    notes += [_sampled(first.sampling, bool(findings))] if first.sampling else []
    return Report(
        status=status,
        method=method,
        failures=[_failure(sighting) for sighting in first.failures],
        causes=causes,
        traces=traces,
        capture_seconds=ledger.capture_seconds,
        first=ledger.first or total,
        total=total,
        complete=is_whole and len(first.findings + first.traces) == len(first.failures),
        input_records=len(first.everything) if is_counted else first.counted(),
        traced_records=ledger.traced,
        timeline=ledger.timeline,
        notes=list(dict.fromkeys(notes)),
        readers={source.name: source.reader() for source in first.engine.sources},
        oracle=first.engine.oracle_text,
        sampling=first.sampling,
    )


def _sampled(sampling: Sampling, found: bool) -> str:
    read = (
        f"{sampling.fraction_read:.1%} of the input {sampling.input!r} "
        f"({sampling.blocks_read:,} of {counted(sampling.blocks, 'block')})"
    )
    if found:
        return (
            f"The full job was not run: it stopped after {read}. It fails on this cause, "
            "but that is not known to spoil the full output."
        )
    chances = ", ".join(
        f"{chance:.1%} if it is in {counted(blocks, 'block')}"
        for blocks, chance in sampling.chances_missed().items()
    )
    return (
        f"The full job was not run, and no cause was found in {read}. "
        f"The chance that a fault was not read is {chances}."
    )


def _failure(sighting: Sighting) -> Failure:
    return Failure("crash" if sighting.is_crash else "output", sighting.summary, sighting.key)


def _cause(inquiry: Inquiry, finding: Finding, minimal: bool, with_steps: bool) -> Cause:
    listed, roles = finding.records[:_MOST_RECORDS], finding.roles or {}
    records = [
        Record(source.name, *place, roles.get(address))
        for source in inquiry.engine.sources
        if (own := listed.of_origin(source.origin))
        for address, place in zip(own, source.places(own), strict=True)
    ]
    way = steps(inquiry, listed) if with_steps else []
    size = len(finding.records)
    return Cause(_failure(finding.failure), minimal, records, size, finding.by_removal, way)


def _trace(inquiry: Inquiry, finding: Finding) -> Trace:
    lines = {
        (source.name, file): numbers
        for source in inquiry.record_sources
        for file, numbers in source.line_numbers(finding.records.of_origin(source.origin)).items()
    }
    return Trace(_failure(finding.failure), lines)

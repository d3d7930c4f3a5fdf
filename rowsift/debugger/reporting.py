"""Turn what a method found, which is addresses, into a report of files, lines and text."""

from collections.abc import Sequence

from rowsift.core.failures import ObservedFailure
from rowsift.core.report import (
    STEP_VALUES,
    BackwardTrace,
    Cause,
    Failure,
    Record,
    Report,
    Sampling,
    Status,
    StepValues,
)
from rowsift.core.subset import Subset
from rowsift.core.text import counted
from rowsift.debugger.problem import Problem
from rowsift.debugger.results import Explanation
from rowsift.inputs.records import RecordSource

_MOST_RECORDS = 10_000


def report(rounds: Sequence[Problem], method: str, stopped: bool, with_steps: bool) -> Report:
    """`rounds` has more than one problem when culprits were set aside and the job run again."""
    problem, first, last = rounds[0], rounds[0].results, rounds[-1].results
    meter, runner = problem.meter, problem.runner
    total = meter.cost()
    explanations = [found for each in rounds for found in each.results.explanations]
    causes = [_cause(problem, found, True, with_steps) for found in explanations]
    if stopped and not last.is_complete():
        best = last.best or _unreduced(rounds[-1])
        causes += [_cause(problem, best, False, False)] if best else []
    traces = [_trace(problem, found) for found in first.traces]
    status: Status = "no_fault"
    if stopped or (first.sampling and not explanations):
        status = "partial"
    elif last.verdicts and (last is not first or not explanations):
        status = last.verdicts[0]
    elif explanations or traces:
        status = "found"
    # Counting rows is a scan, which a table is spared if nothing else needed it.
    is_whole = not stopped and not first.sampling
    is_counted = is_whole and (first.failures or _record_sources(problem))
    notes = [note for each in rounds for note in each.results.notes]
    notes += [_sampled(first.sampling, bool(explanations))] if first.sampling else []
    return Report(
        status=status,
        method=method,
        failures=[_failure(failure) for failure in first.failures],
        causes=causes,
        traces=traces,
        capture_seconds=meter.capture_seconds,
        blame_seconds=meter.blame_seconds,
        first=meter.first or total,
        total=total,
        complete=is_whole and first.is_complete(),
        input_records=len(runner.everything() if is_counted else runner.counted or ()),
        traced_records=meter.traced,
        timeline=meter.timeline,
        notes=list(dict.fromkeys(notes)),
        readers={
            source.name: source.reader()
            for source in problem.sources
            if source not in runner.own_tables
        },
        oracle=runner.oracle_text,
        sampling=first.sampling,
    )


def _record_sources(problem: Problem) -> list[RecordSource]:
    return [source for source in problem.sources if isinstance(source, RecordSource)]


def _unreduced(problem: Problem) -> Explanation | None:
    """The whole input as the failing set, if its records are known without a scan."""
    if not problem.runner.counted:
        return None
    return Explanation(problem.results.failures[0], problem.everything)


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


def _failure(failure: ObservedFailure) -> Failure:
    return Failure(failure.kind, failure.summary, failure.key)


def _cause(problem: Problem, explanation: Explanation, minimal: bool, with_steps: bool) -> Cause:
    listed, roles = explanation.records[:_MOST_RECORDS], explanation.roles or {}
    context = explanation.context or Subset()
    placed = listed + context if len(context) <= _MOST_RECORDS else listed
    records = {
        address: Record(source.name, *place, roles.get(address))
        for source in problem.sources
        if (own := placed.of_origin(source.origin))
        for address, place in zip(own, source.places(own), strict=True)
    }
    is_shown = len(explanation.records) == len(listed) and (
        not explanation.by_removal or (explanation.context is not None and not context - placed)
    )
    steps = _steps(problem, listed) if with_steps else []
    return Cause(
        _failure(explanation.failure),
        minimal,
        [records[address] for address in listed],
        len(explanation.records),
        explanation.by_removal,
        steps,
        [records[address] for address in explanation.to_drop if address in records],
        list(records.values()) if is_shown else [],
    )


def _steps(problem: Problem, cause: Subset) -> list[StepValues]:
    """The first outputs of each operator. The list ends at an operator that crashes."""
    operators = problem.backend.steps(cause)
    found: list[StepValues] = []
    label = None
    try:
        for label, values in operators:
            listed = list(values)
            found.append(StepValues(label, listed[:STEP_VALUES], len(listed) > STEP_VALUES))
            label = None
    except Exception:
        if label is not None:
            found.append(StepValues(label, [], more=False, crashed=True))
    return found


def _trace(problem: Problem, explanation: Explanation) -> BackwardTrace:
    lines = {
        (source.name, file): numbers
        for source in _record_sources(problem)
        for file, numbers in source.line_numbers(
            explanation.records.of_origin(source.origin)
        ).items()
    }
    return BackwardTrace(_failure(explanation.failure), lines)

"""Turn what a method found, which is addresses, into a report of files, lines and text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from rowsift.core.failures import ObservedFailure
from rowsift.core.report import (
    BackwardTrace,
    Cause,
    Cost,
    Failure,
    OracleText,
    Pattern,
    Record,
    Report,
    Role,
    Sampling,
    Status,
)
from rowsift.core.subset import Subset
from rowsift.core.text import counted
from rowsift.debugger.details import with_details
from rowsift.debugger.problem import Problem
from rowsift.debugger.results import MOST_RECORDS, Explanation
from rowsift.inputs.records import RecordSource
from rowsift.inputs.source import Place

_BESIDE_A_PATTERN = 100


@dataclass
class Reporter:
    """Makes a report in drafts, each fuller than the last, since time may run out at any point."""

    method: str
    rounds: list[Problem] = field(default_factory=list)
    """More than one when culprits were set aside and the job run again."""
    is_stopped: bool = True
    """Whether the search has yet to come to its own end."""
    _total: Cost | None = None
    _input_records: int = 0
    _placed: dict[int, Cause] = field(default_factory=dict)

    def outline(self) -> Report:
        """The failures and the sizes of their causes. This reads no input."""
        if not self.rounds:
            nothing = Cost(0.0, 0, 0, 0)
            return Report(
                "partial", self.method, [], [], [], 0.0, nothing, nothing, False, 0, 0, [], [], {},
                OracleText(),
            )  # fmt: skip
        problem, first = self.rounds[0], self.rounds[0].results
        meter, runner = problem.meter, problem.runner
        total = self._total = self._total or meter.cost()
        notes = [note for each in self.rounds for note in each.results.notes]
        notes += [_sampled(first.sampling, bool(self._confirmed))] if first.sampling else []
        causes = [
            self._placed.get(number)
            or Cause(_failure(found.failure), minimal, [], len(found.records), found.by_removal)
            for number, (found, minimal) in enumerate(self._answers)
        ]
        return Report(
            status="partial",
            method=self.method,
            failures=[_failure(failure) for failure in first.failures],
            causes=causes,
            traces=[],
            capture_seconds=meter.capture_seconds,
            blame_seconds=meter.blame_seconds,
            first=meter.first or total,
            total=total,
            complete=False,
            input_records=self._input_records or len(runner.counted or ()),
            traced_records=meter.traced,
            timeline=meter.timeline,
            notes=list(dict.fromkeys(notes)),
            readers={},
            oracle=runner.oracle_text,
            sampling=first.sampling,
            inputs=[source.name for source in problem.sources],
            has_oracle=runner.faulty is not None,
        )

    def place_confirmed(self) -> None:
        self._place(self._answers[: len(self._confirmed)])

    def drafts(self, with_steps: bool) -> Iterator[Report]:
        """The first is a whole answer, with files and lines. The others add fields and steps."""
        problem, first = self.rounds[0], self.rounds[0].results
        self.is_stopped &= not first.lacks_only_pattern
        self._total = self._total or problem.meter.cost()
        self._place(self._answers)
        runner, is_whole = problem.runner, not self.is_stopped and not first.sampling
        # Counting rows is a scan, which a table is spared if nothing else needed it.
        if is_whole and (first.failures or _record_sources(problem)):
            self._input_records = sum(source.count() for source in problem.sources)
        given = [source for source in problem.sources if source not in runner.own_tables]
        report = replace(
            self.outline(),
            status=self._status(),
            traces=[_trace(problem, found) for found in first.traces],
            complete=is_whole and first.is_complete(),
            readers={source.name: source.reader() for source in given},
        )
        yield report
        if with_steps:
            yield from with_details(report, self.rounds, self._confirmed)

    @property
    def _confirmed(self) -> list[Explanation]:
        """Where all failures are to be explained, a pattern's other rows are listed too."""
        return [
            found
            for each in self.rounds
            for found in each.results.explanations
            + (each.results.unlisted() if each.options.explain_all else [])
        ]

    def _pattern_of(self, found: Explanation) -> Pattern | None:
        return next(filter(None, (each.results.pattern_of(found) for each in self.rounds)), None)

    def _listed(self, found: Explanation) -> Subset:
        """Each record's line has to be looked up, which a pattern makes needless."""
        is_brief = not self.rounds[0].options.explain_all and self._pattern_of(found)
        return found.records[: _BESIDE_A_PATTERN if is_brief else MOST_RECORDS]

    @property
    def _answers(self) -> list[tuple[Explanation, bool]]:
        """Each with whether it is minimal."""
        answers, last = [(found, True) for found in self._confirmed], self.rounds[-1]
        is_midway = self.is_stopped and not last.results.is_complete()
        if is_midway and (best := last.results.best or _unreduced(last)):
            answers.append((best, False))
        return answers

    def _place(self, answers: Sequence[tuple[Explanation, bool]]) -> None:
        """All at once, since each look-up may scan an input."""
        new = {number: pair for number, pair in enumerate(answers) if number not in self._placed}
        wanted = sum((_shown(found, self._listed(found)) for found, _ in new.values()), Subset())
        copied = {number: self._copied(found) for number, (found, _) in new.items()}
        wanted += Subset.united(copied.values())
        # The steps are shown on these, which would else take a scan of their own.
        wanted += Subset.united(found.example or () for found, _ in new.values())
        places = {
            address: (source.name, place)
            for source in self.rounds[0].sources
            if (own := wanted.of_origin(source.origin))
            for address, place in zip(own, source.places(own), strict=True)
        }
        for number, (found, minimal) in new.items():
            cause = _cause(found, self._listed(found), minimal, places)
            if copied[number]:
                copy, original = (_record(at, *places[at], None) for at in copied[number])
                cause = replace(cause, repetition=(copy, original))
            self._placed[number] = replace(cause, pattern=self._pattern_of(found))

    def _copied(self, found: Explanation) -> tuple[int, ...]:
        """A culprit and the record that it repeats, if it is blamed for that."""
        culprits = found.culprits
        pairs = (pair for each in self.rounds for pair in each.results.originals.items())
        return min((pair for pair in pairs if pair[0] in culprits), default=())

    def _status(self) -> Status:
        first, last = self.rounds[0].results, self.rounds[-1].results
        if self.is_stopped or (first.sampling and not self._confirmed):
            return "partial"
        if last.verdicts and (last is not first or not self._confirmed):
            return last.verdicts[0]
        is_stranded = any(each.results.stranded for each in self.rounds)
        if is_stranded and (self.rounds[0].options.explain_all or not self._confirmed):
            return "unexplained"  # The job still fails without all culprits.
        return "found" if self._confirmed or first.traces else "no_fault"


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


def _shown(explanation: Explanation, listed: Subset) -> Subset:
    context = explanation.context or Subset()
    return listed + context if len(context) <= MOST_RECORDS else listed


def _cause(
    explanation: Explanation, listed: Subset, minimal: bool, places: dict[int, tuple[str, Place]]
) -> Cause:
    roles = explanation.roles or {}
    context, placed = explanation.context or Subset(), _shown(explanation, listed)
    records = {at: _record(at, *places[at], roles.get(at)) for at in placed}
    is_shown = len(explanation.records) == len(listed) and (
        not explanation.by_removal or (explanation.context is not None and not context - placed)
    )
    return Cause(
        _failure(explanation.failure),
        minimal,
        [records[address] for address in listed],
        len(explanation.records),
        explanation.by_removal,
        [],
        [records[address] for address in explanation.to_drop if address in records],
        list(records.values()) if is_shown else [],
    )


def _record(address: int, name: str, place: Place, role: Role | None) -> Record:
    return Record(name, place.file, place.line or None, place.text, place.row, role, (), address)


def _trace(problem: Problem, explanation: Explanation) -> BackwardTrace:
    lines = {
        (source.name, file): numbers
        for source in _record_sources(problem)
        for file, numbers in source.line_numbers(
            explanation.records.of_origin(source.origin)
        ).items()
    }
    return BackwardTrace(_failure(explanation.failure), lines)

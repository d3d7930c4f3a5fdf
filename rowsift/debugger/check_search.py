"""Explain a failed check by the query of the rows that it objects to, which can be traced."""

from dataclasses import dataclass, replace
from functools import cached_property

from pyspark.sql import functions as F

from rowsift.core.code import Code, in_file
from rowsift.core.failures import ObservedCrash
from rowsift.core.report import Cause, Failure, Report
from rowsift.core.subset import Subset
from rowsift.debugger.checks import FailedCheck, Objection
from rowsift.debugger.problem import Problem
from rowsift.debugger.results import Explanation, Results
from rowsift.dryrun.refusal import is_engine
from rowsift.inputs.jobs import from_marked, unfiltered
from rowsift.sql.dataflow import OUR_COLUMN

_FAILS = f"{OUR_COLUMN}fails_the_check"
_MOST_TRIED, _MOST_EXPLAINED = 3, 32


@dataclass
class CheckSearch:
    problem: Problem
    """That of the job itself."""
    check: FailedCheck
    guess: Objection

    @staticmethod
    def of(problem: Problem, check: FailedCheck) -> "CheckSearch | None":
        searches = (CheckSearch(problem, check, guess) for guess in check.guesses)
        return next((search for search in searches if search._may_be_it()), None)

    def _may_be_it(self) -> bool:
        """Told the count without those rows, the job has to end well, or to get further."""
        if not self._rows or (self.guess.passes_with and self._is_most(self._rows)):
            return False
        if self.guess.passes_with is None:
            return True
        crash, actions = self.problem.runner.ending(Subset(), self.guess.passes_with)
        return crash is None or (not self._is_the_check(crash) and actions > self.check.actions)

    def problem_of_rows(self) -> Problem:
        """Its outputs are wrong where the check objects to them.

        They include the other rows if those are known, which tells what is ordinary.
        """
        problem, rows = self.problem, self.guess.rows
        outputs = unfiltered(rows, _FAILS) or rows.agg((F.count(F.lit(1)) > 0).alias(_FAILS))
        job = from_marked(outputs, {source.origin: source.name for source in problem.sources})
        runner, results = problem.runner.of_job(job, _FAILS), Results()
        explain_all = problem.options.explain_all or self._rows <= _MOST_EXPLAINED
        options = replace(problem.options, explain_all=explain_all)
        backend = replace(problem.backend, runner=runner, options=options, note=results.note)
        return Problem(options, runner, backend, results)

    def accepts(self, of_rows: Problem) -> bool:
        """Whether what was found about the rows holds for the job itself."""
        results, is_count = of_rows.results, self.guess.passes_with is not None
        found = results.explanations
        gone = sum((each.to_drop for each in found), Subset())
        for rule in self.guess.rules[:_MOST_TRIED]:
            results.note(f"The rule that fails is {rule}.")
        if not gone and results.stranded:
            if self._passes_without(results.stranded):
                results.stranded = Subset()  # The check allows the other rows, so none is sought.
                return True
            return is_count
        if not gone:
            return is_count and bool(results.failures)  # A black box would find no more.
        self.problem.meter.enter("confirm")
        if self._is_most(len(gone)) or not (is_count or self._are_needed(found[0])):
            return False
        if self.guess.is_all and of_rows.options.explain_all and self._passes_without(gone):
            return True
        if not is_count and (found[0].by_removal or not self._fails_on(found[0].records)):
            return False
        if not of_rows.options.explain_all:
            count = "at least " * self.guess.are_groups + f"{self._rows:,}"
            results.note(f"The check objects to {count} rows; --all explains each of them.")
        elif self.guess.is_all:
            results.note("The check fails without these records too, so there are more.")
        return True

    def _passes_without(self, gone: Subset) -> bool:
        crash, actions = self.problem.runner.ending(gone)
        self.problem.meter.probed()
        return crash is None or (not self._is_the_check(crash) and actions >= self.check.actions)

    def _are_needed(self, found: Explanation) -> bool:
        """Any record of a group changes its row, and only some make that fail the check."""
        tried = Subset() if found.by_removal or len(found.records) == 1 else found.culprits
        return not any(self._fails_on(found.records - Subset([a])) for a in tried[:_MOST_TRIED])

    def _fails_on(self, records: Subset) -> bool:
        crash = self.check.crash
        outcome = self.problem.runner.probe(records, frozenset([crash.identity]), False)
        self.problem.meter.probed()
        return crash.is_shown_by(outcome)

    def _is_the_check(self, crash: ObservedCrash) -> bool:
        return crash.identity == self.check.crash.identity

    def _is_most(self, records: int) -> bool:
        """Without most of its input, a job passes nearly any check."""
        return 2 * records > self._input_records

    @cached_property
    def _rows(self) -> int:
        return self.guess.rows.count()

    @cached_property
    def _input_records(self) -> int:
        return sum(source.count() for source in self.problem.sources)


def as_failed_check(report: Report, check: FailedCheck) -> Report:
    """The report on the rows, with the failure that the user has seen."""
    failure = Failure("crash", check.crash.summary, None)
    place = check.crash.raised_at
    line = in_file(*place, "check") if place else None

    def as_seen(cause: Cause) -> Cause:
        steps = [step for step in cause.steps if step.code and not _is_ours(step.code)]
        code = line if cause.code is None or _is_ours(cause.code) else cause.code
        return replace(cause, failure=failure, steps=steps, code=code)

    def in_their_words(note: str) -> str:
        own = (each.summary for each in report.failures if each.summary in note)
        return note.replace(max(own, key=len, default="the failed check"), "the failed check")

    causes, notes = list(map(as_seen, report.causes)), list(map(in_their_words, report.notes))
    return replace(report, failures=[failure], causes=causes, notes=list(dict.fromkeys(notes)))


def _is_ours(code: Code | None) -> bool:
    return code is not None and is_engine(code.file or "")

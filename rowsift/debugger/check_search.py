"""Explain a failed check by the query of the rows that it objects to, which can be traced."""

from dataclasses import dataclass, replace
from functools import cached_property

from pyspark.sql import functions as F

from rowsift.core.failures import ObservedCrash
from rowsift.core.report import Failure, Report
from rowsift.core.subset import Subset
from rowsift.debugger.checks import ROWS, FailedCheck, Guess
from rowsift.debugger.problem import Problem
from rowsift.debugger.results import Explanation, Results
from rowsift.inputs.jobs import from_marked

_MOST_TRIED = 3


@dataclass
class CheckSearch:
    problem: Problem
    """That of the job itself."""
    check: FailedCheck
    guess: Guess

    @staticmethod
    def of(problem: Problem, check: FailedCheck) -> "CheckSearch | None":
        searches = (CheckSearch(problem, check, guess) for guess in check.guesses)
        return next((search for search in searches if search._may_be_it()), None)

    def _may_be_it(self) -> bool:
        """Told that a count is 0, the job has to end well, or to get further."""
        if self.guess.counted_by is None:
            return True
        if self._is_most(self.guess.count):
            return False
        crash, actions = self.problem.runner.ending(Subset(), emptied=self.guess.counted_by)
        return crash is None or (not self._is_the_check(crash) and actions > self.check.actions)

    def problem_of_rows(self) -> Problem:
        """Its one output is the count of those rows, and is wrong unless it is 0."""
        problem = self.problem
        names = {source.origin: source.name for source in problem.sources}
        job = from_marked(self.guess.rows.agg(F.count(F.lit(1)).alias(ROWS)), names)
        runner, results = problem.runner.of_job(job, f"{ROWS} > 0"), Results()
        backend = replace(problem.backend, runner=runner, note=results.note)
        return Problem(problem.options, runner, backend, results)

    def accepts(self, results: Results) -> bool:
        """Whether what was found about the rows holds for the job itself."""
        is_count, found = self.guess.counted_by is not None, results.explanations
        gone = sum((each.to_drop for each in found), Subset())
        if not gone:
            return is_count and bool(results.failures)  # A black box would find no more.
        self.problem.meter.enter("confirm")
        if self._is_most(len(gone)) or not (is_count or self._are_needed(found[0])):
            return False
        if not self.guess.is_all:
            return not found[0].by_removal and self._fails_on(found[0].records)
        crash, actions = self.problem.runner.ending(gone)
        self.problem.meter.probed()
        if crash is None or (not self._is_the_check(crash) and actions >= self.check.actions):
            return True
        if is_count:
            results.note("The check fails without these records too, so there are more.")
        return is_count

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
    def _input_records(self) -> int:
        return sum(source.count() for source in self.problem.sources)


def as_failed_check(report: Report, check: FailedCheck) -> Report:
    """The report on the rows, with the failure that the user has seen."""
    failure = Failure("crash", check.crash.summary, None)
    causes = [replace(cause, failure=failure) for cause in report.causes]
    return replace(report, failures=[failure], causes=causes)

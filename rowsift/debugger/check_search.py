"""Explain a failed check by the query of the rows that it objects to, which can be traced."""

from dataclasses import replace

from pyspark.sql import functions as F

from rowsift.core.report import Failure, Report
from rowsift.core.subset import Subset
from rowsift.debugger.checks import ROWS, FailedCheck, Guess
from rowsift.debugger.problem import Problem
from rowsift.debugger.results import Results
from rowsift.inputs.jobs import from_marked


def problem_of_rows(problem: Problem, check: FailedCheck) -> Problem | None:
    """Its one output is the count of those rows, and is wrong unless it is 0."""
    guess = next((guess for guess in check.guesses if _may_be_it(problem, check, guess)), None)
    if guess is None:
        return None
    names = {source.origin: source.name for source in problem.sources}
    job = from_marked(guess.rows.agg(F.count(F.lit(1)).alias(ROWS)), names)
    runner, results = problem.runner.of_job(job, f"{ROWS} > 0"), Results()
    backend = replace(problem.backend, runner=runner, note=results.note)
    return Problem(problem.options, runner, backend, results)


def _may_be_it(problem: Problem, check: FailedCheck, guess: Guess) -> bool:
    """Told that a count is 0, the job has to end well, or to get further."""
    if guess.counted_by is None:
        return True
    crash, actions = problem.runner.ending(Subset(), emptied=guess.counted_by)
    return crash is None or (crash.identity != check.crash.identity and actions > check.actions)


def is_cured_by(problem: Problem, check: FailedCheck, of_rows: Problem) -> bool:
    """Whether the job itself gets past the check without the culprits of those rows."""
    gone = sum((found.to_drop for found in of_rows.results.explanations), Subset())
    # Without most of its input, a job passes nearly any check.
    if not gone or 2 * len(gone) > sum(source.count() for source in problem.sources):
        return False
    problem.meter.enter("confirm")
    crash, actions = problem.runner.ending(gone)
    problem.meter.probed()
    return crash is None or (crash.identity != check.crash.identity and actions >= check.actions)


def as_failed_check(report: Report, check: FailedCheck) -> Report:
    """The report on the rows, with the failure that the user has seen."""
    failure = Failure("crash", check.crash.summary, None)
    causes = [replace(cause, failure=failure) for cause in report.causes]
    return replace(report, failures=[failure], causes=causes)

"""The columns and captions that the tables of several experiments share."""

from collections.abc import Callable

from harness.methods import ROLES, in_order
from harness.tables.runs import ANSWER, Runs
from harness.tables.statistics import CONFIDENCE, Statistic
from harness.tables.table import TableColumn, mean_ratio, seconds

# A column, and how to fill it from a subject's name and its runs.
Measure = tuple[TableColumn, Callable[[str, Runs], Statistic]]

BOTH_WAYS = (
    f"Speed-ups are over {ROLES.baseline}. Debug only runs from the end of the first run to the"
    " first cause, as in the paper; with first run is the whole time to an answer, on both sides."
)
SPEEDUP_FORMS = {"debug_s": "debug only", ANSWER: "with first run"}


def medians_caption(runs: Runs) -> str:
    bound = "> marks a bound set by a time-out."
    if not runs.has("repeat") or runs.rows["repeat"].nunique() < 2:
        return f"There is one repeat, so times have no range; {bound}"
    return f"Times are medians, with the range over repeats; {bound}"


def means_caption(runs: Runs) -> str:
    """What the means and their intervals are over. The first release repeated one data set."""
    repeats, intervals = runs.rows["repeat"].nunique(), f"{CONFIDENCE:.0%} intervals"
    if repeats < 2:
        return "Each method ran once on each input, so there are no intervals."
    if runs.has("data_seed"):
        return f"Ratios are geometric means over {repeats} seeds, with {intervals}."
    return (
        f"Ratios are geometric means over {repeats} repeats on one data set, so their {intervals}"
        " show only the noise of timing."
    )


def answer_caption(runs: Runs) -> str:
    steps = "An answer takes the job's first run"
    if runs.has("blame_s"):
        return f"{steps}, the search for a cause and, for {ROLES.ours}, deciding guilt."
    return f"{steps} and the search for a cause; this run did not decide guilt."


def cause_finders(runs: Runs) -> list[str]:
    """The methods that end in a cause, and so have a time to an answer."""
    return [method for method in runs.debuggers() if method != ROLES.tracer]


def challengers(runs: Runs) -> list[str]:
    """The methods that get a speed-up over the baseline."""
    return in_order({ROLES.published, ROLES.ours, *cause_finders(runs)} - {ROLES.baseline})


def times(*methods: str) -> list[Measure]:
    """The plain job's time, then each method's debug time."""

    def debug_time(method: str) -> Measure:
        return seconds(method), lambda _, own: own.of(method, "debug_s")

    return [(seconds("Job"), lambda _, own: own.job()), *map(debug_time, methods)]


def per_job(heading: str, method: str, column: str) -> Measure:
    return mean_ratio(heading), lambda _, own: own.mean_per_job(method, column)


def speedups(*methods: str) -> list[Measure]:
    """Each method's speed-up over the baseline, without and then with the first run."""

    def speedup(method: str, column: str) -> Measure:
        heading = f"{method}, {SPEEDUP_FORMS[column]}"
        return mean_ratio(heading), lambda _, own: own.mean_speedup(method, column)

    return [speedup(method, column) for method in methods for column in SPEEDUP_FORMS]

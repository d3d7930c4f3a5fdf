"""The columns and captions that the tables of several experiments share."""

from collections.abc import Callable

from harness.methods import ROLES, in_order
from harness.tables.runs import Runs
from harness.tables.statistics import Statistic
from harness.tables.table import TableColumn, ratio, seconds

# A column, and how to fill it from a subject's name and its runs.
Measure = tuple[TableColumn, Callable[[str, Runs], Statistic]]

MEDIANS = "Times are medians, with the range over repeats; > marks a bound set by a time-out."
BOTH_WAYS = (
    f"Speed-ups are over {ROLES.baseline}. Debug only leaves out the first run of the job, as the"
    " paper does; with first run counts it on both sides."
)


def challengers(runs: Runs) -> list[str]:
    """The methods that get a speed-up over the baseline: all others that end in a cause."""
    measured = set(runs.debuggers()) - {ROLES.baseline, ROLES.tracer}
    return in_order([ROLES.published, ROLES.ours, *measured])


def times(*methods: str) -> list[Measure]:
    """The plain job's time, then each method's debug time."""

    def debug_time(method: str) -> Measure:
        return seconds(method), lambda _, own: own.of(method, "debug_s")

    return [(seconds("Job"), lambda _, own: own.job()), *map(debug_time, methods)]


def speedups(*methods: str) -> list[Measure]:
    """Each method's speed-up over the baseline, without and then with the first run."""

    def speedup(method: str, column: str, counted: str) -> Measure:
        return ratio(f"{method}, {counted}"), lambda _, own: own.speedup(method, column)

    counted = {"debug_s": "debug only", "total_s": "with first run"}
    return [speedup(method, column, counted[column]) for method in methods for column in counted]

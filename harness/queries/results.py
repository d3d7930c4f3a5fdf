"""What the tables and figures of several experiments read from the runs of queries."""

from datagen.tpc.names import TPCDS, TPCH
from harness.methods import ROLES
from harness.tables.runs import Runs
from harness.tables.statistics import Statistic

ANSWER_TIME = (
    "The time runs from the end of the first run until the cause is confirmed and"
    " guilt is decided. The query's time is that of the faster of two runs, before and after"
    " debugging."
)


def by_query(runs: Runs) -> dict[str, Runs]:
    names = sorted(runs.distinct("subject"), key=[*TPCH, *TPCDS].index)
    return {name: runs.where(subject=name) for name in names}


def answer_per_query(runs: Runs) -> Statistic:
    return runs.per_job(ROLES.ours, "answer_s")


def right_answers(runs: Runs) -> tuple[int, int]:
    """How many runs the judge accepted, and how many there were. A time-out is not accepted."""
    verdicts = runs.where(method=ROLES.ours).rows["correct"]
    return int(verdicts.eq(True).sum()), len(verdicts)

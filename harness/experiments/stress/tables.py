"""The table of the experiment on awkward jobs."""

from dataclasses import dataclass

from harness.tables.measures import medians_caption
from harness.tables.runs import Runs
from harness.tables.statistics import Statistic
from harness.tables.table import Cell, ResultTable, TableColumn, count, ratio, seconds
from harness.tables.targets import verdict_at_most

MOST_JOBS_FOR_ONE = 6
MOST_JOBS_FOR_ALL = 12
MOST_RUNS = 3


@dataclass(frozen=True)
class CaseResult:
    """The runs of one case, and the measure by which it is held to a target."""

    label: str
    runs: Runs
    measure: Statistic
    target: float
    unit: str


def by_case(runs: Runs) -> list[CaseResult]:
    naming = ["job", "input_records", "planted_records", "size"]
    cases = []
    for (job, rows, bad, size), own in runs.rows.fillna({"size": 0}).groupby(naming, sort=False):
        case = Runs(own)
        if size:
            cost = case.estimate("total_s") / case.estimate("job_s")
            cases.append(CaseResult(f"{job} of {size:,.0f}", case, cost, MOST_RUNS, "runs"))
        else:
            label, jobs = f"{job}, {bad:,} of {rows:,}", case.estimate("spark_jobs")
            most = MOST_JOBS_FOR_ALL if bad > 1 else MOST_JOBS_FOR_ONE
            cases.append(CaseResult(label, case, jobs, most, "Spark jobs"))
    return cases


def stress(runs: Runs) -> ResultTable:
    rows: list[list[Cell]] = []
    for case in by_case(runs):
        own, right = case.runs, case.runs.rows["correct"].eq(True)
        rows.append(
            [
                case.label,
                own.estimate("found_records"),
                f"{right.sum()} of {len(right)}",
                own.estimate("spark_jobs"),
                own.estimate("total_s"),
                own.estimate("total_s") / own.estimate("job_s"),
                f"at most {case.target:g} {case.unit}",
                verdict_at_most(case.measure, case.target) if right.all() else "no",
            ]
        )
    return ResultTable(
        "Debugging jobs with so many bad rows among so many, or with so many columns or steps."
        " Spark jobs are those after the first run. The time is that of the whole call, first run"
        f" and report included. A target is met only if every answer is right."
        f" {medians_caption(runs)}",
        [
            TableColumn("Case"),
            count("Bad rows found", ranged=True),
            TableColumn("Right"),
            count("Spark jobs", ranged=True),
            seconds("Time"),
            ratio("Time / job"),
            TableColumn("Target"),
            TableColumn("Met"),
        ],
        rows,
    )

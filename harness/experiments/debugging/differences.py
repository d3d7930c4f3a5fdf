"""Why our BigSift's speed-up on each subject differs from the paper's.

A speed-up is dd's time over BigSift's. Measuring both in runs of the job splits the difference
between two speed-ups into a factor for each.
"""

from harness.methods import ROLES
from harness.tables import published
from harness.tables.agreement import agrees, gap, paper_per_job, speedup_pairs
from harness.tables.runs import Runs
from harness.tables.statistics import Statistic
from harness.tables.table import Cell, ResultTable, TableColumn, number, ratio

_COMMON_FAULT = 0.01
"""With this share of the input planted, either half of a large set fails."""
_MUCH_DEARER = 2


def differences(runs: Runs) -> ResultTable:
    runs = runs.of_the_paper()
    rows: list[list[Cell]] = []
    for name, (theirs, ours) in speedup_pairs(runs, "debug_s").items():
        own = runs.where(subject=name)
        sides = [
            (paper_per_job(name, time, "debug_s"), own.mean_per_job(method, "debug_s"))
            for time, method in (("dd_s", ROLES.baseline), ("bigsift_s", ROLES.published))
        ]
        reasons = ["", ""]
        if ours.known and all(measured.known for _, measured in sides):
            (dd, bigsift) = (_compared(*side) for side in sides)
            reasons = [f"{dd}: {_baseline_work(own)}", f"{bigsift}: {_published_work(own)}"]
        rows.append(
            [runs.title_of(name), theirs, ours, *sides[0], reasons[0], *sides[1], reasons[1]]
        )
    return ResultTable(
        "Each speed-up, debug only, as dd's time over BigSift's, with both in runs of the job. A"
        " speed-up can agree with the paper's because both of its parts are off by a like factor."
        " The counts are our medians. The published times come with none, so the table shows what"
        " our side spends its time on, and not what the paper's did.",
        [
            TableColumn("Subject"),
            *map(ratio, ["Paper's speed-up", "Ours", "Paper's dd / job", "Our dd / job"]),
            TableColumn("Our dd's time is"),
            *map(ratio, ["Paper's BigSift / job", "Our BigSift / job"]),
            TableColumn("Our BigSift's time is"),
        ],
        rows,
    )


def _compared(theirs: Statistic, ours: Statistic) -> str:
    return "alike" if agrees(theirs.value, ours.value) else gap(theirs.value, ours.value)


def _baseline_work(runs: Runs) -> str:
    probes, found = (runs.of(ROLES.baseline, c).value for c in ("probes", "found_records"))
    if runs.estimate("planted_records").value >= _COMMON_FAULT * runs.records().value:
        return (
            f"{probes:.0f} probes; the fault is so common that the first half nearly always fails"
        )
    if found > 1:
        return f"{probes:.0f} probes, as the cause has {found:.0f} records"
    return f"{probes:.0f} probes halve the input down to one record"


def _published_work(runs: Runs) -> str:
    own = runs.where(method=ROLES.published)
    traced, jobs = (own.estimate(column).value for column in ("traced_records", "spark_jobs"))
    if traced <= published.in_process_records():
        work = f"a {traced:,.0f}-record trace is searched in process"
    else:
        share = number(100 * traced / runs.records().value)
        work = f"a {traced:,.0f}-record trace, {share}% of the input, takes {jobs:.0f} Spark jobs"
    first, every = (runs.mean_per_job(ROLES.published, c) for c in ("debug_s", "explain_all_s"))
    if every.value > _MUCH_DEARER * first.value:
        outputs = own.estimate("failures").value
        work += f"; its {outputs:.0f} failing outputs together take"
        work += f" {number(every.value)} runs of the job"
    return work

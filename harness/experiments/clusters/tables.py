"""The table of the cluster sweep."""

from harness.tables.measures import (
    BOTH_WAYS,
    challengers,
    means_caption,
    medians_caption,
    speedups,
    times,
)
from harness.tables.runs import Runs
from harness.tables.table import Cell, ResultTable, TableColumn


def clusters(runs: Runs) -> ResultTable:
    runs = runs.with_inputs_apart()
    measures = [*times(*runs.debuggers()), *speedups(*challengers(runs))]
    rows: list[list[Cell]] = []
    for subject in runs.distinct("subject"):
        for cluster in runs.where(subject=subject).distinct("cluster"):
            own = runs.where(subject=subject, cluster=cluster)
            rows.append(
                [runs.title_of(subject), cluster, *(fill(subject, own) for _, fill in measures)]
            )
    return ResultTable(
        f"Time of the job, and debug time of each method, by cluster. {medians_caption(runs)}"
        f" {BOTH_WAYS}"
        f" {means_caption(runs)}",
        [TableColumn("Subject"), TableColumn("Cluster"), *(column for column, _ in measures)],
        rows,
    )

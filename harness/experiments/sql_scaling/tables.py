"""The tables of the experiment on SQL at a larger scale."""

from harness.methods import ROLES
from harness.queries.results import ANSWER_TIME, answer_per_query, by_query, right_answers
from harness.tables.measures import medians_caption
from harness.tables.runs import Runs
from harness.tables.statistics import Statistic, geomean, largest
from harness.tables.table import Cell, ResultTable, TableColumn, ratio, seconds
from harness.tables.targets import TARGET_COLUMNS, all_of, at_most

MOST_MEAN = 1.2
MOST_MEMORY_GROWTH = 1.5


def memory(runs: Runs) -> Statistic:
    return runs.of(ROLES.ours, "driver_peak_mb")


def sql_scaling(runs: Runs) -> ResultTable:
    rows: list[list[Cell]] = [
        [
            name,
            f"{scale:g}",
            own.job(),
            own.of(ROLES.ours, "answer_s"),
            answer_per_query(own),
            memory(own),
            "{} of {}".format(*right_answers(own)),
        ]
        for name, query in by_query(runs).items()
        for scale in query.distinct("scale")
        for own in [query.where(scale=scale)]
    ]
    return ResultTable(
        f"Debugging queries at each scale factor. {ANSWER_TIME} Memory is the peak of the Python"
        f" driver. {medians_caption(runs)}",
        [
            TableColumn("Query"),
            TableColumn("Scale"),
            seconds("Plain query"),
            seconds("After the first run"),
            ratio("After the first run / query"),
            TableColumn("Memory", " MB"),
            TableColumn("Right"),
        ],
        rows,
    )


def sql_scaling_targets(runs: Runs) -> ResultTable:
    small, large = min(runs.distinct("scale")), max(runs.distinct("scale"))
    queries = by_query(runs).values()
    ratios = [answer_per_query(own.where(scale=large)) for own in queries]
    growth = [memory(own.where(scale=large)) / memory(own.where(scale=small)) for own in queries]
    return ResultTable(
        f"{ROLES.ours} against its targets on {len(ratios)} queries at scale {large:g}."
        f" {ANSWER_TIME} The targets are set for the standard size.",
        TARGET_COLUMNS,
        [
            all_of("Right answers", *right_answers(runs.where(scale=large))),
            at_most("After the first run / query, geometric mean", MOST_MEAN, geomean(ratios)),
            at_most(
                f"Memory / that at scale {small:g}, largest", MOST_MEMORY_GROWTH, largest(growth)
            ),
        ],
    )

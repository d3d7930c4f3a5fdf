"""The tables of the SQL experiment."""

from harness.methods import ROLES
from harness.queries.results import ANSWER_TIME, answer_per_query, by_query, right_answers
from harness.tables.measures import medians_caption
from harness.tables.runs import Runs
from harness.tables.statistics import geomean, largest
from harness.tables.table import Cell, ResultTable, TableColumn, count, ratio, seconds
from harness.tables.targets import TARGET_COLUMNS, all_of, at_most

MOST_MEAN = 2
MOST_EACH = 8


def sql(runs: Runs) -> ResultTable:
    rows: list[list[Cell]] = [
        [
            name,
            "{fault_kind} in {fault_table}".format_map(own.rows.iloc[0]),
            own.job(),
            own.of(ROLES.ours, "capture_s"),
            own.of(ROLES.ours, "answer_s"),
            answer_per_query(own),
            own.of(ROLES.ours, "found_records"),
            "{} of {}".format(*right_answers(own)),
        ]
        for name, own in by_query(runs).items()
    ]
    return ResultTable(
        f"Debugging each TPC-H (h) and TPC-DS (ds) query. {ANSWER_TIME} {medians_caption(runs)}",
        [
            TableColumn("Query"),
            TableColumn("Fault"),
            seconds("Plain query"),
            seconds("First run"),
            seconds("After the first run"),
            ratio("After the first run / query"),
            count("Answer records"),
            TableColumn("Right"),
        ],
        rows,
    )


def sql_targets(runs: Runs) -> ResultTable:
    ratios = list(map(answer_per_query, by_query(runs).values()))
    return ResultTable(
        f"{ROLES.ours} against its targets on {len(ratios)} queries. {ANSWER_TIME} The targets are"
        " set for the standard size.",
        TARGET_COLUMNS,
        [
            all_of("Right answers", *right_answers(runs)),
            at_most("After the first run / query, geometric mean", MOST_MEAN, geomean(ratios)),
            at_most("After the first run / query, largest", MOST_EACH, largest(ratios)),
        ],
    )

"""The table of the TPC-H experiment."""

from harness.methods import ROLES
from harness.tables.measures import medians_caption
from harness.tables.runs import Runs, title
from harness.tables.statistics import geomean, largest
from harness.tables.table import Cell, ResultTable, TableColumn, count, ratio, seconds
from harness.tables.targets import verdict_at_most

MOST_TIME = 3
MOST_ACTIONS = 25


def by_query(runs: Runs) -> dict[str, Runs]:
    names = sorted(runs.distinct("subject"), key=lambda name: int(name.removeprefix("q")))
    return {title(name): runs.where(subject=name) for name in names}


def tpch(runs: Runs) -> ResultTable:
    queries = by_query(runs)
    others = [name for name in runs.debuggers() if name not in (ROLES.ours, ROLES.baseline)]
    rows: list[list[Cell]] = [
        [
            name,
            own.job(),
            own.of(ROLES.ours, "debug_s"),
            own.per_job(ROLES.ours, "debug_s"),
            own.of(ROLES.ours, "actions"),
            own.of(ROLES.ours, "found_records"),
            own.of(ROLES.baseline, "debug_s"),
            own.per_job(ROLES.baseline, "debug_s"),
            *(own.of(method, "debug_s") for method in others),
        ]
        for name, own in queries.items()
    ]
    ours, black_box = (
        geomean([own.per_job(method, "debug_s") for own in queries.values()])
        for method in (ROLES.ours, ROLES.baseline)
    )
    actions = largest([own.of(ROLES.ours, "actions") for own in queries.values()])
    time_met, actions_met = verdict_at_most(ours, MOST_TIME), verdict_at_most(actions, MOST_ACTIONS)
    summary: list[list[Cell]] = [
        ["Geometric mean", "", "", ours, "", "", "", black_box],
        ["Target", "", "", f"mean at most {MOST_TIME}", f"each at most {MOST_ACTIONS}", "", "", ""],
        ["Met", "", "", time_met, actions_met, "", "", ""],
    ]
    rows += [[*row, *[""] * len(others)] for row in summary]
    return ResultTable(
        "Time of each TPC-H query, and of debugging from the end of the first run to the first"
        f" cause. {medians_caption(runs)} The targets are set for the standard size.",
        [
            TableColumn("Query"),
            seconds("Plain query"),
            seconds(ROLES.ours),
            ratio(f"{ROLES.ours} / query"),
            count("Spark actions", ranged=True),
            count("Answer records"),
            TableColumn(ROLES.baseline, " s"),
            ratio(f"{ROLES.baseline} / query"),
            *map(seconds, others),
        ],
        rows,
    )

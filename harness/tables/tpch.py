"""The table of the TPC-H experiment."""

from harness.tables.debugging import MEDIANS
from harness.tables.estimates import geomean, largest
from harness.tables.runs import Runs, title
from harness.tables.table import Cell, Column, Table, count, ratio, seconds
from harness.tables.targets import verdict_at_most

MOST_TIME = 3
MOST_ACTIONS = 25


def by_query(runs: Runs) -> dict[str, Runs]:
    names = sorted(runs.distinct("subject"), key=lambda name: int(name.removeprefix("q")))
    return {title(name): runs.where(subject=name) for name in names}


def tpch(runs: Runs) -> Table:
    queries = by_query(runs)
    rows: list[list[Cell]] = [
        [
            name,
            own.job(),
            own.of("rowsift", "debug_s"),
            own.per_job("rowsift", "debug_s"),
            own.of("rowsift", "actions"),
            own.of("rowsift", "found_records"),
            own.of("dd", "debug_s"),
            own.per_job("dd", "debug_s"),
        ]
        for name, own in queries.items()
    ]
    ours, black_box = (
        geomean([own.per_job(method, "debug_s") for own in queries.values()])
        for method in ("rowsift", "dd")
    )
    actions = largest([own.of("rowsift", "actions") for own in queries.values()])
    time_met, actions_met = verdict_at_most(ours, MOST_TIME), verdict_at_most(actions, MOST_ACTIONS)
    rows += [
        ["Geometric mean", "", "", ours, "", "", "", black_box],
        ["Target", "", "", f"mean at most {MOST_TIME}", f"each at most {MOST_ACTIONS}", "", "", ""],
        ["Met", "", "", time_met, actions_met, "", "", ""],
    ]
    return Table(
        "Time of each TPC-H query, and of debugging from the end of the first run to the first"
        f" cause. {MEDIANS} The targets are set for the standard size.",
        [
            Column("Query"),
            seconds("Plain query"),
            seconds("rowsift"),
            ratio("rowsift / query"),
            count("Spark actions", ranged=True),
            count("Answer records"),
            Column("dd", " s"),
            ratio("dd / query"),
        ],
        rows,
    )

"""The table of the tracing experiment."""

from harness.tables.runs import Runs
from harness.tables.statistics import Statistic
from harness.tables.table import Cell, ResultTable, TableColumn, count

OUTCOMES = {
    "traced": "Traced, with no black box",
    "black box": "Searched in part as a black box",
    "no trace": "Ended before a trace",
    "no output": "No output to trace",
    "error": "Error",
}


def by_outcome(runs: Runs) -> dict[str, list[str]]:
    return {label: list(runs.where(outcome=own).rows["query"]) for own, label in OUTCOMES.items()}


def tracing(runs: Runs) -> ResultTable:
    rows: list[list[Cell]] = [
        [label, Statistic(len(names)), "" if label == OUTCOMES["traced"] else ", ".join(names)]
        for label, names in by_outcome(runs).items()
    ]
    return ResultTable(
        f"How many of {len(runs.rows)} queries are traced through every operator. The target is"
        " all of them.",
        [TableColumn("Outcome"), count("Queries"), TableColumn("Which")],
        rows,
    )

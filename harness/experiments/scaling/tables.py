"""The table of the scaling experiment."""

from harness.tables.measures import MEDIANS
from harness.tables.runs import SWEPT, Runs, title
from harness.tables.table import Cell, ResultTable, TableColumn, count, seconds


def scaling(runs: Runs) -> ResultTable:
    measures = {
        "capture_s": seconds("First run"),
        "debug_s": seconds("Debug"),
        "probes": count("Probes"),
        "explain_all_s": seconds("Explain all"),
        "driver_peak_mb": TableColumn("Driver peak", " MB"),
    }
    rows: list[list[Cell]] = []
    for sweep in runs.distinct("sweep"):
        for subject in runs.where(sweep=sweep).distinct("subject"):
            own = runs.where(sweep=sweep, subject=subject)
            for setting in own.distinct(SWEPT[sweep]):
                point = own.where(**{SWEPT[sweep]: setting})
                start: list[Cell] = [sweep, title(subject), f"{setting:g}", point.records()]
                for method in point.distinct("method"):
                    rows.append([*start, method, *(point.of(method, c) for c in measures)])
    labels = [
        TableColumn("Sweep"),
        TableColumn("Subject"),
        TableColumn("Setting"),
        count("Input records"),
    ]
    return ResultTable(
        "The setting is the input's size as a multiple of the standard size, the fault's position"
        f" from 0 (start of the input) to 1 (end), or the number of faults. {MEDIANS}",
        [*labels, TableColumn("Method"), *measures.values()],
        rows,
    )

"""The table of the scaling experiment."""

from harness.methods import PLAIN_JOB, ROLES
from harness.tables.measures import BOTH_WAYS, SPEEDUP_FORMS, means_caption, medians_caption
from harness.tables.runs import SWEPT, Runs, title
from harness.tables.table import Cell, ResultTable, TableColumn, count, mean_ratio, seconds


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
                    medians = [point.of(method, column) for column in measures]
                    rows.append([*start, method, *medians, *_speedups(point, method)])
    labels = [
        TableColumn("Sweep"),
        TableColumn("Subject"),
        TableColumn("Setting"),
        count("Input records"),
    ]
    return ResultTable(
        "The setting is the input's size as a scale, the fault's position"
        f" from 0 (start of the input) to 1 (end), the number of faults, or a cause's size."
        f" {medians_caption(runs)} {BOTH_WAYS} {means_caption(runs)}",
        [
            *labels,
            TableColumn("Method"),
            *measures.values(),
            *(mean_ratio(f"Speed-up, {form}") for form in SPEEDUP_FORMS.values()),
        ],
        rows,
    )


def _speedups(runs: Runs, method: str) -> list[Cell]:
    has_none = method in (PLAIN_JOB, ROLES.baseline)
    return ["" if has_none else runs.mean_speedup(method, column) for column in SPEEDUP_FORMS]

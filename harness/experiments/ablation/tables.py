"""The table of the ablation."""

from harness.methods import STYLES
from harness.tables.measures import medians_caption
from harness.tables.runs import Runs
from harness.tables.table import Cell, ResultTable, TableColumn, count, seconds


def ablation(runs: Runs) -> ResultTable:
    measures = {
        "capture_s": seconds("First run"),
        "debug_s": seconds("To first cause"),
        "probes": count("Probes to first"),
        "spark_jobs": count("Spark jobs to first"),
        "explain_all_s": seconds("To all causes"),
        "explain_all_probes": count("Probes to all"),
    }
    rows: list[list[Cell]] = []
    for subject, own in runs.with_inputs_apart().by_name().items():
        for method, without in own.variants():
            variant = own.where(method=method, without=without)
            rows.append([own.title_of(subject), method, without, *map(variant.estimate, measures)])
    noted = [method for method in runs.debuggers() if "note" in STYLES.get(method, {})]
    notes = [f"{method} is {STYLES[method]['note']}." for method in noted]
    return ResultTable(
        " ".join(["Each optimisation turned off in turn.", *notes, medians_caption(runs)]),
        [TableColumn("Subject"), TableColumn("Method"), TableColumn("Without"), *measures.values()],
        rows,
    )

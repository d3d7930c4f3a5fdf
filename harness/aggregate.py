"""Gather judged runs into the result files, and fail the workflow if any is wrong."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from harness.design import HEADLINE_CLUSTER
from harness.files import read_json, write_text
from harness.metrics import METRIC_COLUMNS

COLUMNS = (
    *("subject", "method", "cluster", "repeat", "status", "capture_s", "debug_s", "total_s"),
    *("probes", "spark_jobs", "input_records", "traced_records", "found_records", "correct"),
    *("failures", "explain_all_s", "explain_all_probes", "scale", "faults", "position"),
    *("planted_records", "seed", "blocks", "fraction_read"),
    *("timeout_s", "driver_peak_mb", *METRIC_COLUMNS, "problem"),
)
EXTRA_COLUMNS = {"ablation": ("without",), "scaling": ("sweep",), "tpch": ("actions",)}
TIMELINE_COLUMNS = ("subject", "method", "repeat", "seconds", "candidates")

Row = dict[str, Any]


def write_results(experiment: str, judged: list[str], sweep: list[str], output: str) -> None:
    """`sweep` adds the other clusters' rows to the headline experiment."""
    others = [row for row in _rows(sweep) if row["cluster"] != HEADLINE_CLUSTER]
    write_csv(output, COLUMNS + EXTRA_COLUMNS.get(experiment, ()), _rows(judged) + others)


def write_timelines(judged: list[str], output: str) -> None:
    points = (
        {**run["row"], "seconds": seconds, "candidates": candidates}
        for file in judged
        for run in read_json(file)
        if run["row"]["cluster"] == HEADLINE_CLUSTER
        for seconds, candidates in run["timeline"]
    )
    write_csv(output, TIMELINE_COLUMNS, points)


def write_rows(trials: Iterable[str], columns: Sequence[str], output: str) -> None:
    """For the experiments whose trials check their own answers."""
    write_csv(output, columns, (row for file in trials for row in read_json(file)["rows"]))


def problems(judged: list[str]) -> list[str]:
    """One line for each wrong answer or error. A time-out is neither."""
    return [
        f"{file}: {row['method']}{' without ' + row['without'] if row['without'] else ''}"
        f" on {row['cluster']}, repeat {row['repeat']}: {row['problem']}"
        for file in judged
        for row in _rows([file])
        if row.get("problem")
    ]


def problems_in(results: list[str]) -> list[str]:
    """The same for result files that need no judge: their rows name their own problems."""
    return [
        f"{file}, line {line}: {row['problem']}"
        for file in results
        for line, row in enumerate(csv.DictReader(Path(file).read_text("utf-8").splitlines()), 2)
        if row.get("problem")
    ]


def _rows(judged: list[str]) -> list[Row]:
    return [run["row"] for file in judged for run in read_json(file)]


def write_csv(path: str, columns: Sequence[str], rows: Iterable[Row]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    for row in rows:
        writer.writerow({key: round(v, 6) if isinstance(v, float) else v for key, v in row.items()})
    write_text(path, text.getvalue())

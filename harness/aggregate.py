"""Gather judged runs into the result files, and fail the workflow if any is wrong."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from harness.design import HEADLINE_CLUSTER
from harness.files import Row, read_json, write_csv
from harness.metrics import METRIC_COLUMNS

COLUMNS = (
    *("subject", "method", "cluster", "repeat", "status", "capture_s", "debug_s", "total_s"),
    *("probes", "spark_jobs", "input_records", "traced_records", "found_records", "correct"),
    *("failures", "explain_all_s", "explain_all_probes", "scale", "faults", "position"),
    *("planted_records", "seed", "blocks", "fraction_read", "blame_s"),
    *("timeout_s", "driver_peak_mb", *METRIC_COLUMNS, "problem", "explain_all", "stored_bytes"),
    *("suite", "data_seed", "cause_size", "black_box", "answer_s"),
    *("precision", "recall", "verdict", "input", "blamed"),
)
TIMELINE_COLUMNS = ("subject", "method", "repeat", "seconds", "candidates", "input")


def write_results(
    judged: Iterable[str], output: str, extra_columns: Sequence[str] = (), sweep: Iterable[str] = ()
) -> None:
    """Write the judged runs as a result file, then those of `sweep` on the other clusters."""
    others = [row for row in _rows(sweep) if row["cluster"] != HEADLINE_CLUSTER]
    write_csv(output, list(dict.fromkeys([*COLUMNS, *extra_columns])), _rows(judged) + others)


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
    """Write the rows of trials that check their own answers, and so need no judge."""
    write_csv(output, columns, (row for file in trials for row in read_json(file)["rows"]))


def problems(results: Iterable[str]) -> list[str]:
    """One line for each wrong answer or error in these result files. A time-out is neither."""
    return [
        f"{file}, line {line}{_run_of(row)}: {row['problem']}{_blamed_in(row)}"
        for file in results
        for line, row in enumerate(csv.DictReader(Path(file).read_text("utf-8").splitlines()), 2)
        if row.get("problem")
    ]


def logged_problems(results: Iterable[str], log: str) -> list[str]:
    """Snakemake sends the user to a failed step's log."""
    found = problems(results)
    Path(log).write_text("".join(f"{line}\n" for line in found), "utf-8")
    return found


def _run_of(row: Row) -> str:
    naming = ("subject", "method", "without", "cluster", "repeat")
    return "".join(f", {column} {row[column]}" for column in naming if row.get(column))


def _blamed_in(row: Row) -> str:
    return f" (it blames {row['blamed']})" if row.get("blamed") else ""


def _rows(judged: Iterable[str]) -> list[Row]:
    return [run["row"] for file in judged for run in read_json(file)]

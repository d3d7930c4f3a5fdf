"""The result file of the workflows experiment."""

from harness.aggregate import write_csv
from harness.files import read_json
from harness.metrics import METRIC_COLUMNS

COLUMNS = (
    *("workflow", "plan", "repeat", "predicted_s", "total_s", "same_output", "optimizer_s"),
    *("run_s", "jobs", "rewrites", "output_records", *METRIC_COLUMNS, "status", "problem"),
)


def write_workflow_results(trial_file: str, output: str) -> None:
    write_csv(output, COLUMNS, read_json(trial_file)["rows"])

"""The experiment's result file."""

from harness.aggregate import write_csv
from harness.files import read_json
from harness.metrics import METRIC_COLUMNS

COLUMNS = (
    *("subject", "method", "cluster", "repeat", "status", "total_s", "inspect_s", "forward_s"),
    *("records", "input_records", "same_output", *METRIC_COLUMNS, "problem"),
)


def write_results(trial: str, output: str) -> None:
    write_csv(output, COLUMNS, read_json(trial)["rows"])

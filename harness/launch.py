"""Run a step that needs Spark in a Python process of its own."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any


def launch(module: str, log: str, **arguments: Any) -> None:
    """Pass the arguments to the module as JSON.

    A fresh process keeps Snakemake's memory out of the driver's, and its JVM ends with it.
    """
    with Path(log).open("w") as output:
        command = [sys.executable, "-m", module, json.dumps(arguments)]
        status = subprocess.call(command, stdout=output, stderr=output)
    if status:
        raise RuntimeError(f"{module} ended with status {status}; see {log}")

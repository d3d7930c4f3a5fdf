"""Run a step outside Snakemake's process: in a new one, or in one that several steps share."""

import atexit
import json
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import IO, Any

STATUS_MARK = b"\0status "
"""A shared process prints this and the step's exit status when it has finished a step."""


class SharedProcess:
    """A Python process that runs one step after another, and keeps its imports and its Spark."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._turn = Lock()
        atexit.register(self.close)

    def run(self, command: Sequence[str], log: IO[bytes]) -> int:
        """Run a module with its arguments, as `python -m` would, and give its exit status."""
        with self._turn:
            self._process = process = self._process or subprocess.Popen(
                [sys.executable, "-u", "-m", "harness.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
            assert process.stdin and process.stdout
            with suppress(BrokenPipeError):  # It has died, and its last words go into the log.
                process.stdin.write(f"{json.dumps(command)}\n".encode())
                process.stdin.flush()
            for line in process.stdout:
                text, is_finished, status = line.partition(STATUS_MARK)
                log.write(text)
                if is_finished:
                    if int(status):  # Whatever a failed step left behind must not reach the next.
                        self.close()
                    return int(status)
            self.close()
            return process.returncode or 1

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.communicate()  # It ends when its standard input closes.


def run_module(
    module: str, arguments: Sequence[str], log: str, shared: SharedProcess | None = None
) -> None:
    """A new process keeps Snakemake's memory out of the driver's, and its JVM ends with it."""
    with Path(log).open("wb", buffering=0) as output:
        if shared:
            status = shared.run([module, *arguments], output)
        else:
            command = [sys.executable, "-m", module, *arguments]
            status = subprocess.call(command, stdout=output, stderr=output)
    if status:
        raise RuntimeError(f"{module} ended with status {status}; see {log}")


def launch(module: str, log: str, shared: SharedProcess | None = None, **arguments: Any) -> None:
    """Run a module whose one argument is a JSON object."""
    run_module(module, [json.dumps(arguments)], log, shared)

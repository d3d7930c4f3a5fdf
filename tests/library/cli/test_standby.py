"""The command still ends, and says where, if the job's code freezes or kills the driver."""

import signal
import subprocess
import sys

import pytest

COMMAND = """
import ctypes, re, threading
from rowsift.cli.standby import standing_by

def job():
    {line}

with standing_by(0.1):
    (thread := threading.Thread(target=job)).start()
    thread.join()
"""


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("re.match('(a+)+$', 'a' * 99 + '!')", 3, "stopped, with the driver stuck in one call"),
        ("ctypes.string_at(0)", -signal.SIGSEGV, "the driver died (Segmentation fault)"),
    ],
)
def test_one_line_names_the_jobs_own(write, line, status, message):
    script = write("job.py", COMMAND.format(line=line))
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (status, f"rowsift: {message} at job.py:6: {line}\n")

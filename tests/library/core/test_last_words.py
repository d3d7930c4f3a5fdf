"""What a stuck or dead worker leaves behind, and how long the debugger waits for one."""

import os
import signal
import subprocess
import sys

import pytest

from rowsift.core.errors import Impatient
from rowsift.core.patience import Patience
from rowsift.core.tracebacks import death_in
from rowsift.dryrun import vitals

WORKER = """
import ctypes, os, sys
from rowsift.dryrun.patching import Patches
from rowsift.dryrun.state import Guard, thread
from rowsift.dryrun.vitals import Vitals

thread.guard = Guard(frozenset(), None, "")
Vitals(Patches()).begin(sys.argv[1])
"""


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("ctypes.string_at(0)", "Segmentation fault"),
        ("os._exit(1)", "os._exit(1)"),
        ("os.kill(os.getpid(), 9)", signal.strsignal(9)),
    ],
)
def test_a_death_is_placed_at_the_users_line(write, tmp_path, line, cause):
    path = os.fspath(tmp_path / "task")
    subprocess.run([sys.executable, write("job.py", WORKER + line), path], check=False)
    summary = death_in(vitals.last_words_of(path)).summary
    assert summary == f"A Python worker died: {cause}\n  at job.py:9: {line}"


def test_a_death_without_last_words_names_no_line():
    assert death_in("").summary.endswith("lack of memory, or ended by native code")


def test_a_probes_limit_follows_what_healthy_calls_take():
    patience = Patience()
    patience.begin_search()
    assert patience.limit == 3
    patience.saw_return(2)
    with pytest.raises(Impatient):
        patience.check()
    assert patience.lengthen_probes() and patience.limit == 12
    patience.check()
    with patience.in_full():
        assert patience.limit == 30
    assert not patience.lengthen_probes()
    patience.grow()
    assert patience.limit == 300


@pytest.mark.parametrize(("timeout", "seconds"), [(None, 30), (600, 30), (91, 15), (5, 10)])
def test_the_default_fits_into_the_time_out(timeout, seconds):
    assert Patience(None, timeout).seconds == seconds

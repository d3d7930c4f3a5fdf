import signal
import time
from contextlib import suppress

import psutil


def heed_interrupts():
    """For `preexec_fn`. A shell ignores SIGINT in what it runs in the background, as it may us."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return result


def alive(processes):
    """A zombie has ended, even if nothing has collected its status yet."""
    running = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                running.append(process)
    return running


def jvms(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.name() == "java":
                found.append(process)
    return found

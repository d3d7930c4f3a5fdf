"""The guard in a Python worker.

Spark keeps a pool of workers for each environment, and a dry run's functions have one of their own.
So these workers never run the user's other jobs, and the guard stays up for as long as they live.
"""

import os
import pickle
import shutil
import sys
import tempfile
import threading
from functools import cache, partial
from typing import Any

from rowsift.dryrun import audit, filecalls, kernel, libraries, loader, vitals
from rowsift.dryrun.outside import Outside
from rowsift.dryrun.overlay import Overlay
from rowsift.dryrun.patching import Patches
from rowsift.dryrun.state import Guard, ThreadState, under
from rowsift.spark.workers import after_each_task, current_task, spill_folders, wrap_planned_reads

ALLOWED, HOME = "ROWSIFT_ALLOWED", "ROWSIFT_SCRATCH_HOME"
CURRENT = "current"
"""In the scratch folder, a link to the overlay of the latest run."""

_is_loading = False


def load_guarded(scratch: str, pickled: bytes) -> Any:
    """The function of a task, once the guard is up."""
    global _is_loading
    if _is_loading:  # The function was wrapped by an earlier dry run, too.
        return pickle.loads(pickled)
    _worker().begin_task(scratch)
    wrap_planned_reads(partial(loader.wrapped, scratch))
    _is_loading = True
    try:
        return pickle.loads(pickled)
    finally:
        _is_loading = False


class _Worker:
    def __init__(self) -> None:
        allowed = frozenset(os.environ[ALLOWED].split())
        self._spill = [os.path.realpath(folder) for folder in spill_folders()]
        self._private: str | None = None
        outside = Outside()
        threading.Thread(target=outside.serve, daemon=True).start()
        sys.dont_write_bytecode = True
        patches = Patches()
        for part in (filecalls, libraries, audit):
            part.install(patches)
        after_each_task(self._end_task)
        kernel.restrict([os.environ[HOME], *self._spill], allowed)
        self._guard = ThreadState.guard = Guard(allowed, Overlay("", []), "", outside)
        self._vitals = vitals.Vitals(patches)

    def begin_task(self, scratch: str) -> None:
        guard = self._guard
        with under(guard, is_trusted=True):
            if not os.path.isdir(scratch):  # On another machine than the driver's.
                scratch = self._private = self._private or self._own_scratch()
            folder = os.path.join(scratch, os.readlink(os.path.join(scratch, CURRENT)))
            guard.overlay = Overlay(folder, [scratch, *self._spill])
            guard.temporary = os.environ["TMPDIR"] = os.path.join(scratch, "tmp")
        if task := current_task():
            name = "-".join(map(str, (*task, os.getpid())))
            self._vitals.begin(os.path.join(scratch, vitals.FOLDER, name))

    def _own_scratch(self) -> str:
        scratch = tempfile.mkdtemp(prefix="rowsift-dry-", dir=[*self._spill, os.environ[HOME]][0])
        os.mkdir(os.path.join(scratch, "tmp"))
        overlay = Overlay.create(os.path.join(scratch, "run-0"), [])
        os.symlink(overlay.folder, os.path.join(scratch, CURRENT))
        return scratch

    def _end_task(self) -> None:
        self._vitals.end()
        with under(self._guard, is_trusted=True):
            if self._private:
                shutil.rmtree(self._private, ignore_errors=True)
                self._private = None
        self._guard.check()


@cache
def _worker() -> _Worker:
    return _Worker()

"""Keep the job's Python code from changing anything outside its process."""

import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from pyspark import TaskContext

PROPERTY = "rowsift.readOnly"
"""Tasks with this local property are guarded, and no others."""
REFUSAL = "rowsift lint does not let "

_EFFECTS = {
    "open": "write a file",
    "socket.connect": "open a connection",
    "socket.sendto": "open a connection",
    "sqlite3.connect": "open a database",
    **dict.fromkeys(["os.system", "os.posix_spawn", "subprocess.Popen"], "start a program"),
    **dict.fromkeys(
        [f"os.{name}" for name in ("link", "mkdir", "remove", "rename", "rmdir", "symlink")]
        + ["os.truncate", "shutil.rmtree"],
        "change files",
    ),
}
# Spilling, and fetching broadcasts.
_SPARKS_OWN = (
    "pyspark.shuffle",
    "pyspark.core.broadcast",
    "pyspark.worker_util",
    "pyspark.taskcontext",
)
_IN_JOB = ContextVar("in_job", default=False)


class ReadOnly:
    """Unpickles as the command itself, with the guard put up on the way."""

    def __init__(self, command: Any) -> None:
        self._command = command

    def __reduce__(self) -> tuple[Any, ...]:
        return _guarded, (self._command,)


def _guarded(command: Any) -> Any:
    _install("rowsift_audits_tasks", _audit_task)
    return command


@contextmanager
def on_the_driver() -> Iterator[None]:
    """Adds to `engines.guard` what a job does through libraries, such as gzip or a database's."""
    _install("rowsift_audits_driver", _audit_driver)
    token = _IN_JOB.set(True)
    try:
        yield
    finally:
        _IN_JOB.reset(token)


def _install(mark: str, hook: Callable[[str, tuple[Any, ...]], None]) -> None:
    # Python cannot take an audit hook away, so a process gets it once, and it idles afterwards.
    if mark not in vars(sys):
        vars(sys)[mark] = True
        sys.addaudithook(hook)


def _audit_task(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _EFFECTS and (task := TaskContext.get()) and task.getLocalProperty(PROPERTY):
        _refuse("a task", event, arguments, _SPARKS_OWN)


def _audit_driver(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _EFFECTS and _IN_JOB.get():
        _refuse("the job", event, arguments, ("pyspark.", "py4j."))


def _refuse(who: str, event: str, arguments: tuple[Any, ...], trusted: tuple[str, ...]) -> None:
    if event == "open":
        path, _, flags = arguments
        if isinstance(path, int) or path == os.devnull or not flags & (os.O_WRONLY | os.O_RDWR):
            return
    modules = [str(f.f_globals.get("__name__")) for f, _ in traceback.walk_stack(sys._getframe())]
    # Importing a library may fill its caches, and a log is not the job's output.
    if any(module.startswith(("importlib", "_frozen_importlib", "logging")) for module in modules):
        return
    go_betweens = sys.stdlib_module_names | {"rowsift"}
    callers = (m for m in modules if m.partition(".")[0] not in go_betweens and m != "pyspark.util")
    if not next(callers, "").startswith(trusted):
        raise RuntimeError(f"{REFUSAL}{who} {_EFFECTS[event]}")

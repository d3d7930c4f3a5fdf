"""Keep the job's functions from changing anything outside their Python worker."""

import os
import sys
import traceback
from typing import Any

from pyspark import TaskContext

PROPERTY = "rowsift.readOnly"
"""Tasks with this local property are guarded, and no others."""
REFUSAL = "rowsift lint does not let a task "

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
_SPARKS_OWN = ("pyspark.shuffle", "pyspark.core.broadcast", "pyspark.worker_util", "pyspark.taskc")


class ReadOnly:
    """Unpickles as the command itself, with the guard put up on the way."""

    def __init__(self, command: Any) -> None:
        self._command = command

    def __reduce__(self) -> tuple[Any, ...]:
        return _guarded, (self._command,)


def _guarded(command: Any) -> Any:
    # Python cannot take an audit hook away, so each worker gets one, idle in other tasks.
    if not vars(sys).get("rowsift_audits"):
        vars(sys)["rowsift_audits"] = True
        sys.addaudithook(_audit)
    return command


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _EFFECTS:
        return
    if event == "open":
        path, _, flags = arguments
        if isinstance(path, int) or path == os.devnull or not flags & (os.O_WRONLY | os.O_RDWR):
            return
    task = TaskContext.get()
    if task and task.getLocalProperty(PROPERTY) and not _is_housekeeping():
        raise RuntimeError(REFUSAL + _EFFECTS[event])


def _is_housekeeping() -> bool:
    stack = traceback.walk_stack(sys._getframe(2))
    modules = [str(frame.f_globals.get("__name__")) for frame, _ in stack]
    if any(module.startswith(("importlib", "_frozen_importlib")) for module in modules):
        return True
    callers = (m for m in modules if m.partition(".")[0] not in sys.stdlib_module_names)
    return next((m for m in callers if m != "pyspark.util"), "").startswith(_SPARKS_OWN)

"""What the debugger needs of a script, and how a run of one ends."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Protocol

from rowsift.dryrun.patching import replaced


class Script(Protocol):
    def __call__(self) -> None:
        """Run it from its first line."""

    def own_text(self) -> str | None:
        """Its source, its own modules' and its arguments. None if it cannot use what it gets."""


class ScriptExit(Exception):
    """In place of a `SystemExit` with a status other than 0."""


def ending_of(script: Script) -> BaseException | None:
    """Run it, and wait for its threads as Python does. None if it succeeds."""
    earlier = set(threading.enumerate())
    ending: BaseException | None = None
    try:
        script()
    except SystemExit as stop:
        ending = stop if stop.code not in (None, 0) else None
    except Exception as error:
        ending = error
    for new in set(threading.enumerate()) - earlier:
        # An idle thread of a pool ends only with the process.
        if not new.daemon and not new.name.startswith("ThreadPoolExecutor"):
            new.join()
    return ending


def as_crash(ending: BaseException) -> Exception:
    if isinstance(ending, Exception):
        return ending
    code = ending.code if isinstance(ending, SystemExit) else None
    error = ScriptExit(f"the script exits with {code!r}")
    return error.with_traceback(ending.__traceback__)


@contextmanager
def quietly() -> Iterator[None]:
    """For every run of a script but the first, whose log files must also stay as they are."""
    level = logging.root.manager.disable
    logging.disable()
    try:
        with (
            Path(os.devnull).open("w", errors="replace") as nowhere,
            redirect_stdout(nowhere),
            redirect_stderr(nowhere),
            replaced(logging.FileHandler, "_open", lambda _: Path(os.devnull).open("w")),
        ):
            yield
    finally:
        logging.disable(level)

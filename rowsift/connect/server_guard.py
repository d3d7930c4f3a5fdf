"""The guard around a Python function on the server. This file's text is sent with the function.

The server's workers also run the session's other jobs, so the guard holds only during a call, and
the kernel has no part in it. There is no overlay either: a change to a file is refused.
"""

import inspect
import json
import pickle
import sys
from collections.abc import Callable, Iterator
from functools import cache, wraps
from typing import Any

from rowsift.dryrun import audit, libraries
from rowsift.dryrun.overlay import Overlay
from rowsift.dryrun.patching import Patches
from rowsift.dryrun.refusal import Refused
from rowsift.dryrun.state import Guard, thread

ARGUMENTS = "The function was called with "

_MOST_TOLD = 32
_DONE = object()


class _NoOverlay(Overlay):
    def size(self) -> int:
        return 0

    def writable(self, path: str, *_: Any, **__: Any) -> str:
        if thread.guard:
            thread.guard.require("files", f"changes {path} on the server")
        return path

    clear = writable


@cache
def _patched() -> Patches:
    """They do nothing outside a guarded call."""
    patches = Patches()
    audit.install(patches)
    libraries.install(patches)
    return patches


def load(pickled: bytes, allowed: list[str]) -> tuple[Any, ...]:
    """A command of PySpark's: the function, and its type."""
    _patched()
    guard = Guard(frozenset(allowed), _NoOverlay("", ["/"] * ("files" in allowed)), "")
    function, *others = _call(guard, pickle.loads, (pickled,), {})

    def each_of(results: Iterator[Any]) -> Iterator[Any]:
        while (result := _call(guard, next, (results, _DONE), {})) is not _DONE:
            yield result

    @wraps(function)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        try:
            result = _call(guard, function, args, kwargs)
        except Exception as error:
            error.add_note(ARGUMENTS + json.dumps(_plain([*args, *kwargs.values()])))
            raise
        return each_of(result) if hasattr(result, "__next__") else result

    # PySpark counts a function's parameters to tell whether it wants a group's key.
    if inspect.isfunction(function) or inspect.ismethod(function):
        vars(guarded)["__signature__"] = inspect.signature(function)
    return guarded, *others


def _call(guard: Guard, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    earlier = thread.guard, sys.dont_write_bytecode
    thread.guard, sys.dont_write_bytecode = guard, True
    try:
        return function(*args, **kwargs)
    except Refused:
        return None
    finally:
        thread.guard, sys.dont_write_bytecode = earlier
        if refused := guard.refused:  # Also if the function has caught it.
            guard.refused = None
            raise RuntimeError(f"Refused: {refused}") from None


def _plain(values: list[Any]) -> list[Any]:
    flat = (each for value in values for each in (value if isinstance(value, tuple) else [value]))
    plain = (each for each in flat if isinstance(each, str | int | float | None))
    return [each for each in plain if len(str(each)) < 1_000][:_MOST_TOLD]

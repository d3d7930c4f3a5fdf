"""Send the guard along with each Python function in a plan."""

import pickle
import re
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any

from rowsift.connect import server_guard
from rowsift.dryrun import bundle
from rowsift.dryrun.loader import PACKAGE

_MODULE = f"{PACKAGE}.on_server"
# Run by the server's Python as it unpickles the function. Sail's threads share their modules.
_LOADER = f"""
import base64, marshal, sys, threading, types, zlib
with vars(sys).setdefault("rowsift_loading", threading.RLock()):
    if {_MODULE!r} not in sys.modules:
        modules = marshal.loads(zlib.decompress(base64.b64decode(packed)))
        modules[{_MODULE!r}] = compile(source, file, "exec")
        for name, code in modules.items():
            if name not in sys.modules:
                module = sys.modules[name] = types.ModuleType(name)
                exec(code or "", vars(module))
    command = sys.modules[{_MODULE!r}].load(pickled, allowed)
"""


class _GuardedCommand:
    """Unpickles as the command itself, with the guard around its function."""

    def __init__(self, pickled: bytes, allowed: Collection[str]) -> None:
        self._names = {"loader": _LOADER, **_code(), "pickled": pickled, "allowed": sorted(allowed)}

    def __reduce__(self) -> tuple[Any, ...]:
        return eval, ("exec(loader) or command", self._names)


@cache
def _code() -> dict[str, str]:
    source = Path(server_guard.__file__).read_text("utf-8")
    source = re.sub(r"(?m)^from rowsift\.", f"from {PACKAGE}.", source)
    return {"packed": bundle.for_workers(), "source": source, "file": server_guard.__file__}


def guard_function(function: Any, allowed: Collection[str]) -> None:
    """Change a `PythonUDF` message."""
    if _LOADER.encode() not in function.command[: 2 * len(_LOADER)]:
        function.command = pickle.dumps(_GuardedCommand(function.command, allowed))

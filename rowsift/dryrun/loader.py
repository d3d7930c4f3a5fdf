"""Wrap a pickled function, so that a worker puts the guard up as it unpickles it."""

import pickle
from typing import Any

PACKAGE = "rowsift_guard"
"""The name of the guard's copy, so that it cannot be confused with an installed rowsift."""
CODE = "ROWSIFT_GUARD"
"""The environment variable that holds that copy."""

# Run by a worker as it unpickles the function. Without the variable, the dry run is over.
_LOADER = f"""
import base64, marshal, os, pickle, sys, types, zlib
if {CODE!r} not in os.environ:
    function = pickle.loads(pickled)
else:
    if {PACKAGE!r} not in sys.modules:
        packed = zlib.decompress(base64.b64decode(os.environ[{CODE!r}]))
        for name, code in marshal.loads(packed).items():
            module = sys.modules[name] = types.ModuleType(name)
            exec(code or "", vars(module))
    function = sys.modules["{PACKAGE}.dryrun.worker"].load_guarded(scratch, pickled)
"""


class _Guarded:
    """Unpickles as the function itself, with the guard put up on the way."""

    def __init__(self, scratch: str, pickled: bytes) -> None:
        self._names = {"loader": _LOADER, "scratch": scratch, "pickled": pickled}

    def __reduce__(self) -> tuple[Any, ...]:
        return eval, ("exec(loader) or function", self._names)


def wrapped(scratch: str, pickled: bytes) -> bytes:
    return pickle.dumps(_Guarded(scratch, pickled))

"""The identity of a crash: the kind of error and the place, read from its traceback.

Tracebacks reach the driver as text, so errors raised in this process are read as text too.
"""

import linecache
import re
import traceback
from pathlib import PurePath

from rowsift.core.failures import ObservedCrash

_FRAME = re.compile(r'^ +File "(.+)", line (\d+)', re.MULTILINE)
_ERROR = re.compile(r"^([A-Za-z_][\w.<>]*)(:.*)?$", re.MULTILINE)
_MACHINERY = re.compile(
    r"[/\\](pyspark|py4j)[/\\]|^<frozen|python3\.\d+[/\\](?!(site|dist)-packages)"
)
_PACKAGE = re.compile(r"(site|dist)-packages|\.pyx$")
_OWN_FOLDER = str(PurePath(__file__).parents[1] / "_")[:-1]


def python_crash(text: str) -> ObservedCrash | None:
    """The crash in the last traceback of `text`, placed at the user's innermost line."""
    frames = list(_FRAME.finditer(text))
    error = _ERROR.search(text, frames[-1].end()) if frames else None
    if error is None:
        return None
    places = [
        (frame[1], int(frame[2]))
        for frame in frames
        if not _MACHINERY.search(frame[1]) and not frame[1].startswith(_OWN_FOLDER)
    ]
    places = [place for place in places if not _PACKAGE.search(place[0])] or places
    kind = error[1].rpartition(".")[2]
    summary = kind + (error[2] or "")
    if not places:
        return ObservedCrash(("crash", kind), summary)
    file, line = places[-1]
    name = PurePath(file).name
    code = linecache.getline(file, line).strip()
    return ObservedCrash(("crash", kind, name, line), f"{summary}\n  at {name}:{line}: {code}")


def raised_here(error: BaseException) -> ObservedCrash:
    crash = python_crash("".join(traceback.format_exception(error)))
    return crash or ObservedCrash(("crash", type(error).__name__), repr(error))

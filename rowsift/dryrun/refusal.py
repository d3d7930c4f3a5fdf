"""What a dry run says when it will not let a job do something. Also runs on executors."""

import linecache
import re
import sys
import traceback
from collections.abc import Collection, Iterable, Iterator
from pathlib import PurePath
from typing import Literal, get_args

from rowsift.core.errors import UsageError

Kind = Literal["files", "jvm", "network", "subprocess"]
KINDS: tuple[Kind, ...] = get_args(Kind)

CANNOT = "A dry run cannot do that"

_MARK = "rowsift's dry run refuses this: "
_FRAME = re.compile(r'^ +File "(.+)", line (\d+)', re.MULTILINE)
_OWN_FOLDER = str(PurePath(sys._getframe().f_code.co_filename).parents[1] / "_")[:-1]
_MACHINERY = re.compile(r"[/\\](pyspark|py4j)[/\\]|^<(frozen|guard)|python3\.\d+[/\\](?!\w+-pack)")
_INSTALLED = re.compile(r"(site|dist)-packages|\.p(yx|xi)$")
# How libraries word the error that the kernel's guard gives to native code.
_DENIED = re.compile(
    r"^[\w.]*(?:Permission|OS|IO|Operational|Connection)\w*(?:Error|Exception): "
    r"(.*Permission denied.*)",
    re.MULTILINE,
)


class Refused(BaseException):
    """Not an `Exception`, so that neither the job's handlers nor ours take it for a crash."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message

    def __str__(self) -> str:
        return _MARK + self.message


def checked_kinds(allow: str | Collection[str]) -> frozenset[str]:
    kinds = frozenset([allow] if isinstance(allow, str) else allow)
    for kind in kinds - set(KINDS):
        raise UsageError(f"allow takes {', '.join(KINDS)}, not {kind!r}")
    return kinds


def refusal(what: str, way: Kind | str, frames: Iterable[tuple[str, int]] | None = None) -> Refused:
    """`what` completes "the job ...". `way` is the kind to allow, or else advice."""
    if way in KINDS:
        way = (
            f"take it out, or pass --allow {way} (in Python, allow={way!r})"
            " to let it happen for real each time that the job is run again"
        )
    place = jobs_line(frames)
    return Refused(" ".join(f"the job {what}{place}. {CANNOT}: {way}".split()))


def refusal_in(text: str, by_kernel: Collection[str]) -> Refused | None:
    """The refusal that a traceback shows. `by_kernel`: the kinds that the kernel denies."""
    if found := re.search(rf"Refused: {_MARK}(.*)", text):
        return Refused(found[1])
    denied = _DENIED.search(text)
    if denied is None:
        return None
    frames = [(file, int(line)) for file, line in _FRAME.findall(text, 0, denied.start())]
    kind = "network" if "connect" in denied[1].lower() else "files"
    # Python's own file calls go through us, and then it is the file that denies them.
    if kind not in by_kernel or not frames or frames[-1][0].endswith("filecalls.py"):
        return None
    what = "opens a connection" if kind == "network" else "changes a file"
    return refusal(f"{what} from native code ({denied[1][:200]})", kind, reversed(frames))


def _stack() -> Iterator[tuple[str, int]]:
    """Innermost first, up to where the dry run began."""
    for frame, line in traceback.walk_stack(sys._getframe()):
        if frame.f_code.co_name == "_run_guarded":
            return
        yield frame.f_code.co_filename, line


def is_users(file: str) -> bool:
    """Whether the code is the job's own, or that of a package which it uses."""
    return not _MACHINERY.search(file) and not file.startswith(_OWN_FOLDER)


def is_engine(file: str) -> bool:
    """Whether the code is PySpark's or ours, which call users' functions."""
    return "pyspark" in PurePath(file).parts or file.startswith(_OWN_FOLDER)


def jobs_line(frames: Iterable[tuple[str, int]] | None = None) -> str:
    """ " at FILE:LINE: CODE", for the first of the frames that is the user's, or of this stack."""
    users = [frame for frame in (_stack() if frames is None else frames) if is_users(frame[0])]
    for file, line in [frame for frame in users if not _INSTALLED.search(frame[0])] or users:
        code = linecache.getline(file, line).strip()[:120]
        return f" at {PurePath(file).name}:{line}" + (f": {code}" if code else "")
    return ""

"""Paths in a dry run's scratch folder, as users know them. Also runs on executors."""

import posix
import re
from contextlib import suppress
from pathlib import PurePosixPath

_SCRATCH = re.compile(r"/rowsift-dry-\w+/")
_OVERLAY = re.compile(r"/[^\s:]*/rowsift-dry-\w+/run-\d+/(upper|view-\w+)")


def without_scratch(text: str) -> str:
    """A message, with the paths in it as the job knows them."""
    return _OVERLAY.sub("", text)


def is_in_scratch(path: str) -> bool:
    return bool(_SCRATCH.search(path))


def real_file(path: str) -> str:
    """Where a file's content is. The overlay holds links to the files that are unchanged."""
    for place in (path, *map(str, PurePosixPath(path).parents)):
        if is_in_scratch(place):
            with suppress(OSError):  # Within a dry run, `os` would hide these links.
                return real_file(posix.readlink(place) + path.removeprefix(place))
    return path

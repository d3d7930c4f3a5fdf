"""Tell whether reading an input would take in a file that is about to be written."""

import os
import re
from contextlib import suppress
from pathlib import Path

from rowsift.core.patterns import without_braces

_TOKEN = re.compile(r"\\(.)|\[[!^]?[^]]+]|.", re.DOTALL)
_LOCAL = re.compile(r"file:(//[^/]*)?", re.IGNORECASE)


def would_read(pattern: str, target: Path, is_folder: bool = False) -> bool:
    """`pattern` is a path or URI with Hadoop's wildcards. A folder may come to hold any file."""
    target = target.resolve()
    for path in without_braces(pattern):
        if local := _LOCAL.match(path):
            path = path[local.end() :]
        elif re.match(r"[\w+.-]+:/", path):
            continue
        matches = {Path("/") if path.startswith("/") else Path.cwd().resolve()}
        for part in filter(None, path.split("/")):
            matches = {found.resolve() for at in matches for found in _matching(at, part, target)}
            if is_folder and target in matches:
                return True
        if any(_holds(match, target) for match in matches):
            return True
    return False


def _matching(folder: Path, part: str, target: Path) -> list[Path]:
    """What one part of a pattern names in a folder, once the target is there."""
    names = {path.name for path in (target, *target.parents) if path.parent == folder}
    with suppress(OSError):
        names.update(os.listdir(folder))  # noqa: PTH208
    with suppress(re.error):
        names = set(filter(re.compile(_TOKEN.sub(_as_regex, part), re.DOTALL).fullmatch, names))
    return [folder / name for name in {part, *names}]


def _as_regex(token: re.Match[str]) -> str:
    if token[0][0] == "[" and token[0] != "[":
        return re.sub(r"^\[!", "[^", token[0])
    return {"*": ".*", "?": "."}.get(token[0]) or re.escape(token[1] or token[0])


def _holds(source: Path, target: Path, above: frozenset[Path] = frozenset()) -> bool:
    """Whether the target is the source or lies in it, also by way of a link."""
    if target.is_relative_to(source):
        return True
    if source.is_file():
        return target.exists() and target.samefile(source)
    if source in above:
        return False
    for parent, folders, files in os.walk(source):
        for path in (Path(parent, name) for name in folders + files):
            if path.is_symlink() and _holds(path.resolve(), target, above | {source}):
                return True
    return False

"""The paths and URIs that a job gives to Spark, as places in the overlay."""

import fnmatch
import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from rowsift.core.patterns import without_braces
from rowsift.dryrun.overlay import REMOTE, Overlay, is_below
from rowsift.dryrun.state import Guard
from rowsift.spark import hadoop
from rowsift.spark.classic import SparkContext

_URI = re.compile(r"([a-zA-Z][\w+.-]*):(?://([^/]*))?(.*)", re.DOTALL)
_GLOB = re.compile(r"(?<!\\)[*?[{]")


def shown(path: str) -> str:
    if not is_below(path, REMOTE):
        return path
    _, _, scheme, rest = path.split("/", 3)
    return f"{scheme}://{rest.removeprefix('-')}"


class Places:
    def __init__(self, context: SparkContext, guard: Guard, overlay: Overlay) -> None:
        self._context, self._guard, self.overlay = context, guard, overlay
        self.partial: set[str] = set()
        """Places whose real files the overlay does not hold, although the job kept them."""
        self._lost: set[str] = set()

    @cached_property
    def _working_folder(self) -> str:
        return hadoop.working_folder(self._context)

    def _absolute(self, given: str) -> str:
        if not _URI.match(given):
            found = _URI.match(self._working_folder)
            assert found
            root = self._working_folder.removesuffix(found[3])
            given = root + os.path.join(found[3], given)
        scheme, host, path = _URI.findall(given)[0]
        return path if scheme.lower() == "file" else f"{REMOTE}/{scheme}/{host or '-'}{path}"

    def resolve(self, given: str) -> str:
        """As Hadoop does: against the JVM's folder, on the default file system."""
        return self.overlay.resolve(self._absolute(given))

    def exists(self, path: str) -> bool:
        """A remote place is not asked, so that writing there needs no credentials."""
        return os.path.lexists(self.overlay.visible(path))

    def taken(self, given: str) -> str:
        """The URI at which Spark may add to the place, or remove from it."""
        path = self.resolve(given)
        if is_below(path, REMOTE) and not self.overlay.is_taken(path):
            self.partial.add(path)
        return f"file:{self.overlay.take(path)}"

    def cleared(self, given: str) -> str:
        """The URI of the place, now that there is nothing."""
        path = self.resolve(given)
        self.note_replaced(path)
        return f"file:{self.overlay.clear(path)}"

    def lose(self, given: str) -> None:
        """The job has written there, and the overlay has not got it."""
        self.overlay.clear(path := self.resolve(given))
        self._lost.add(path)

    def note_replaced(self, path: str) -> None:
        self.partial -= {other for other in self.partial if is_below(other, path)}

    def check_readable(self, path: str) -> None:
        is_mixed = self.overlay.is_touched(path) and not self.overlay.is_taken(path)
        lacking = [path] if is_mixed and is_below(path, REMOTE) else []
        lacking += [p for p in self.partial | self._lost if is_below(p, path) or is_below(path, p)]
        for place in lacking:
            if (
                place in self._lost
                or not is_below(place, REMOTE)
                or hadoop.exists(self._context, shown(place))
            ):
                self._guard.refuse(
                    f"reads {shown(path)} after changing a part of it, and the rest is in a place"
                    " or a format that the overlay cannot borrow from",
                    "pass the data on instead of reading it back",
                )

    def to_read(
        self, given: Sequence[str], base: str | None = None
    ) -> tuple[list[str], str | None]:
        """What to read for these paths and globs, and for the option `basePath`."""
        if not self.overlay.has_changes():
            return list(given), base
        matches = [self._changed_matches(pattern) for pattern in given]
        if all(found is None for found in matches):
            return list(given), base
        if base is not None:  # All must lie below it.
            matches = [self._matches(pattern) for pattern in given]
        paths = [path for found in matches for path in found or ()]
        for path in paths:
            self.check_readable(path)
        view = self.overlay.snapshot(paths)
        uris = []
        for pattern, found in zip(given, matches, strict=True):
            if found is None:
                uris.append(pattern)
            else:
                own = [re.sub(r"[][*?{}\\]", r"\\\g<0>", path) for path in found]
                uris += [f"file:{view}{path}" for path in own or [self._absolute(pattern)]]
        return uris, base and f"file:{view}{self.resolve(base)}"

    def before_glob(self, pattern: str) -> str:
        """The path, or the folder below which a glob begins."""
        absolute = self._absolute(pattern)
        found = _GLOB.search(absolute)
        fixed = os.path.dirname(absolute[: found.end()]) if found else absolute
        return self.overlay.resolve(_unescaped(fixed))

    def _changed_matches(self, pattern: str) -> list[str] | None:
        """None if the job has changed nothing that the pattern matches, or matched before."""
        absolute = self._absolute(pattern)
        found = _GLOB.search(absolute)
        if not self.overlay.is_touched(fixed := self.before_glob(pattern)):
            return None
        matches = self._matches(pattern)
        if found and is_below(fixed, REMOTE):
            self.check_readable(fixed)
        elif found and not any(map(self.overlay.is_touched, matches)):
            real = Places(self._context, self._guard, Overlay("", []))._matches(f"file:{absolute}")
            return None if real == matches else matches
        return matches

    def _matches(self, pattern: str) -> list[str]:
        absolute = self._absolute(pattern)
        if not _GLOB.search(absolute):
            return [self.overlay.resolve(_unescaped(absolute))]
        found = (self._below("/", each.split("/")) for each in without_braces(absolute))
        return sorted({path for paths in found for path in paths})

    def _below(self, folder: str, parts: list[str]) -> Iterator[str]:
        if not parts:
            yield from [folder] if self.exists(folder) else []
            return
        names = [_unescaped(parts[0])]
        if _GLOB.search(parts[0]):
            is_folder = os.path.isdir(self.overlay.visible(folder))
            names = self.overlay.names(folder) if is_folder else []
            names = fnmatch.filter(names, parts[0].replace("[^", "[!"))
            names = [name for name in names if not name.endswith(".crc")]  # Hadoop hides them.
        for name in names:
            yield from self._below(self.overlay.resolve(os.path.join(folder, name)), parts[1:])


def _unescaped(path: str) -> str:
    return re.sub(r"\\(.)", r"\1", path)

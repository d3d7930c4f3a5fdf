"""A private, copy-on-write view of the file system. Also runs on executors.

A path that the job changes is *taken*: from then on, it and all below it live in the folder
`upper`, under the same absolute name. What is missing there has been deleted. A file that is still
unchanged is *borrowed*: a link to the real one, which is replaced by a copy before any write.
The list of taken paths is a file too, so that the driver and the workers share one view.
"""

import errno
import fcntl
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from os.path import basename, dirname, isdir, islink, join, lexists
from typing import Any

REMOTE = "/rowsift-remote"
"""A URI stands here as if it were a local path: /rowsift-remote/s3a/bucket/key."""

_UPPER = re.compile(r"/.*?/rowsift-dry-\w+/run-\d+/upper(?=/|$)")
_MOST_LINKS = 40


def logical(path: str) -> str:
    """The path as the job knows it, if it lies in an overlay."""
    found = _UPPER.match(path)
    return (path[found.end() :] or "/") if found else path


def is_below(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def ancestors(path: str) -> Iterator[str]:
    """The path, and then each folder above it."""
    yield path
    while path != "/":
        path = dirname(path)
        yield path


class Overlay:
    """Except for `resolve`, its methods take resolved paths, and give the place to use."""

    def __init__(self, folder: str, free: Iterable[str]) -> None:
        self.folder, self.upper = folder, join(folder, "upper")
        self.free = tuple(free)
        """Scratch folders, which need no overlay."""
        self.before_use: Callable[[], None] = lambda: None
        self._list = join(folder, "taken")
        self._taken: set[str] = set()
        self._above: set[str] = set()
        self._bytes_read = 0

    @staticmethod
    def create(folder: str, free: Iterable[str], base: "Overlay | None" = None) -> "Overlay":
        """An overlay that is empty, or that begins with the changes of `base`."""
        overlay = Overlay(folder, free)
        os.makedirs(overlay.upper)
        open(overlay._list, "x").close()
        if base is not None and base.has_changes():
            _borrow(base.upper, overlay.upper, keeps_links=True)
            shutil.copyfile(base._list, overlay._list)
        return overlay

    def size(self) -> int:
        """Grows whenever any process takes a path."""
        self.before_use()
        try:
            size = os.stat(self._list).st_size
        except FileNotFoundError:  # A thread of the job has outlived its run.
            return self._bytes_read
        if size > self._bytes_read:
            with open(self._list, "rb") as file:
                *paths, rest = (content := file.read()).split(b"\0")
            for path in map(os.fsdecode, paths):
                self._taken.add(path)
                self._above.update(ancestors(path))
            self._bytes_read = len(content) - len(rest)
        return self._bytes_read

    def has_changes(self) -> bool:
        return self.size() > 0

    def is_free(self, path: str) -> bool:
        return any(is_below(path, folder) for folder in self.free)

    def is_taken(self, path: str) -> bool:
        return not self._taken.isdisjoint(ancestors(path)) and not self.is_free(path)

    def is_touched(self, path: str) -> bool:
        """Whether the path, or anything below it, may differ from the real one."""
        return path in self._above or self.is_taken(path)

    def resolve(self, path: str, follow: bool = True) -> str:
        """Absolute, and through all links as the job sees them. `follow`: also a last one."""
        self.size()
        rest = logical(join(os.getcwd(), path)).split("/")[::-1]
        done, links = "/", 0
        while rest:
            name = rest.pop()
            if name in ("", ".", ".."):
                done = dirname(done) if name == ".." else done
            elif (rest or follow) and (target := self.link_target(join(done, name))):
                if (links := links + 1) > _MOST_LINKS:
                    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), path)
                rest += logical(join(done, target)).split("/")[::-1]
                done = "/"
            else:
                done = join(done, name)
        return done

    def link_target(self, path: str) -> str | None:
        """None unless the job would see a symbolic link here."""
        with suppress(OSError):
            return logical(os.readlink(self.visible(path)))
        return None

    def visible(self, path: str) -> str:
        """Where to read the path."""
        if not self.is_taken(path):
            return path
        own = self.upper + path
        return os.readlink(own) if self._is_borrowed(own) else own

    def names(self, folder: str) -> list[str]:
        names = os.listdir(self.visible(folder))
        if self.is_taken(folder):
            return names
        changed = {basename(path) for path in self._taken if dirname(path) == folder}
        present = [name for name in changed if lexists(self.upper + join(folder, name))]
        return [name for name in names if name not in changed] + sorted(present)

    def take(self, path: str) -> str:
        """Where the path may be changed. Its files are borrowed, so only replace or remove them."""
        if self.is_free(path):
            return path
        with self._locked() as record:
            if not self.is_taken(path):
                root = self._root_for(path)
                os.makedirs(dirname(self.upper + root), exist_ok=True)
                _borrow(root, self.upper + root, self._taken)
                record(root)
        return self.upper + path

    def clear(self, path: str) -> str:
        """Remove the path and all below it, at a cost that does not grow with the real files."""
        own = path if self.is_free(path) else self.upper + path
        with self._locked() as record:
            if not self.is_free(path) and not self.is_taken(path):
                os.makedirs(dirname(self.upper + (root := self._root_for(path))), exist_ok=True)
                record(root)
            if isdir(own) and not islink(own):
                shutil.rmtree(own)
            elif lexists(own):
                os.unlink(own)
        return own

    def writable(self, path: str, keeps_content: bool = True) -> str:
        """Where a file may be written in place."""
        own = self.take(path)
        with self._locked():
            if self._is_borrowed(own):
                real = os.readlink(own)
                os.unlink(own)
                if keeps_content:
                    shutil.copy2(real, own)
                else:
                    open(own, "x").close()
        return own

    def link(self, target: str, path: str) -> None:
        """A link of the job's points into the overlay, so nothing can write through it."""
        os.symlink(self.upper + os.path.normpath(join(dirname(path), target)), self.take(path))

    def snapshot(self, paths: Iterable[str]) -> str:
        """A folder that holds these paths, under their absolute names, as they are now."""
        root = tempfile.mkdtemp(prefix="view-", dir=self.folder)
        for path in sorted(set(paths)):
            if not any(map(islink, ancestors(root + path))) and not lexists(root + path):
                os.makedirs(dirname(root + path), exist_ok=True)
                self._mirror(path, root + path)
        return root

    def _mirror(self, path: str, copy: str) -> None:
        source = self.visible(path)
        if not lexists(source):
            return
        if self.is_touched(path) and (target := self.link_target(path)):
            self._mirror(self.resolve(join(dirname(path), target)), copy)
        elif self.is_touched(path) and isdir(source):
            os.mkdir(copy)
            for name in self.names(path):
                self._mirror(join(path, name), join(copy, name))
        elif is_below(source, self.upper):
            os.link(source, copy)
        else:
            os.symlink(source, copy)

    def _is_borrowed(self, own: str) -> bool:
        return is_below(own, self.upper) and islink(own) and not _is_jobs_link(own, self.upper)

    def _root_for(self, path: str) -> str:
        """Spark makes the missing folders above what it writes, so they are taken with it."""
        while not is_below(path, REMOTE) and not lexists(dirname(path)):
            path = dirname(path)
        return path

    @contextmanager
    def _locked(self) -> Iterator[Callable[[str], Any]]:
        self.size()
        with open(self._list, "ab", buffering=0) as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            self.size()
            yield lambda path: file.write(os.fsencode(path) + b"\0")
        self.size()


def _is_jobs_link(own: str, upper: str) -> bool:
    return is_below(os.readlink(own), upper)


def _borrow(
    real: str,
    own: str,
    taken: set[str] | None = None,
    keeps_links: bool = False,
    above: tuple[int, ...] = (),
) -> None:
    """Folders are made anew, also linked ones: what is added to them must stay in the overlay."""
    try:
        status = os.stat(real)
    except OSError:
        status = None
    if keeps_links and islink(real) and _UPPER.match(target := os.readlink(real)):
        os.symlink(own.removesuffix(logical(own)) + logical(target), own)
    elif status and stat.S_ISDIR(status.st_mode):
        os.makedirs(own, exist_ok=True)
        for name in () if status.st_ino in above else os.listdir(real):
            if join(real, name) not in (taken or ()) and not name.startswith("rowsift-dry-"):
                below = (*above, status.st_ino)
                _borrow(join(real, name), join(own, name), taken, keeps_links, below)
    elif status and stat.S_ISREG(status.st_mode) and basename(real).lstrip(".").startswith("_"):
        shutil.copy2(real, own)  # Spark writes _SUCCESS and its like in place.
    elif status:
        os.symlink(os.path.realpath(real), own)

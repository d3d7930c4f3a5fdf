"""SQLite and pyarrow open files in native code, so their paths are led into the overlay here.

Also runs on executors. Other native writers are stopped by the kernel.
"""

import os
import shutil
import tempfile
from functools import partial
from types import ModuleType
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from rowsift.dryrun.filecalls import to_write
from rowsift.dryrun.patching import Handler, Patches
from rowsift.dryrun.state import Guard, under

_LARGEST_COPY = 256 << 20
_PATH_KEYWORDS = ("base_dir", "dest", "input_file", "output_file", "source", "where")


def install(patches: Patches) -> None:
    def route(handlers: dict[str, Handler], module: ModuleType) -> None:
        patches.functions({f"{module.__name__}:{name}": h for name, h in handlers.items()})

    reader, writer = partial(_arrow, 0, _to_read), partial(_arrow, 1, _to_replace)
    routes: dict[str, dict[str, Handler]] = {
        "_sqlite3": {"connect": _connect},
        "pyarrow.csv": {"read_csv": reader, "open_csv": reader, "write_csv": writer},
        "pyarrow.dataset": {"dataset": reader, "write_dataset": _write_dataset},
        "pyarrow.feather": {"read_feather": reader, "read_table": reader, "write_feather": writer},
        "pyarrow.json": {"read_json": reader},
        "pyarrow.orc": {"read_table": reader, "write_table": writer},
        "pyarrow.parquet.core": {"read_table": reader, "write_table": writer},
    }
    for module, handlers in routes.items():
        patches.when_imported(module, partial(route, handlers))
    patches.when_imported(
        "numpy.lib._datasource",
        lambda module: patches.method(module._FileOpeners, "__getitem__", _numpys_opener),
    )


def _numpys_opener(_: Guard, original: Any, openers: Any, suffix: str | None) -> Any:
    """NumPy keeps the built-in `open` in a table, where it cannot be replaced."""
    return open if suffix is None else original(openers, suffix)


def _connect(guard: Guard, original: Any, database: Any, *args: Any, **kwargs: Any) -> Any:
    """To a copy of the database, or if it is large, to the database for reading alone."""
    import sqlite3

    path, query = os.fsdecode(database), ""
    if is_uri := path.startswith("file:") and kwargs.get("uri", False):
        path, query = unquote(urlsplit(path).path), urlsplit(path).query
    is_read_only = False
    if path not in ("", ":memory:") and "mode=memory" not in query:
        path = guard.overlay.resolve(path)
        present = guard.overlay.visible(path)
        is_real = present == path and os.path.isfile(path) and not guard.overlay.is_free(path)
        if is_read_only := is_real and os.path.getsize(path) > _LARGEST_COPY:
            database, kwargs["uri"] = f"file:{quote(path)}?immutable=1", True
        elif os.path.isdir(guard.overlay.visible(os.path.dirname(path))):
            for journal in ("-journal", "-shm", "-wal"):
                guard.overlay.writable(path + journal)
            copy = guard.overlay.writable(path)
            database = f"file:{quote(copy)}?{query}" if is_uri else copy
    reading = {sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_PRAGMA, sqlite3.SQLITE_READ}
    reading |= {sqlite3.SQLITE_RECURSIVE, sqlite3.SQLITE_SELECT, sqlite3.SQLITE_TRANSACTION}

    def authorize(action: int, first: str | None, *_: Any) -> int:
        # SQLite turns the refusal into an error of its own, but the guard remembers it.
        if action == sqlite3.SQLITE_ATTACH and first not in ("", ":memory:"):
            guard.require("files", f"attaches the SQLite database {first}")
        elif is_read_only and action not in reading:
            advice = f"only one of up to {_LARGEST_COPY >> 20} MB is copied, so take the change out"
            guard.refuse(f"changes the SQLite database {path}", advice)
        return sqlite3.SQLITE_OK

    connection = original(database, *args, **kwargs)
    connection.set_authorizer(authorize)
    return connection


def _to_read(guard: Guard, path: str) -> str:
    resolved = guard.overlay.resolve(path)
    is_touched = guard.overlay.is_touched(resolved)
    return guard.overlay.snapshot([resolved]) + resolved if is_touched else path


def _to_replace(guard: Guard, path: str) -> str:
    return to_write(guard, path, keeps_content=False)


def _arrow(position: int, place: Any, guard: Guard, original: Any, /, *args: Any, **kw: Any) -> Any:
    """`position`: that of the path among the arguments."""

    def placed(given: Any) -> Any:
        if isinstance(given, list):
            return list(map(placed, given))
        if not isinstance(given, str | os.PathLike):
            return given
        path = os.fspath(given).removeprefix("file://")
        if "://" in path or getattr(kw.get("filesystem"), "type_name", "local") != "local":
            guard.require("network", f"has pyarrow open {path}")
            return given
        return place(guard, os.path.expanduser(path))

    args = tuple(placed(value) if n == position else value for n, value in enumerate(args))
    kw = {name: placed(value) if name in _PATH_KEYWORDS else value for name, value in kw.items()}
    with under(guard):
        return original(*args, **kw)


def _write_dataset(guard: Guard, original: Any, /, *args: Any, **kwargs: Any) -> None:
    """Into an empty folder first: pyarrow would write through a borrowed file of the same name."""
    overlay, staged = guard.overlay, tempfile.mkdtemp(dir=guard.temporary)
    targets: list[str] = []

    def stage(_: Guard, path: str) -> str:
        targets.append(overlay.resolve(path))
        return staged

    _arrow(1, stage, guard, original, *args, **kwargs)
    for folder, _, names in os.walk(staged) if targets else ():
        target = targets[0] + folder.removeprefix(staged)
        if names and kwargs.get("existing_data_behavior") == "delete_matching":
            overlay.clear(target)
        for name in names:
            own = overlay.clear(os.path.join(target, name))
            os.makedirs(os.path.dirname(own), exist_ok=True)
            os.replace(os.path.join(folder, name), own)
    shutil.rmtree(staged)

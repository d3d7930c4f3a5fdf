"""The job's own calls on a Hadoop file system, led into the overlay."""

import os
from collections.abc import Callable
from typing import Any

from rowsift.dryrun.filecalls import move
from rowsift.dryrun.places import shown
from rowsift.dryrun.storage import Storage
from rowsift.spark import hadoop
from rowsift.spark.bridge import class_of
from rowsift.spark.classic import JavaObject

_READING = {
    *("exists", "getContentSummary", "getFileBlockLocations", "getFileChecksum", "getFileStatus"),
    *("globStatus", "isDirectory", "isFile", "listFiles", "listLocatedStatus", "listStatus"),
    *("listStatusIterator", "open"),
}
METHODS = {*_READING, "close", "create", "createNewFile", "delete", "mkdirs", "rename"}


def call(storage: Storage, system: Any, name: str, real: Callable[[], Any], *args: Any) -> Any:
    """`real` makes the call as the job made it."""
    if name == "close":  # Spark shares the object.
        return None
    places, context = storage.places, storage.spark.sparkContext
    is_path = [isinstance(arg, JavaObject) and class_of(arg) == hadoop.PATH for arg in args]
    if not is_path or not is_path[0]:
        if name not in _READING or places.overlay.has_changes():
            storage.guard.require("jvm", f"calls {name} on a file system in an unknown form")
        return real()
    uri = system.makeQualified(args[0]).toString()
    path, local = places.resolve(uri), hadoop.file_system(context, "file:/")
    if name in _READING:
        if places.to_read([uri])[0] == [uri]:
            return real()
        # Paths in the overlay stand for the job's own when they come back, and a snapshot's do not.
        fixed = places.before_glob(uri)
        own = places.overlay.take(fixed) + path.removeprefix(fixed)
        return getattr(local, name)(hadoop.path(f"file:{own}"), *args[1:])
    exists = places.exists(path) or (not places.overlay.is_taken(path) and system.exists(args[0]))
    if name == "delete":
        is_folder = os.path.isdir(places.overlay.visible(path))
        if is_folder and args[1:] == (False,) and places.overlay.names(path):
            return local.delete(hadoop.path(places.taken(uri)), False)  # It raises.
        places.cleared(uri)
        return exists
    if name == "rename":
        return exists and _rename(storage, path, system.makeQualified(args[1]).toString())
    if name == "mkdirs":
        return exists or local.mkdirs(hadoop.path(places.cleared(uri)))
    places.cleared(f"file:{os.path.dirname(path)}/.{os.path.basename(path)}.crc")
    own = places.overlay.writable(path) if places.exists(path) else places.cleared(uri)[5:]
    return getattr(local, name)(hadoop.path(f"file:{own}"), *args[1:])


def _rename(storage: Storage, source: str, uri: str) -> bool:
    places = storage.places
    target = places.resolve(uri)
    if os.path.isdir(places.overlay.visible(target)):
        target = os.path.join(target, os.path.basename(source))
    if not places.exists(source):
        storage.guard.refuse(f"renames {shown(source)}, which is remote", "take that out")
    if os.path.isdir(places.overlay.visible(target)):
        return False
    os.makedirs(os.path.dirname(places.overlay.clear(target)), exist_ok=True)
    move(storage.guard, source, target)
    places.cleared(f"file:{os.path.dirname(target)}/.{os.path.basename(target)}.crc")
    return True

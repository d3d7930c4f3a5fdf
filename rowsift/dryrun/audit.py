"""Refuse what Python is about to do outside its process. Also runs on executors."""

import os
import socket
import subprocess
import sys
from typing import Any

from rowsift.dryrun.filecalls import STREAMS, WRITING, path_of
from rowsift.dryrun.patching import Patches
from rowsift.dryrun.state import Guard, callers, is_logging, is_standard, thread, under

# Of the events of `os` and `socket`, these change nothing. Any other, also a new one, is refused.
_HARMLESS = {
    *(f"os.{name}" for name in ("chdir", "fwalk", "listdir", "lockf", "scandir", "walk")),
    *(
        f"os.{name}"
        for name in ("add_dll_directory", "getxattr", "listxattr", "putenv", "unsetenv")
    ),
    *("socket.__new__", "socket.bind", "socket.getaddrinfo", "socket.getnameinfo"),
    *(f"socket.get{name}" for name in ("hostbyaddr", "hostbyname", "hostname")),
    *("socket.getservbyname", "socket.getservbyport"),
}
_PROGRAMS = {
    *(f"os.{name}" for name in ("exec", "fork", "forkpty", "posix_spawn", "spawn", "system")),
    *("os.startfile", "pty.spawn", "subprocess.Popen", "webbrowser.open"),
}
# These ask a program about the machine, on behalf of any library.
_INQUIRING = (
    *("ctypes.util", "platform", "uuid", "joblib.externals.loky.backend.context"),
    "pyspark.testing.utils",
)
_SPARKS_OWN = ("py4j.", "pyspark.", "rowsift.interactive.channel")
_INSTALLED = "rowsift_audit_hooks"


def install(patches: Patches) -> None:
    # Python cannot take an audit hook away. It is added once, and idles in unguarded threads.
    if __name__ not in (installed := vars(sys).setdefault(_INSTALLED, set())):
        installed.add(__name__)
        sys.addaudithook(_hook)
    for name in ("connect", "connect_ex"):
        patches.method(socket.socket, name, _connect)
    starters = ("os:system", "os:posix_spawn", "os:posix_spawnp", "_posixsubprocess:fork_exec")
    patches.functions(dict.fromkeys(starters, _start))


def watch_open_connections(patches: Patches) -> None:
    """A notebook's client may have connected before the dry run. Sending raises no event."""
    for name in ("send", "sendall"):
        patches.method(socket.socket, name, _send)
    patches.when_imported("ssl", lambda ssl: patches.method(ssl.SSLSocket, "send", _send))


def _hook(event: str, arguments: tuple[Any, ...]) -> None:
    if event[0] in "opsw" and (guard := thread.guard) and not thread.is_trusted:
        is_watched = event.startswith(("os.", "socket.")) and event not in _HARMLESS
        if is_watched or event in _PROGRAMS or event in ("open", "sqlite3.connect"):
            with under(guard, is_trusted=True):
                _judge(guard, event, arguments)


def _judge(guard: Guard, event: str, arguments: tuple[Any, ...]) -> None:
    if event in _PROGRAMS:
        if not _is_librarys_inquiry():
            guard.require("subprocess", f"starts a program{_command(event, arguments)}")
    elif event in ("os.kill", "os.killpg"):
        if arguments[1] and arguments[0] != os.getpid():
            guard.require("subprocess", "sends a signal to another process")
    elif event.startswith("socket."):
        if not _is_sparks_own() and not is_logging():
            guard.require("network", f"opens a connection ({arguments[-1]})")
    elif event == "open":
        if not isinstance(arguments[0], int):
            check = _check_files if arguments[2] & WRITING else _check_not_stale
            check(guard, event, arguments[:1])
    elif event == "sqlite3.connect":
        _check_files(guard, event, () if arguments[0] in ("", ":memory:") else arguments)
    else:
        has_two = event in ("os.link", "os.rename", "os.symlink")
        _check_files(guard, event, arguments[: 2 if has_two else 1])


def _check_files(guard: Guard, event: str, paths: tuple[Any, ...]) -> None:
    for path in paths:
        name = path_of(path) if isinstance(path, int) else os.fsdecode(path)
        if name not in STREAMS and not guard.overlay.is_free(os.path.realpath(name)):
            guard.require("files", f"changes {name} in a way that no overlay can keep ({event})")


def _check_not_stale(guard: Guard, _: str, paths: tuple[Any, ...]) -> None:
    """A reader that gets past the overlay would find the file as it was before the job."""
    if guard.overlay.has_changes() and guard.overlay.is_taken(
        os.path.realpath(os.fsdecode(paths[0]))
    ):
        what = f"reads {os.fsdecode(paths[0])}, which it has changed, past the overlay"
        guard.refuse(what, "read it with `open`, or pass the data on")


def _command(event: str, arguments: tuple[Any, ...]) -> str:
    words = arguments[1 if event == "subprocess.Popen" else 0] if arguments else None
    if isinstance(words, list | tuple):
        words = subprocess.list2cmdline(map(os.fsdecode, words))
    return f" ({os.fsdecode(words)[:100]})" if isinstance(words, str | bytes) else ""


def _is_librarys_inquiry() -> bool:
    """As they are imported, libraries look for fonts, compilers and such. The kernel binds them."""
    package = None
    for module in callers():
        if module.startswith(_INQUIRING):
            return True
        if module.startswith(("importlib", "_frozen_importlib")):
            return package is not None
        if not is_standard(module):
            file = getattr(sys.modules.get(module), "__file__", None) or ""
            if "-packages" not in file:
                return False
            package = module
    return False


def _is_sparks_own() -> bool:
    go_betweens = ("socket", "ssl")
    return next(m for m in callers() if m not in go_betweens).startswith(_SPARKS_OWN)


def _connect(guard: Guard, original: Any, line: socket.socket, address: Any) -> Any:
    if "network" not in guard.allowed and (_is_sparks_own() or is_logging()):
        return guard.outside(lambda: original(line, address))
    return original(line, address)


def _send(guard: Guard, original: Any, line: socket.socket, *args: Any) -> Any:
    if not _is_sparks_own() and (peer := line.getpeername()) and not is_logging():
        guard.require("network", f"sends data over a connection ({peer})")
    return original(line, *args)


def _start(guard: Guard, original: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A program that the user allows is not bound by the kernel."""
    if "subprocess" in guard.allowed:
        return guard.outside(lambda: original(*args, **kwargs))
    if original.__name__ == "fork_exec" and not _is_librarys_inquiry():  # It raises no event.
        guard.refuse("starts a program", "subprocess")
    with under(guard):
        return original(*args, **kwargs)

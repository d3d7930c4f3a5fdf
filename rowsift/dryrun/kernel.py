"""Linux's Landlock, which binds native code and child processes too. Also runs on executors.

It restricts the calling thread and those that it starts, for as long as they live.
"""

import ctypes
import os
import signal
import struct
import sys
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cache
from typing import Any

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_NO_NEW_PRIVILEGES, _PATH_BENEATH, _GET_VERSION, _PARENT_DEATH_SIGNAL = 38, 1, 1, 1

_WRITE_FILE, _TRUNCATE, _CONNECT_UNIX, _CONNECT_TCP = 1 << 1, 1 << 14, 1 << 16, 1 << 1
_MAKE_REMOVE_AND_MOVE = sum(1 << bit for bit in range(4, 14))
# The first version of Landlock that has each right. Before moves, it denied them everywhere.
_WITH_MOVES, _WITH_TRUNCATE, _WITH_TCP, _WITH_UNIX = 2, 3, 4, 9
# The system's services for looking up users and hosts.
_NAME_SERVICES = ("/run/nscd", "/run/systemd", "/var/lib/sss")


@cache
def _libc() -> Any:
    return ctypes.CDLL(None, use_errno=True)


def _call(number: int, *arguments: int | bytes | None) -> int:
    words = (ctypes.c_long(a) if isinstance(a, int) else a for a in (number, *arguments))
    result: int = _libc().syscall(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"Landlock: {os.strerror(ctypes.get_errno())}")
    return result


@cache
def _version() -> int:
    with suppress(OSError):
        return _call(_CREATE_RULESET, None, 0, _GET_VERSION) if sys.platform == "linux" else 0
    return 0


def denied_kinds(allowed: Collection[str]) -> frozenset[str]:
    """The kinds of effect that `restrict` will deny on this machine."""
    since = {"files": _WITH_MOVES, "network": _WITH_TCP}
    return frozenset(k for k, version in since.items() if _version() >= version) - set(allowed)


def restrict(writable: Iterable[str], allowed: Collection[str]) -> None:
    kinds, version = denied_kinds(allowed), _version()
    if not kinds:
        return
    in_place = _WRITE_FILE | _TRUNCATE * (version >= _WITH_TRUNCATE)
    changes = (in_place | _MAKE_REMOVE_AND_MOVE) * ("files" in kinds)
    sockets = _CONNECT_UNIX * ("network" in kinds and version >= _WITH_UNIX)
    rules = [
        *((folder, changes | sockets) for folder in (*writable, "/dev/shm")),
        *((folder, changes & in_place) for folder in ("/dev", "/proc")),
        *((folder, sockets) for folder in _NAME_SERVICES),
    ]
    if "files" not in kinds:  # Any ruleset forbids moving a file to another folder, unless told.
        changes = 1 << 13
        rules.append(("/", changes))
    handled = struct.pack("QQ", changes | sockets, _CONNECT_TCP * ("network" in kinds))
    ruleset = _call(_CREATE_RULESET, handled, len(handled), 0)
    try:
        for folder, rights in rules:
            if rights and os.path.isdir(folder):
                parent = os.open(folder, os.O_PATH)
                _call(_ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, parent), 0)
                os.close(parent)
        _libc().prctl(*map(ctypes.c_ulong, (_NO_NEW_PRIVILEGES, 1, 0, 0, 0)))
        _call(_RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)


def end_with_parent() -> None:
    """Have this process killed once the thread that forked it is gone."""
    if sys.platform == "linux":
        _libc().prctl(*map(ctypes.c_ulong, (_PARENT_DEATH_SIGNAL, signal.SIGKILL, 0, 0, 0)))

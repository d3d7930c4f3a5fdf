"""Files by which a process that runs users' functions shows that it is stuck, or how it died.

Also runs on executors. Both files hold stacks as `faulthandler` writes them, since that works
without the GIL and after a fatal signal.
"""

import faulthandler
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from types import FrameType
from typing import Any, NamedTuple

from rowsift.dryrun.patching import Patches
from rowsift.dryrun.refusal import is_engine, is_users
from rowsift.dryrun.state import Guard, under

FOLDER = "vitals"
"""Within the scratch folder. Workers keep these files only if it exists."""
PULSE, LAST_WORDS = ".pulse", ".died"
TICK_SECONDS = 0.25

_GIL_HELD_SECONDS = 1.0


class Pulse(NamedTuple):
    beat: str
    """It changes for as long as the process gets on."""
    stacks: str
    """Where the process is, if it has been there for a while."""


def pulse_of(path: str) -> Pulse:
    beat, _, stacks = _read(path + PULSE).partition("\n")
    return Pulse(beat, stacks)


def last_words_of(path: str) -> str:
    return _read(path + LAST_WORDS)


def _read(path: str) -> str:
    with under(None), suppress(OSError), open(path, errors="replace") as file:
        return file.read()
    return ""


class Vitals:
    """Watches the thread that makes it, for the rest of the process's life."""

    def __init__(self, patches: Patches) -> None:
        self._watched, self._process = threading.get_ident(), os.getpid()
        self._lock, self._is_on = threading.Lock(), threading.Event()
        self._path = ""
        self._pulse = self._last_words = self._beats = 0
        self._position: list[Any] = []
        self._is_shown = False
        patches.functions({"os:_exit": self._exit, "os:kill": self._kill})
        with under(None):
            threading.Thread(target=self._keep_ticking, daemon=True).start()

    def begin(self, path: str) -> None:
        if path == self._path:
            return
        self.end()
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND
        with self._lock, under(None), suppress(OSError):
            self._pulse = os.open(path + PULSE, flags, 0o600)
            self._last_words = os.open(path + LAST_WORDS, flags, 0o600)
            self._path, self._position = path, []
            faulthandler.enable(self._last_words, all_threads=False)
            self._tick()
            self._is_on.set()

    def end(self) -> None:
        with self._lock, under(None):
            if self._path:
                self._is_on.clear()
                faulthandler.cancel_dump_traceback_later()
                faulthandler.disable()
                for file, suffix in ((self._pulse, PULSE), (self._last_words, LAST_WORDS)):
                    os.close(file)
                    with suppress(OSError):
                        os.remove(self._path + suffix)
                self._path, self._position = "", []

    def _keep_ticking(self) -> None:
        while self._is_on.wait():
            time.sleep(TICK_SECONDS)
            with self._lock, under(None), suppress(OSError):
                if self._path:
                    self._tick()

    def _tick(self) -> None:
        frames = list(_outwards(sys._current_frames().get(self._watched)))
        # The objects themselves are kept, since the address of a freed one is soon used again.
        before, now = self._position, _position(frames)
        self._position = now
        if not now or list(map(id, now)) != list(map(id, before)):
            self._beats, self._is_shown = self._beats + 1, False
            os.ftruncate(self._pulse, 0)
            os.write(self._pulse, b"%d\n" % self._beats)
        elif not self._is_shown:
            self._is_shown = True
            os.write(self._pulse, _stack(frames))
        # This goes off only if there is no next tick, as under a regular expression.
        faulthandler.dump_traceback_later(_GIL_HELD_SECONDS, file=self._pulse)

    def _exit(self, _: Guard, original: Any, status: int) -> None:
        self._say(f"os._exit({status})")
        original(status)

    def _kill(self, guard: Guard, original: Any, process: int, number: int) -> None:
        is_fatal = number and signal.getsignal(number) in (signal.SIG_DFL, None)
        if process == self._process and is_fatal:
            self._say(signal.strsignal(number) or f"signal {number}")
        with under(guard):  # The audit hook is still to judge it.
            original(process, number)

    def _say(self, cause: str) -> None:
        if self._path and os.getpid() == self._process:
            frames = list(_outwards(sys._getframe()))
            os.write(self._last_words, f"Fatal Python error: {cause}\n".encode() + _stack(frames))


def _outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def _stack(frames: list[FrameType]) -> bytes:
    lines = (
        f'  File "{frame.f_code.co_filename}", line {frame.f_lineno} in {frame.f_code.co_name}\n'
        for frame in frames
    )
    return f"Thread:\n{''.join(lines)}".encode(errors="replace")


def _position(frames: list[FrameType]) -> list[Any]:
    """Objects that stay the same only while one call is at one record. Empty between calls."""
    call: list[FrameType] = []
    is_in_engine = False
    for frame in frames:
        file = frame.f_code.co_filename
        if file.startswith("<frozen importlib"):
            return []
        if is_users(file):
            call.append(frame)
        elif is_engine(file):
            if call:
                break
            is_in_engine = True
    if not call:
        return []
    outermost, code = call[-1], call[-1].f_code
    if not any(isinstance(outermost.f_locals.get(name), Iterator) for name in _arguments(code)):
        return [outermost]
    # One call takes a whole partition. Its variables move on with the records.
    loops = [frame for frame in call if frame is outermost or ".0" in frame.f_code.co_varnames]
    return [] if is_in_engine else [outermost, *(v for f in loops for v in f.f_locals.values())]


def _arguments(code: Any) -> tuple[str, ...]:
    names: tuple[str, ...] = code.co_varnames[: code.co_argcount]
    return names

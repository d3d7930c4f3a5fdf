"""Run an RDD plan's functions on the driver's machine, where they cannot kill or hang the driver.

They run in a forked child, which has the driver's modules and its whole guard.
"""

import faulthandler
import gc
import io
import os
import pickle
import signal
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from types import FunctionType
from typing import Any, NamedTuple, NoReturn, TypeVar

from pyspark import cloudpickle

from rowsift.core.patience import Patience
from rowsift.dryrun import kernel, vitals
from rowsift.dryrun.patching import Patches
from rowsift.dryrun.refusal import Refused
from rowsift.dryrun.state import Guard, thread, under
from rowsift.rdd.oracle import RddOracle
from rowsift.rdd.plan import Plan, Replicas

T = TypeVar("T")

_inherited: list[Callable[[], Any]] = []
"""In the child: each gives an object that need not be sent, since the fork has brought it."""


class NoResult(Exception):
    """The call raised, died or hung, or what it takes or gives cannot be pickled."""


class _Child(NamedTuple):
    process: int
    requests: Connection
    answers: Connection
    vitals: str
    overlay: object


class Sandbox:
    """The child is started by the first call, and serves until it is lost or closed."""

    def __init__(self, plan: Plan, oracle: RddOracle, patience: Patience) -> None:
        self.plan, self.oracle, self._patience = plan, oracle, patience
        self._child: _Child | None = None

    def call(self, function: Callable[..., T], *args: Any) -> T:
        """Wherever `plan` is among the arguments, the function gets a fresh replica of it."""
        guard = thread.guard
        assert guard is not None
        if self._child and self._child.overlay is not guard.overlay:
            self.close()
        try:
            request = _dumps((function, args), (self.plan, self.oracle))
            child = self._child = self._child or self._forked(guard)
            child.requests.send_bytes(request)
            answer = pickle.loads(self._awaited(child))
        except BaseException as error:
            self.close()
            if isinstance(error, Exception):
                raise NoResult from error
            raise
        if "refusal" in answer:
            guard.raise_refusal(Refused(answer["refusal"]))
        if "error" in answer:
            raise NoResult(answer["error"])
        result: T = answer["result"]
        return result

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            with under(None), suppress(ProcessLookupError, ChildProcessError):
                os.kill(child.process, signal.SIGKILL)
                os.waitpid(child.process, 0)
            child.requests.close()
            child.answers.close()

    def _awaited(self, child: _Child) -> bytes:
        beat, since = None, time.monotonic()
        while not child.answers.poll(vitals.TICK_SECONDS):
            before, beat = beat, vitals.pulse_of(child.vitals).beat
            if beat != before:
                since = time.monotonic()
            elif time.monotonic() - since > self._patience.limit:
                raise TimeoutError
        return child.answers.recv_bytes()

    def _forked(self, guard: Guard) -> _Child:
        (inbox, requests), (answers, outbox) = Pipe(duplex=False), Pipe(duplex=False)
        path, parent = f"{guard.temporary}/rowsift-sandbox", os.getpid()
        try:
            # Python warns of other threads' locks. A child that waits for one counts as hung.
            with under(None), warnings.catch_warnings(action="ignore"):
                process = os.fork()
            if process == 0:
                requests.close()
                self._serve(guard, inbox, outbox, path)
        finally:
            if os.getpid() != parent:
                os._exit(0)  # Whatever happens, the child never returns to the caller's code.
        inbox.close()
        outbox.close()
        return _Child(process, requests, answers, path, guard.overlay)

    def _serve(self, guard: Guard, inbox: Connection, outbox: Connection, path: str) -> NoReturn:
        gc.freeze()  # The driver's garbage, with its finalizers, is the driver's to collect.
        kernel.end_with_parent()
        with under(None):
            signal.signal(signal.SIGINT, signal.SIG_IGN)
        faulthandler.disable()
        vitals.Vitals(Patches()).begin(path)
        _inherited[:] = [Replicas(self.plan), lambda: self.oracle]
        while True:
            request = inbox.recv_bytes()
            try:
                function, args = pickle.loads(request)
                answer = _quickly_dumps({"result": function(*args)})
                guard.check()
            except Refused as refused:
                answer = _dumps({"refusal": refused.message})
            except BaseException as error:
                answer = _dumps({"error": type(error).__name__})
            outbox.send_bytes(answer)


def _inherited_object(number: int) -> Any:
    return _inherited[number]()


def _quickly_dumps(value: Any) -> bytes:
    """Python's own pickler is several times faster, and fails only on the job's own classes."""
    with suppress(pickle.PicklingError, AttributeError):
        return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return _dumps(value)


def _dumps(value: Any, inherited: tuple[Any, ...] = ()) -> bytes:
    file = io.BytesIO()
    pickler = _CallPickler(file)  # type: ignore[no-untyped-call]
    pickler.inherited = {id(each): number for number, each in enumerate(inherited)}
    pickler.dump(value)  # type: ignore[no-untyped-call]
    return file.getvalue()


class _CallPickler(cloudpickle.Pickler):
    inherited: dict[int, int]

    def reducer_override(self, obj: Any) -> Any:
        if id(obj) in self.inherited:
            return _inherited_object, (self.inherited[id(obj)],)
        is_named = isinstance(obj, type | FunctionType) and "<" not in obj.__qualname__
        if is_named and str(obj.__module__).startswith("rowsift."):
            return NotImplemented  # By name: our code travels by value only to executors.
        return super().reducer_override(obj)  # type: ignore[no-untyped-call]

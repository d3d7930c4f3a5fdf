"""A way out of a thread that the kernel restricts, for what the guard lets through.

Also runs on executors.
"""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import Empty, SimpleQueue
from typing import Any

from rowsift.dryrun.state import under


class Outside:
    """Calls functions in the unrestricted thread that runs `serve`."""

    def __init__(self) -> None:
        self._requests: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self._process, self._lock, self._is_open = os.getpid(), threading.Lock(), True
        self._server: int | None = None

    def __call__(self, function: Callable[[], Any]) -> Any:
        if os.getpid() != self._process:  # A forked child, in which the lock may be held for ever.
            return function()
        if threading.get_ident() == self._server:  # It would wait for itself.
            return function()
        answer: Future[Any] = Future()
        with self._lock:
            if is_served := self._is_open:
                self._requests.put((function, answer))
        return answer.result() if is_served else function()

    def serve(self) -> None:
        """Until `close`."""
        while self.serve_next(None):
            pass

    def serve_next(self, timeout: float | None) -> bool:
        """Make one call, if it is asked for in time. False if there was none."""
        try:
            request = self._requests.get(timeout=timeout)
        except Empty:
            return False
        if request:
            function, answer = request
            self._server = threading.get_ident()
            try:
                with under(None):
                    answer.set_result(function())
            except BaseException as error:
                answer.set_exception(error)
        return request is not None

    def close(self) -> None:
        with self._lock:
            self._is_open = False
            while not self._requests.empty():  # Nobody may wait for ever.
                if request := self._requests.get():
                    request[1].set_exception(ConnectionAbortedError("the dry run is over"))
            self._requests.put(None)

"""A way out of a thread that the kernel restricts, for what the guard lets through.

Also runs on executors.
"""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any

from rowsift.dryrun.state import under


class Outside:
    """Calls functions in the unrestricted thread that runs `serve`."""

    def __init__(self) -> None:
        self._requests: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self._process, self._lock, self._is_open = os.getpid(), threading.Lock(), True

    def __call__(self, function: Callable[[], Any]) -> Any:
        answer: Future[Any] = Future()
        with self._lock:
            if is_served := self._is_open and os.getpid() == self._process:
                self._requests.put((function, answer))
        return answer.result() if is_served else function()

    def serve(self, timeout: float | None = None) -> None:
        """Until `close`. Raises `queue.Empty` after `timeout` seconds without a request."""
        with under(None):
            while request := self._requests.get(timeout=timeout):
                function, answer = request
                try:
                    answer.set_result(function())
                except BaseException as error:
                    answer.set_exception(error)

    def close(self) -> None:
        with self._lock:
            self._is_open = False
            self._requests.put(None)

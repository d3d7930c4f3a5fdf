"""The peak memory of this Python process over one stretch of work."""

import ctypes
import gc
from threading import Event, Thread
from typing import Self

import psutil

SAMPLE_INTERVAL_S = 0.02


class PeakMemory:
    """The peak resident size in its block. It samples: the system's peak is that of all time."""

    def __enter__(self) -> Self:
        _return_free_memory()
        self._process = psutil.Process()
        self.megabytes = 0.0
        self._sample()
        self._done = Event()
        self._sampler = Thread(target=self._sample_until_done, daemon=True)
        self._sampler.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._sampler.join()
        self._sample()

    def _sample_until_done(self) -> None:
        while not self._done.wait(SAMPLE_INTERVAL_S):
            self._sample()

    def _sample(self) -> None:
        self.megabytes = max(self.megabytes, self._process.memory_info().rss / 1e6)


def _return_free_memory() -> None:
    """glibc keeps what earlier work freed, which would count towards the next peak."""
    gc.collect()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)

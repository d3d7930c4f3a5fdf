"""Copies of a plan for running on the driver.

Spark unpickles the user's functions anew for each task, so what they store in their closures and
globals never outlives it. Running the originals here would let it.
"""

import io
import pickle
from functools import cached_property
from typing import Any, Generic, TypeVar

from pyspark import cloudpickle

from rowsift.rdd.plan.model import Plan
from rowsift.spark.classic import Broadcast

T = TypeVar("T")


class Copies(Generic[T]):
    """Each call gives a fresh copy, with its functions' closures and globals."""

    def __init__(self, original: T) -> None:
        self._original = original
        self._shared: dict[int, Any] = {}

    def __call__(self) -> T:
        unpickler = _Unpickler(io.BytesIO(self._pickled))
        unpickler.shared = self._shared
        copy: T = unpickler.load()
        return copy

    @cached_property
    def _pickled(self) -> bytes:
        file = io.BytesIO()
        pickler: Any = _Pickler(file)  # type: ignore[no-untyped-call]
        pickler.shared = self._shared
        pickler.dump(self._original)
        return file.getvalue()


class Replicas(Copies[Plan]):
    """Of a whole plan."""


class _Pickler(cloudpickle.Pickler):
    shared: dict[int, Any]

    def persistent_id(self, obj: Any) -> int | None:
        # A class must stay the one that its instances have, and a broadcast loads only on workers.
        if isinstance(obj, type | Broadcast):
            self.shared[id(obj)] = obj
            return id(obj)
        return None


class _Unpickler(pickle.Unpickler):
    shared: dict[int, Any]

    def persistent_load(self, pid: int) -> Any:
        return self.shared[pid]

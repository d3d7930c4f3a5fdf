"""What moving and grouping one record costs, timed on some records of the sample."""

import os
import pickle
import time
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from pyspark import cloudpickle

from rowsift.optimize.routing import Router
from rowsift.rdd.plan import Combiner
from rowsift.rdd.stages.copies import private_copy
from rowsift.rdd.stages.folding import fold_pairs
from rowsift.spark.shuffle import Aggregator, ExternalMerger, portable_hash

T = TypeVar("T")

_TIMED = 1000


def timed(action: Callable[[], T]) -> tuple[T, float]:
    """Time an action by this thread's CPU clock, which other work does not advance."""
    start = time.thread_time()
    result = action()
    return result, time.thread_time() - start


class WireCost(NamedTuple):
    """The seconds and bytes that it takes to serialise and compress one record."""

    dump: float
    load: float
    size: float
    zip_s: float
    zipped_size: float
    share: float
    """To let one more reader have it, without storing it."""

    @staticmethod
    def of(records: list[Any]) -> "WireCost":
        some = records[:_TIMED]
        if not some:
            return WireCost(0, 0, 0, 0, 0, 0)
        data, dump = timed(lambda: cloudpickle.dumps(some))
        _, load = timed(lambda: pickle.loads(data))
        zipped, zip_s = timed(lambda: zlib.compress(data, 1))
        zip_s += timed(lambda: zlib.decompress(zipped))[1]
        _, share = timed(lambda: private_copy(some))
        return WireCost(
            *(x / len(some) for x in (dump, load, len(data), zip_s, len(zipped), share))
        )


class PairCost(NamedTuple):
    """The seconds that it takes to fold one pair, and to route it to its partition."""

    fold: float
    route: float

    @staticmethod
    def packed(pairs: list[Any], combiner: Combiner | None) -> "PairCost":
        """Time the code of a packed job."""
        some = private_copy(pairs[:_TIMED])
        buckets: list[list[Any]] = [[], []]

        def route() -> None:
            partitions = Router("", (), (), 2, None).route([key for key, _ in some])
            for partition, pair in zip(partitions, some, strict=True):
                buckets[partition] += pair

        return PairCost._timing(lambda: fold_pairs({}, some, combiner), route, len(some))

    @staticmethod
    def plain(pairs: list[Any], combiner: Combiner | None) -> "PairCost":
        """Time PySpark's own code, for a job that is run as it was written."""
        some = private_copy(pairs[:_TIMED])
        buckets: list[list[Any]] = [[], []]
        own = combiner or Combiner(lambda x: [x], lambda xs, x: xs.__iadd__([x]), list.__iadd__)
        merger: Any = ExternalMerger(Aggregator(own.create, own.add, own.merge), float("inf"))

        def route() -> None:
            for key, value in some:
                buckets[portable_hash(key) % 2].append((key, value))

        # PySpark's hash insists on a seed, which only its workers have and no timing needs.
        seed = os.environ.get("PYTHONHASHSEED")
        os.environ.setdefault("PYTHONHASHSEED", "0")
        try:
            return PairCost._timing(lambda: merger.mergeValues(some), route, len(some))
        finally:
            if seed is None:
                del os.environ["PYTHONHASHSEED"]

    @staticmethod
    def _timing(fold: Callable[[], None], route: Callable[[], None], count: int) -> "PairCost":
        return PairCost(*(timed(action)[1] / count if count else 0 for action in (fold, route)))

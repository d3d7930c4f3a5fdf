"""When a task has to give up what it holds in memory."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, TypeVar

from rowsift.spark.shuffle import get_used_memory

T = TypeVar("T")

_MAP_SIDE_SHARE = 0.7  # A flush needs room for its pickles.
_PAIRS_PER_CHECK = 4096
_CHECKS_PER_FLUSH = 256


class MemoryLimit:
    """The resident size at which a Python worker spills."""

    def __init__(self, megabytes: float) -> None:
        self.megabytes = megabytes

    def is_exceeded(self) -> bool:
        return bool(get_used_memory() > self.megabytes)

    def note_spill(self) -> None:
        """Raise the limit to just above the present size, since Python seldom returns memory."""
        self.megabytes = max(self.megabytes, get_used_memory() * 1.05)


def fold_and_flush(
    pairs: Iterator[Any],
    fold: Callable[[Iterable[Any]], None],
    flush: Callable[[], Iterable[T]],
    memory_mb: float,
) -> Iterator[T]:
    """Run the map side of a shuffle, which bounds its memory by flushing to Spark early.

    `fold` gets the pairs lazily, so a cursor stays at the pair that is being folded.
    """
    limit, checks = MemoryLimit(memory_mb * _MAP_SIDE_SHARE), 0
    for first in pairs:
        fold(chain((first,), islice(pairs, _PAIRS_PER_CHECK)))
        checks += 1
        if checks == _CHECKS_PER_FLUSH or limit.is_exceeded():
            yield from flush()
            limit.note_spill()
            checks = 0
    yield from flush()

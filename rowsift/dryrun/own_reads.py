"""Let a job read a probe's rows where it reads a table itself, so that its actions see them too."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial, wraps
from typing import Any

from pyspark.sql import DataFrame, DataFrameReader, SparkSession

from rowsift.dryrun.patching import replaced
from rowsift.dryrun.state import thread, under

READS: dict[type, tuple[str, ...]] = {
    DataFrameReader: ("csv", "jdbc", "json", "load", "orc", "parquet", "table", "text", "xml"),
    SparkSession: ("sql", "table"),
}

Handler = Callable[[Any, DataFrame], DataFrame]
"""Gets the object on which the job called a method, and the result. Gives what the job gets."""


@contextmanager
def intercepted(on_read: Handler) -> Iterator[None]:
    """Around one call of the job. A statement that writes has read before its call returns."""
    with ExitStack() as patches:
        if guard := thread.guard:
            handlers = *guard.on_read, partial(on_read, None)
            patches.enter_context(replaced(guard, "on_read", handlers))
        with followed((owner, name, on_read) for owner, names in READS.items() for name in names):
            yield


@contextmanager
def followed(methods: Iterable[tuple[type, str, Handler]]) -> Iterator[None]:
    with ExitStack() as patches:
        for owner, name, handler in methods:
            if original := getattr(owner, name, None):  # Some are new in a later PySpark.
                patches.enter_context(replaced(owner, name, _followed_by(handler, original)))
        yield


def _followed_by(handler: Handler, original: Callable[..., DataFrame]) -> Callable[..., DataFrame]:
    guard = thread.guard

    @wraps(original)
    def method(owner: Any, /, *args: Any, **kwargs: Any) -> DataFrame:
        result = original(owner, *args, **kwargs)
        if thread.guard is not guard or thread.is_trusted:
            return result
        with under(guard, is_trusted=True):
            return handler(owner, result)

    return method

"""Keep a job from writing. It runs many times, and a probe must never replace real output."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from pyspark import RDD
from pyspark.sql import Catalog, DataFrameWriter, DataFrameWriterV2, MergeIntoWriter, SparkSession
from pyspark.sql.classic.dataframe import DataFrame
from pyspark.sql.streaming.readwriter import DataStreamWriter

from rowsift.errors import UsageError
from rowsift.frames import catalyst

_WRITERS: dict[type, list[str]] = {
    DataFrameWriter: [
        *("save", "saveAsTable", "insertInto", "jdbc"),
        *("csv", "json", "orc", "parquet", "text", "xml"),
    ],
    DataFrameWriterV2: [
        "append",
        "create",
        "createOrReplace",
        "overwrite",
        "overwritePartitions",
        "replace",
    ],
    RDD: [name for name in vars(RDD) if name.startswith("saveAs")],
}
_REFUSED: dict[type, list[str]] = {
    Catalog: [
        n
        for n in vars(Catalog)
        if n.startswith(("create", "truncate")) or n in ("dropTable", "dropDatabase", "dropView")
    ],
    DataStreamWriter: ["start", "toTable"],
    MergeIntoWriter: ["merge"],
}


def guarded(job: Callable[..., Any]) -> Callable[..., Any]:
    """The job without its writes. If it returns nothing, its result is what it wrote last."""

    def run(**inputs: Any) -> Any:
        with intercepting() as written:
            result = job(**inputs)
        if result is None and not written:
            raise UsageError("the job neither returns nor writes an RDD or a DataFrame")
        return written[-1] if result is None else result

    return run


@contextmanager
def intercepting() -> Iterator[list[Any]]:
    written: list[Any] = []
    refusals: list[UsageError] = []
    run_sql = SparkSession.sql

    def keep(writer: Any, *args: Any, **kwargs: Any) -> None:
        written.append(writer if isinstance(writer, RDD) else writer._df)

    def refuse(what: str) -> None:
        refusals.append(
            UsageError(f"the job changes stored data ({what}): return the result instead")
        )
        raise refusals[-1]

    def sql(spark: SparkSession, sqlQuery: str, *args: Any, **kwargs: Any) -> Any:
        # Spark fills in {names} itself, and the parser needs something in their place.
        names = {name: name for name in kwargs if name != "args"}
        if catalyst.changes_data(spark, sqlQuery.format(**names) if names else sqlQuery):
            refuse(" ".join(sqlQuery.split()[:3]))
        return run_sql(spark, sqlQuery, *args, **kwargs)

    with ExitStack() as patches:
        for owner, names in _WRITERS.items():
            for name in names:
                patches.enter_context(_replaced(owner, name, keep))
        for owner, names in _REFUSED.items():
            for name in names:
                patches.enter_context(_replaced(owner, name, lambda *_, n=name, **__: refuse(n)))
        # Caching changes no result, and would leave an entry in the session for every probe.
        for name in ("cache", "persist", "unpersist"):
            patches.enter_context(_replaced(DataFrame, name, lambda frame, *_, **__: frame))
        patches.enter_context(_replaced(SparkSession, "sql", sql))
        yield written
    if refusals:  # The job caught it.
        raise refusals[0]


@contextmanager
def _replaced(owner: type, name: str, function: Callable[..., Any]) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, function)
    try:
        yield
    finally:
        setattr(owner, name, original)

"""Keep a job from writing. It runs many times, and a probe must never replace real output."""

import builtins
import os
import shutil
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from pyspark import RDD, SparkContext
from pyspark.sql import (
    Catalog,
    DataFrameReader,
    DataFrameWriter,
    DataFrameWriterV2,
    MergeIntoWriter,
    SparkSession,
)
from pyspark.sql.classic.dataframe import DataFrame
from pyspark.sql.streaming.readwriter import DataStreamWriter

from rowsift.core.errors import UsageError
from rowsift.spark import catalyst

_Names = dict[Any, list[str]]

_FORMATS = ["csv", "json", "orc", "parquet", "text", "xml"]
_WRITERS: _Names = {
    DataFrameWriter: ["save", "saveAsTable", "insertInto", "jdbc", *_FORMATS],
    DataFrameWriterV2: [
        *("append", "create", "createOrReplace"),
        *("overwrite", "overwritePartitions", "replace"),
    ],
    RDD: [name for name in vars(RDD) if name.startswith("saveAs")],
}
READERS: _Names = {
    DataFrameReader: ["load", "table", *_FORMATS],
    SparkSession: ["table"],
    SparkContext: ["pickleFile", "sequenceFile", "textFile", "wholeTextFiles"],
}
_REFUSED: _Names = {
    Catalog: [
        n
        for n in vars(Catalog)
        if n.startswith(("create", "truncate")) or n in ("dropTable", "dropDatabase", "dropView")
    ],
    DataStreamWriter: ["start", "toTable"],
    MergeIntoWriter: ["merge"],
}
_PANDAS_WRITERS = [
    f"to_{kind}" for kind in ("csv", "excel", "feather", "json", "orc", "parquet", "pickle", "sql")
]
_REMOVERS: _Names = {shutil: ["rmtree"], os: ["remove", "unlink"], Path: ["unlink"]}
_FILE_CHANGERS: _Names = {
    shutil: ["copy", "copy2", "copyfile", "move"],
    os: ["rename", "replace"],
    Path: ["rename", "replace", "write_bytes", "write_text"],
}
_LIBRARIES = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"), "<frozen")


def guarded(job: Callable[..., Any]) -> Callable[..., Any]:
    """The job without its writes. If it returns nothing, its result is what it wrote last."""

    def run(**inputs: Any) -> Any:
        with intercepting() as written:
            try:
                result = job(**inputs)
            except SystemExit as stop:  # Its status would pass for ours.
                raise UsageError(
                    f"the job calls exit({stop.code!r}): return or raise instead"
                ) from None
        if result is None and not written:
            raise UsageError("the job neither returns nor writes an RDD or a DataFrame")
        result = written[-1] if result is None else result
        for other in written:  # The crash may be in any of them.
            if other is not result:
                _compute(other)
        return result

    return run


def _compute(data: Any) -> None:
    if isinstance(data, RDD):
        data.count()
    else:
        catalyst.compute_all(data)


@contextmanager
def intercepting() -> Iterator[list[Any]]:
    """Gives the RDDs and DataFrames that would have been written."""
    with ExitStack() as patches:
        guard = _Guard(patches)
        guard.install()
        yield guard.written
    if guard.refusal:  # The job caught it.
        raise guard.refusal


class _Guard:
    """Each handler gets the function that the job called, and then the job's arguments."""

    def __init__(self, patches: ExitStack) -> None:
        self._patches = patches
        self.written: list[Any] = []
        self.refusal: UsageError | None = None
        self._targets: set[str] = set()
        self._sent_to_pandas: list[DataFrame] = []
        self._guards_pandas = False

    def install(self) -> None:
        handle = self._handle
        handle(_WRITERS, self._write)
        handle(READERS, self._read)
        handle(_REFUSED, lambda original, /, *_, **__: self._refuse_change(original.__name__))
        handle({SparkSession: ["sql"]}, self._sql)
        # Caching changes no result, and would leave an entry in the session for every probe.
        handle({DataFrame: ["cache", "persist", "unpersist"]}, lambda _, frame, *a, **k: frame)
        handle({SparkSession: ["stop"], SparkContext: ["stop"]}, lambda *_: None)
        handle(_REMOVERS, self._remove)
        handle(_FILE_CHANGERS, self._change_file)
        handle({builtins: ["open"], Path: ["open"]}, self._open)
        handle({DataFrame: ["toPandas"]}, self._to_pandas)
        self._guard_pandas()

    def _guard_pandas(self) -> None:
        """Only once it is loaded: pandas is optional, and slow to import."""
        if not self._guards_pandas and (pandas := sys.modules.get("pandas")):
            writers = {pandas.DataFrame: _PANDAS_WRITERS, pandas.Series: ["to_csv", "to_json"]}
            self._handle(writers, self._write_pandas)
            self._guards_pandas = True

    def _handle(self, targets: _Names, handler: Callable[..., Any]) -> None:
        for owner, names in targets.items():
            for name in names:
                self._patches.enter_context(handled(owner, name, handler))

    def _refuse(self, message: str) -> NoReturn:
        self.refusal = UsageError(message)
        raise self.refusal

    def _refuse_change(self, what: str) -> NoReturn:
        self._refuse(f"the job changes stored data ({what}): return the result instead")

    def _write(self, _: Any, writer: Any, /, *args: Any, **kwargs: Any) -> None:
        self.written.append(writer if isinstance(writer, RDD) else writer._df)
        self._targets |= _places(args, kwargs)

    def _read(self, original: Any, reader: Any, /, *args: Any, **kwargs: Any) -> Any:
        # It would get the output of an earlier run, whatever the probe's input.
        for place in self._targets & _places(args, kwargs):
            self._refuse(f"the job reads back what it wrote to {place}: pass the data on instead")
        return original(reader, *args, **kwargs)

    def _sql(
        self, original: Any, spark: SparkSession, /, sqlQuery: str, *args: Any, **kwargs: Any
    ) -> Any:
        # Spark fills in {names} itself, and the parser needs something in their place.
        names = {name: name for name in kwargs if name != "args"}
        if catalyst.changes_data(spark, sqlQuery.format(**names) if names else sqlQuery):
            self._refuse_change(" ".join(sqlQuery.split()[:3]))
        return original(spark, sqlQuery, *args, **kwargs)

    def _to_pandas(self, original: Any, frame: DataFrame) -> Any:
        table, self._sent_to_pandas = original(frame), [frame]
        self._guard_pandas()
        return table

    def _write_pandas(self, original: Any, table: Any, /, *args: Any, **kwargs: Any) -> Any:
        if original.__name__ == "to_sql" or _places(args, kwargs):
            self.written += self._sent_to_pandas
            return None
        return original(table, *args, **kwargs)  # To a string or a buffer.

    def _remove(self, original: Any, /, *args: Any, **kwargs: Any) -> None:
        """Jobs clear the way for a write, and that write will not happen."""
        if _is_called_by_library():
            original(*args, **kwargs)

    def _change_file(self, original: Any, /, *args: Any, **kwargs: Any) -> Any:
        if not _is_called_by_library():
            self._refuse_change(original.__name__)
        return original(*args, **kwargs)

    def _open(self, original: Any, /, file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        if set(mode) & set("wax+") and not _is_called_by_library():
            self._refuse_change(f"opens {file} to write")
        return original(file, mode, *args, **kwargs)


def _places(args: tuple[Any, ...], kwargs: dict[str, Any]) -> set[str]:
    """The path or table that a reader or a writer was given."""
    named = (v for k, v in kwargs.items() if k.startswith("path") or k in ("name", "excel_writer"))
    given = [*args[:1], *named]
    return {str(place).rstrip("/") for place in given if isinstance(place, str | os.PathLike)}


def _is_called_by_library() -> bool:
    """Spark and Python keep temporary files of their own."""
    caller: Any = sys._getframe()
    while caller.f_code.co_filename == __file__:
        caller = caller.f_back
    return bool(caller.f_code.co_filename.startswith(_LIBRARIES))


def handled(owner: Any, name: str, handler: Callable[..., Any]) -> AbstractContextManager[None]:
    """Calls go to the handler, which gets the original function before their arguments."""
    call = partial(handler, getattr(owner, name))
    # Only a method may bind to an instance, and a library may keep a module's function in a class.
    is_module = isinstance(owner, ModuleType)
    return replaced(owner, name, call if is_module else lambda *a, **k: call(*a, **k))


@contextmanager
def replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    original, is_own = getattr(owner, name), name in vars(owner)
    setattr(owner, name, value)
    try:
        yield
    finally:
        if is_own:
            setattr(owner, name, original)
        else:
            delattr(owner, name)

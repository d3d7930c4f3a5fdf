"""Stand-ins for the JVM's DataFrame writers. They write into the overlay, and know no other way."""

import os
from collections.abc import Callable
from typing import Any, Self

from pyspark.sql import DataFrame

from rowsift.core.errors import UsageError
from rowsift.dryrun.overlay import is_below
from rowsift.dryrun.places import shown
from rowsift.dryrun.storage import Storage
from rowsift.dryrun.untried import TABLE, Target
from rowsift.spark import metastore, settings
from rowsift.spark.bridge import frame_of
from rowsift.spark.filescans import file_scans
from rowsift.spark.metastore import TableName

_LAYOUTS = ("bucketBy", "clusterBy", "partitionBy", "sortBy")
_OVERWRITE_MODE = "spark.sql.sources.partitionOverwriteMode"
_ERRORS = ("default", "error", "errorifexists")


def trusted(method: Callable[..., Any]) -> Callable[..., Any]:
    """For a stand-in's method, which PySpark calls from within the job."""

    def call(self: Any, /, *args: Any) -> Any:
        guard = self.storage.guard
        with guard.spark_calls.handling():
            return method(self, *args)

    return call


class StandIn:
    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self._options: dict[str, str] = {}

    def option(self, key: str, value: Any) -> Self:
        self._options[key.lower()] = value
        return self

    def options(self, options: Any) -> Self:
        self._options |= {key.lower(): value for key, value in options.items()}
        return self

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        self.storage.guard.refuse(f"calls {name} on a reader or a writer", "take it out")


class Writer(StandIn):
    def __init__(self, storage: Storage, dataset: Any, is_output: bool = True) -> None:
        super().__init__(storage)
        self._dataset, self._is_output = dataset, is_output
        self._format: str | None = None
        self._mode = "error"
        self._layout: dict[str, tuple[Any, ...]] = {}

    def __getattr__(self, name: str) -> Any:
        if name in _LAYOUTS:
            return lambda *args: self._layout.update({name: args}) or self
        if name in metastore.FILE_FORMATS:
            return lambda path: self.format(name).save(path)
        return super().__getattr__(name)

    def format(self, source: str) -> Self:
        self._format = source
        return self

    @trusted
    def mode(self, mode: Any) -> Self:
        self._dataset.write().mode(mode)  # Spark checks it.
        self._mode = "error" if str(mode).lower() in _ERRORS else str(mode).lower()
        return self

    def jdbc(self, url: str, table: str, _properties: Any) -> None:
        self.format("jdbc").option("url", url).option("dbtable", table).save()

    @property
    def _frame(self) -> DataFrame:
        return frame_of(self._dataset, self.storage.spark)

    def _source(self) -> str:
        return self._format or self._dataset.sparkSession().conf().get("spark.sql.sources.default")

    def _real(self, source: str | None, mode: str, path: str | None) -> Any:
        writer = self._dataset.write().mode(mode)
        options = {k: v for k, v in self._options.items() if k != "path"}
        for key, value in (options | ({"path": path} if path else {})).items():
            writer.option(key, value)
        for name, arguments in self._layout.items():
            getattr(writer, name)(*arguments)
        return writer.format(source) if source else writer

    def _replaces_partitions(self) -> bool:
        setting = self._dataset.sparkSession().conf().get(_OVERWRITE_MODE)
        return str(self._options.get("partitionoverwritemode", setting)).lower() == "dynamic"

    def _keep(self, target: Target) -> None:
        storage = self.storage
        is_partial = self._mode == "overwrite" and (
            "replacewhere" in self._options
            or ("partitionBy" in self._layout and self._replaces_partitions())
        )
        storage.writes.only_compute(str(target), self._frame)
        if target.format not in ("console", "noop"):
            storage.untried.keep(target, self._frame, "partial" if is_partial else self._mode)
            storage.note_untried(target)

    @trusted
    def save(self, path: str | None = None) -> None:
        storage, source = self.storage, self._source()
        path = path or self._options.get("path")
        is_files = metastore.is_file_format(source)
        if not path or not is_files or not storage.is_shared():
            self._keep(Target.of(source, self._options | ({"path": path} if path else {})))
            return
        mode, places = self._mode, storage.places
        replaces_all = mode == "overwrite" and not (
            "partitionBy" in self._layout and self._replaces_partitions()
        )

        def write() -> str:
            uri = for_new_files(storage, path) if mode == "error" else None
            if replaces_all:
                self._check_not_read(path)
                os.makedirs((uri := places.cleared(path)).removeprefix("file:"))
            self._real(source, mode, uri := uri or places.taken(path)).save()
            return uri

        if self._is_output:
            storage.writes.perform(path.rstrip("/"), self._frame, write)
        else:
            write()

    @trusted
    def saveAsTable(self, text: str) -> None:
        if name := self._name_of_twin(text):
            self.storage.writes.perform(str(name), self._frame, lambda: self._save_as(name, text))

    @trusted
    def insertInto(self, text: str) -> None:
        if metastore.is_temporary_view(self._dataset.sparkSession(), text):
            self.storage.guard.refuse(
                f"inserts into the temporary view {text}", "write to its path"
            )
        self._mode = "append" if self._mode != "overwrite" else self._mode
        if name := self._name_of_twin(text):
            self.storage.writes.perform(str(name), self._frame, lambda: self._insert(name, text))

    def _name_of_twin(self, text: str) -> TableName | None:
        """None if the table can have no twin. The rows are then computed and kept."""
        storage = self.storage
        name = metastore.table_name(self._dataset.sparkSession(), text)
        table = name and storage.is_shared() and storage.tables.catalog.describe(name)
        if name and storage.is_shared() and (not table or table.as_files()[1]):
            return name
        self._keep(Target(TABLE, str(name or text).lower()))
        return None

    def _save_as(self, name: TableName, text: str) -> str | None:
        storage, tables, mode = self.storage, self.storage.tables, self._mode
        if not tables.catalog.has_database(name.database):
            storage.note(f"There is no database {name.database} here, so the dry run made one.")
        tables.take_database(name.database, creates=True)
        before = tables.catalog.describe(name)
        if before and mode == "error" and not tables.is_own(before.location):
            storage.note_replaced(f"The table {name}")
            mode = "overwrite"
        table, source = tables.take(name), self._source()
        if not metastore.is_file_format(source):
            if source.lower() != "hive":
                storage.note(f"The table {name} was changed as Parquet, not tried as {source}.")
            source = table.provider if table else "parquet"
        path = self._options.get("path")
        if table and mode == "overwrite":
            self._check_not_read(table.location, name)
            # Spark drops the table, and makes a new one in the database's folder.
            storage.places.note_replaced(storage.places.resolve(table.location or ""))
            if table.kind == "EXTERNAL" and not path:
                tables.clear_default_folder(name)
        tables.make_room(name)
        if table:
            self._check_resolves_to_twin(text)
        self._real(source, mode, path and storage.places.taken(path)).saveAsTable(text)
        if path and mode == "overwrite":
            storage.places.note_replaced(storage.places.resolve(path))
        return self._location(name)

    def _insert(self, name: TableName, text: str) -> str | None:
        storage = self.storage
        table = storage.tables.take(name)
        if table is None:
            storage.note(f"There is no table {name} here, so the dry run made one.")
            return self._save_as(name, text)
        self._check_resolves_to_twin(text)
        self._real(None, self._mode, None).insertInto(text)
        if self._mode == "overwrite" and not (table.is_partitioned and self._replaces_partitions()):
            storage.places.note_replaced(storage.places.resolve(table.location or ""))
        return table.location

    def _check_resolves_to_twin(self, text: str) -> None:
        """Spark remembers where a table's files were when it last resolved the name."""
        storage, session = self.storage, self._dataset.sparkSession()
        metastore.forget_listings(session)
        if not metastore.is_temporary_view(session, text):
            scans = file_scans(frame_of(session.table(text), storage.spark))
            if not all(storage.tables.is_own(root) for scan in scans for root in scan.roots):
                storage.guard.refuse(f"writes to {text} past its twin", "write to a path instead")

    def _check_not_read(self, location: str | None, table: TableName | None = None) -> None:
        """The overlay would let a job replace what it is reading, which Spark does not."""
        resolve = self.storage.places.resolve
        for scan in file_scans(self._frame) if location else ():
            if any(is_below(resolve(root), resolve(location or "")) for root in scan.roots):
                what = f"overwrites {table or location} with rows that it reads from there"
                if table and scan.is_table:
                    raise UsageError(f"the job {what}, which Spark refuses whatever the records")
                self.storage.note(
                    f"The job {what}. Unless they are cached, a real run fails and loses them."
                )

    def _location(self, name: TableName) -> str | None:
        table = self.storage.tables.catalog.describe(name)
        return table.location if table else None


class TableWriter(StandIn):
    """`df.writeTo(name)`, in terms of the older writer, which the twin catalog takes."""

    def __init__(self, storage: Storage, dataset: Any, name: str) -> None:
        super().__init__(storage)
        self._dataset, self._name = dataset, name
        self._format: str | None = None

    def using(self, provider: str) -> Self:
        self._format = provider
        return self

    def _layout(self, *_: Any) -> Self:
        return self

    tableProperty = partitionedBy = clusterBy = _layout

    def _writer(self, mode: str, dataset: Any = None) -> Any:
        writer = Writer(self.storage, dataset or self._dataset).options(self._options).mode(mode)
        return writer.format(self._format) if self._format else writer

    def create(self) -> None:
        self._writer("error").saveAsTable(self._name)

    def createOrReplace(self) -> None:
        self._writer("overwrite").saveAsTable(self._name)

    replace = createOrReplace

    @trusted
    def append(self) -> None:
        self._writer("append", self._in_tables_order()).insertInto(self._name)

    @trusted
    def overwritePartitions(self) -> None:
        if metastore.table_name(self._dataset.sparkSession(), self._name) is None:
            self.overwrite(None)
            return
        with settings.using(self.storage.spark, {_OVERWRITE_MODE: "dynamic"}):
            self._writer("overwrite", self._in_tables_order()).insertInto(self._name)

    @trusted
    def overwrite(self, _condition: Any) -> None:
        name = metastore.table_name(self._dataset.sparkSession(), self._name) or self._name
        self._writer("overwrite").option("replaceWhere", "")._keep(Target(TABLE, str(name).lower()))

    def _in_tables_order(self) -> Any:
        """This writer matches columns by name, and `insertInto` by position."""
        name = metastore.table_name(self._dataset.sparkSession(), self._name)
        table = name and self.storage.tables.catalog.describe(name)
        return table.aligned(self._dataset) if table else self._dataset


def for_new_files(storage: Storage, path: str) -> str:
    """For a write that fails if its folder exists.

    Whoever debugs a job has usually run it, so only a folder that this run made is in the way.
    """
    places = storage.places
    resolved = places.resolve(path)
    if places.overlay.is_taken(resolved) or places.overlay.is_free(resolved):
        return places.taken(path)
    if places.exists(resolved):
        storage.note_replaced(shown(resolved))
    return places.cleared(path)

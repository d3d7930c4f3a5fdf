"""A twin of Spark's catalog of tables, laid over the real one. See `Overlaid` in Catalogs.java."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pyspark.sql import SparkSession

from rowsift.spark.bridge import (
    changed,
    has_pinned_threads,
    helper,
    instance,
    java,
    java_session,
    python_dict,
    scala_context,
    scala_map,
)
from rowsift.spark.catalyst import _option, _seq, _sql, listed

MARK = "rowsift.dryRun"
"""The threads that have this local property see the twin."""

FILE_FORMATS = ("avro", "csv", "json", "orc", "parquet", "text", "xml")

_HIVE_TEXT = {
    "nullValue": "\\N",
    "quote": "\0",
    "emptyValue": "",
    "ignoreLeadingWhiteSpace": "false",
    "ignoreTrailingWhiteSpace": "false",
    "timestampFormat": "yyyy-MM-dd HH:mm:ss[.SSSSSS]",
}


class TableName(NamedTuple):
    database: str
    table: str

    def __str__(self) -> str:
        return f"{self.database}.{self.table}"

    @staticmethod
    def of(identifier: Any, session: Any) -> "TableName":
        qualified = session.sessionState().catalog().qualifyIdentifier(identifier)
        return TableName(qualified.database().get(), qualified.table())


def table_name(session: Any, text: str) -> TableName | None:
    """None if it names a table of another catalog than the session's own."""
    state = session.sessionState()
    parts, catalogs = (
        listed(state.sqlParser().parseMultipartIdentifier(text)),
        state.catalogManager(),
    )
    catalog = catalogs.currentCatalog().name()
    if len(parts) > 2 or (len(parts) == 2 and catalogs.isCatalogRegistered(parts[0])):
        catalog, *parts = parts
    if catalog.lower() != "spark_catalog" or len(parts) > 2:
        return None
    identifier = _sql("catalyst.TableIdentifier")(
        parts[-1], _option(parts[0] if parts[1:] else None)
    )
    return TableName.of(identifier, session)


def location(session: Any, text: str) -> str | None:
    """The folder of a table in the session's own catalog, if there is such a table."""
    name, tables = table_name(session, text), session.sharedState().externalCatalog()
    if name is None or not tables.databaseExists(name.database) or not tables.tableExists(*name):
        return None
    return location_of(tables.getTable(*name).storage())


def is_temporary_view(session: Any, text: str) -> bool:
    state = session.sessionState()
    return bool(state.catalog().isTempView(state.sqlParser().parseMultipartIdentifier(text)))


def is_file_format(provider: str) -> bool:
    """Whether it is one of Spark's own, which write nowhere but to their path."""
    name = provider.lower().removeprefix("org.apache.spark.sql.")
    if name == "avro":  # It comes in a jar of its own.
        loader = java("org.apache.spark.util.Utils")
        return bool(loader.classIsLoadable("org.apache.spark.sql.avro.AvroFileFormat"))
    return name in FILE_FORMATS


def forget_listings(session: Any) -> None:
    session.sessionState().catalog().invalidateAllCachedTables()


def text_of(uri: Any) -> str:
    return str(_sql("catalyst.catalog.CatalogUtils").URIToString(uri))


def uri_of(text: str) -> Any:
    return _sql("catalyst.catalog.CatalogUtils").stringToURI(text)


def location_of(storage: Any) -> str | None:
    uri = storage.locationUri()
    return text_of(uri.get()) if uri.isDefined() else None


def relocated(storage: Any, location: str) -> Any:
    return changed(storage, locationUri=_option(uri_of(location)))


def as_files(storage: Any, provider: str) -> tuple[Any, str | None]:
    """The storage as one of Spark's file formats, and that format. None if none can read it."""
    options = {k: v for k, v in python_dict(storage.properties()).items() if k.lower() != "path"}
    if not is_file_format(provider):
        serde = storage.serde().get() if storage.serde().isDefined() else "LazySimpleSerDe"
        known = {"Parquet": "parquet", "Orc": "orc", "LazySimple": "csv"}
        is_hive = provider.lower() == "hive" and "Sequence" not in storage.inputFormat().toString()
        provider = next((own for word, own in known.items() if is_hive and word in serde), "")
        separator = {"sep": options.get("field.delim", "\1")}
        options = _HIVE_TEXT | separator if provider == "csv" else {}
    empty = _sql("catalyst.catalog.CatalogStorageFormat").empty()
    own = changed(empty, locationUri=storage.locationUri(), properties=scala_map(options))
    return own, provider or None


class TableDescription:
    def __init__(self, description: Any, session: Any) -> None:
        self.java = description
        self.name = TableName.of(description.identifier(), session)
        self.kind = str(description.tableType().name())
        self.location = location_of(description.storage())
        self.provider = (
            str(description.provider().get()) if description.provider().isDefined() else "hive"
        )

    @property
    def is_partitioned(self) -> bool:
        return bool(self.java.partitionColumnNames().nonEmpty())

    @property
    def options(self) -> dict[str, str]:
        return {k.lower(): v for k, v in python_dict(self.java.storage().properties()).items()}

    def aligned(self, dataset: Any) -> Any:
        """The Dataset with its columns in the table's order, if it has them all."""
        names = list(self.java.schema().fieldNames())
        if sorted(map(str.lower, names)) != sorted(map(str.lower, dataset.columns())):
            return dataset
        return dataset.selectExpr(_seq(f"`{name.replace('`', '``')}`" for name in names))

    def as_files(self, location: str | None = None) -> tuple[Any, bool]:
        """A twin that is only files, and whether they have this table's format."""
        storage, provider = as_files(self.java.storage(), self.provider)
        twin = changed(self.java, stats=_option(None))
        if provider != self.provider:
            twin = changed(
                twin, bucketSpec=_option(None), tracksPartitionsInCatalog=self.is_partitioned
            )
            if provider == "csv" and "<" in self.java.schema().toDDL():  # CSV has no nested types.
                storage, provider = as_files(storage, "unknown")
            elif provider == "csv" and self.java.properties().contains("skip.header.line.count"):
                options = python_dict(storage.properties()) | {"header": "true"}
                storage = changed(storage, properties=scala_map(options))
        storage = relocated(storage, location) if location else storage
        twin = changed(twin, storage=storage, provider=_option(provider or "parquet"))
        return twin, provider is not None


class TwinCatalog:
    """While it is open, marked threads cannot change the real catalog."""

    def __init__(self, spark: SparkSession) -> None:
        self._session, context = java_session(spark), scala_context(spark.sparkContext)
        self._seen = self._session.sharedState().externalCatalog()
        self._real = self._seen.unwrapped()
        self._twin = _sql("catalyst.catalog.InMemoryCatalog")(
            context.getConf(), context.hadoopConfiguration()
        )
        self._hidden = java("java.util.HashSet")()
        mark = MARK if has_pinned_threads(spark.sparkContext) else None
        self._overlaid = instance("Catalogs").overlaid(
            self._real, self._twin, self._hidden, context, mark
        )
        self.is_open = False

    def open(self) -> None:
        if not self.is_open:
            helper().swap(self._seen, "delegate", self._overlaid)
            self.is_open = True

    def close(self) -> None:
        if self.is_open:
            helper().swap(self._seen, "delegate", self._real)
            forget_listings(self._session)
            self.is_open = False

    def has_database(self, name: str) -> bool:
        return bool(self._seen.databaseExists(name))

    def database_location(self, name: str) -> str:
        if self.has_database(name):
            return text_of(self._seen.getDatabase(name).locationUri())
        return text_of(self._session.sessionState().catalog().getDefaultDBPath(name))

    def tables_in(self, database: str) -> list[TableName]:
        return [TableName(database, table) for table in listed(self._seen.listTables(database))]

    def describe(self, name: TableName) -> TableDescription | None:
        if not self.has_database(name.database) or not self._seen.tableExists(*name):
            return None
        return TableDescription(self._seen.getTable(*name), self._session)

    def copy_database(self, name: str, location: str) -> None:
        """Or create it, if there is none."""
        if not self._twin.databaseExists(name):
            kind = _sql("catalyst.catalog.CatalogDatabase")
            is_known = self.has_database(name)
            own = self._seen.getDatabase(name) if is_known else kind(name, "", None, scala_map({}))
            self._twin.createDatabase(changed(own, locationUri=uri_of(location)), False)
            self._hidden.add(name)

    def copy_function(self, name: TableName) -> None:
        if self._seen.functionExists(*name) and not self._twin.functionExists(*name):
            self._twin.createFunction(name.database, self._seen.getFunction(*name))
        self._hidden.add(f"{name}()")

    def copy_view(self, view: TableDescription) -> None:
        self._twin.createTable(view.java, True)
        self._hidden.add(str(view.name))

    def copy_table(self, table: TableDescription, place: Callable[[str], str]) -> bool:
        """`place` gives the twin of a folder. Returns whether the twin has the table's format."""
        own, is_faithful = table.as_files(location := place(table.location or ""))
        partitions = []
        if table.is_partitioned:
            found = self._seen.listPartitions(*table.name, _option(None))
            partitions, elsewhere = instance("Catalogs").moved(
                found, (table.location or "").rstrip("/"), location
            )
            for partition in elsewhere:
                storage = relocated(partition.storage(), place(text_of(partition.location())))
                partitions.add(changed(partition, storage=storage))
        if self._twin.tableExists(*table.name):
            self._twin.alterTable(
                changed(own, tableType=_sql("catalyst.catalog.CatalogTableType").EXTERNAL())
            )
            self._twin.dropTable(*table.name, False, False)
        self._twin.createTable(own, False)
        if partitions:
            self._twin.createPartitions(*table.name, _seq(partitions), False)
        self._hidden.add(str(table.name))
        return is_faithful

"""Tables in the overlay: their descriptions in a twin catalog, and their files like any others."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from pyspark.sql import SparkSession

from rowsift.dryrun.overlay import is_below
from rowsift.dryrun.places import Places
from rowsift.dryrun.writes import Writes
from rowsift.spark.bridge import find
from rowsift.spark.metastore import MARK, TableDescription, TableName, TwinCatalog, forget_listings


class Tables:
    def __init__(
        self, spark: SparkSession, places: Places, writes: Writes, note: Callable[[str], None]
    ) -> None:
        self._spark, self._places, self._writes, self._note = spark, places, writes, note

    @cached_property
    def _twin(self) -> TwinCatalog:
        self._writes.has_twin_tables = True
        return TwinCatalog(self._spark)

    @property
    def catalog(self) -> TwinCatalog:
        """Open, and seen by this thread, whatever the job has done to its local properties."""
        self._spark.sparkContext.setLocalProperty(MARK, "true")
        self._twin.open()
        return self._twin

    def close(self) -> None:
        if self._writes.has_twin_tables:
            self._twin.close()

    def is_own(self, location: str | None) -> bool:
        """Whether a change at this URI stays in the overlay."""
        path, overlay = (location or "").removeprefix("file:"), self._places.overlay
        return is_below(path, overlay.upper) or is_below(path, self._temporary)

    @property
    def _temporary(self) -> str:
        return self._places.overlay.folder.rpartition("/")[0] + "/tmp"

    def take_database(self, name: str, creates: bool = False) -> None:
        catalog = self.catalog
        if creates or catalog.has_database(name):
            catalog.copy_database(name, self.database_folder(catalog.database_location(name)))

    def database_folder(self, location: str) -> str:
        """Only its tables' folders are taken, and only as they change."""
        return f"file:{self._places.overlay.upper}{self._places.resolve(location)}"

    def take(self, name: TableName) -> TableDescription | None:
        """From now on, whatever Spark does to the table happens in the overlay."""
        self.take_database(name.database)
        catalog = self.catalog
        table = catalog.describe(name)
        if table is None:
            return None
        if table.kind == "VIEW":
            catalog.copy_view(table)
        elif not self.is_own(table.location) and not catalog.copy_table(table, self._places.taken):
            self.note_foreign_format(table)
            self._places.partial.add(self._places.resolve(table.location or ""))
        return catalog.describe(name)

    def note_foreign_format(self, table: TableDescription) -> None:
        self._note(f"The table {table.name} was changed as Parquet, not tried as {table.provider}.")

    def make_room(self, name: TableName) -> None:
        """For a new table in its database's folder, where an earlier run may have left files."""
        if self.catalog.has_database(name.database) and not self.catalog.describe(name):
            self.clear_default_folder(name)

    def clear_default_folder(self, name: TableName) -> None:
        self._places.cleared(f"{self.catalog.database_location(name.database)}/{name.table}")

    def read(self, session: Any, analyse: Callable[[], Any]) -> Any:
        """The Dataset that `analyse` gives, once the tables in it show the job's changes."""
        if not self._places.overlay.has_changes():
            return analyse()
        forget_listings(session)
        dataset = analyse()
        if self.take_changed(session, dataset):
            forget_listings(session)
            return analyse()
        return dataset

    def take_changed(self, session: Any, plan: Any) -> bool:
        """The job may have changed a table's files by their path. Returns whether it had."""
        has_taken = False
        for found in find(plan, "sql.catalyst.catalog.CatalogTable"):
            table = TableDescription(found, session)
            if table.location:
                path = self._places.resolve(table.location)
                if self._places.overlay.is_touched(path) and not self.is_own(table.location):
                    self.take(table.name)
                    has_taken = True
                self._places.check_readable(path)
        return has_taken

"""A stand-in for the JVM's DataFrame reader, which sees what the job has written."""

import re
from typing import Any, Self

from rowsift.dryrun.storage import Storage
from rowsift.dryrun.untried import TABLE, Target
from rowsift.dryrun.writers import StandIn, trusted
from rowsift.spark import metastore
from rowsift.spark.bridge import class_of, dataset_of, frame_of
from rowsift.spark.catalyst import _seq, listed
from rowsift.spark.classic import JavaObject

# A JDBC reader sends these to the database as they are.
_STATEMENTS = ("dbtable", "preparequery", "query", "sessioninitstatement")
_CHANGES = re.compile(
    r"\b(alter|call|create|delete|drop|exec|execute|grant|insert|into|merge|truncate|update)\s",
    re.IGNORECASE,
)
_DERBY_CHANGES = re.compile(r";\s*(drop|restoreFrom|rollForward\w+|upgrade)=", re.IGNORECASE)


class ReaderStandIn(StandIn):
    def __init__(self, storage: Storage, session: Any, real: Any) -> None:
        super().__init__(storage)
        self._session, self._real = session, real
        self._format: str | None = None

    def __getattr__(self, name: str) -> Any:
        if name in metastore.FILE_FORMATS:
            return lambda source: self.format(name).load(source)
        return super().__getattr__(name)

    def format(self, source: str) -> Self:
        self._format = source
        return self

    @trusted
    def schema(self, schema: Any) -> Self:
        self._real.schema(schema)
        return self

    @trusted
    def real(self) -> Any:
        """The JVM's reader, with the options so far."""
        for key, value in self._options.items():
            self._real.option(key, value)
        return self._real.format(self._format) if self._format else self._real

    @trusted
    def load(self, source: Any = None) -> Any:
        if isinstance(source, JavaObject) and not class_of(source).startswith("scala."):
            return getattr(self.real(), self._format or "")(source)  # Texts in an RDD or a Dataset.
        paths = [source] if isinstance(source, str) else [] if source is None else listed(source)
        paths = paths or ([self._options.pop("path")] if "path" in self._options else [])
        given = self._options | ({"path": paths[0]} if len(paths) == 1 else {})
        kind = self._format or self._session.conf().get("spark.sql.sources.default")

        def real() -> Any:
            own, base = self.storage.places.to_read(paths, self._options.get("basepath"))
            reader = self.real().option("basepath", base) if base else self.real()
            return reader.load(own[0]) if len(own) == 1 else reader.load(_seq(own))

        return self._read(Target.of(kind, given), given, real)

    @trusted
    def jdbc(self, url: str, table: str, *others: Any) -> Any:
        given = {key.lower(): value for key, value in others[-1].items()}
        given |= self._options | {"url": url, "dbtable": table}
        return self._read(
            Target.of("jdbc", given), given, lambda: self.real().jdbc(url, table, *others)
        )

    @trusted
    def table(self, name: str) -> Any:
        return read_table(self.storage, self._session, name, lambda: self.real().table(name))

    @trusted
    def changes(self, name: str) -> Any:
        return self.real().changes(name)

    def _read(self, target: Target, options: dict[str, str], real: Any) -> Any:
        if target.format == "jdbc":
            check_jdbc(self.storage, options)
        spark = self.storage.spark
        text = " ".join(str(value) for key, value in options.items() if key != "url")
        kept = self.storage.untried.read(target, text, lambda: frame_of(real(), spark))
        return real() if kept is None else dataset_of(kept)


def check_jdbc(storage: Storage, options: dict[str, str]) -> None:
    statements = (re.sub(r"'[^']*'", "", options.get(key) or "") for key in _STATEMENTS)
    if any(map(_CHANGES.search, statements)) or _DERBY_CHANGES.search(options.get("url", "")):
        storage.guard.require("network", "has a JDBC reader change its database")


def read_table(storage: Storage, session: Any, name: str, real: Any) -> Any:
    storage.writes.catch_up()
    if storage.untried.has_tables() and not metastore.is_temporary_view(session, name):
        target = Target(TABLE, str(metastore.table_name(session, name) or name).lower())
        kept = storage.untried.read(target, name, lambda: frame_of(real(), storage.spark))
        if kept is not None:
            return dataset_of(kept)
    return storage.tables.read(session, real)

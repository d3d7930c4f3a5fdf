"""Run a query in DuckDB as if some rows had a fault, without changing any file."""

import re
from itertools import accumulate
from pathlib import Path
from typing import Any

import duckdb
import sqlglot

from datagen.tpc import parquet
from datagen.tpc.faults import QueryFault
from datagen.tpc.queries import tables_of
from datagen.tpc.subqueries import with_stored_groups
from datagen.tpc.tables import files_of


class CannotPlant(Exception):
    """At this scale, no row makes the fault both noticed and curable."""


class Rehearsal:
    """One query and its fault. Rows of the fault's table are chosen by a condition on `ordinal`,
    which counts from 0 through the table's files."""

    def __init__(self, clean: Path, sql: str, fault: QueryFault, scale: float) -> None:
        self._db, self._fault = duckdb.connect(), fault
        for table in tables_of(sql):
            self._db.read_parquet(list(map(str, files_of(clean / table)))).create_view(table)
        # The query runs dozens of times, and only the fault's table differs between them.
        unchanged = set(tables_of(sql)) - {fault.table}
        self._sql = with_stored_groups(self._db, _in_duckdb(sql), unchanged)
        self._db.execute(f"CREATE TABLE clean AS SELECT *, {scale} AS scale FROM ({self._sql})")
        self.faulty, self._value = self._filled(fault.faulty), self._filled(fault.value)
        self._clearly = self._filled(fault.clearly or fault.faulty)
        if self._one(f"SELECT count(*) FROM clean WHERE {_in_duckdb(self.faulty)}"):
            raise CannotPlant("the oracle rejects an output of the clean data")

        self._files = files_of(clean / fault.table)
        *self._starts, self.rows = accumulate(map(parquet.row_count, self._files), initial=0)
        self._db.execute(
            f"CREATE VIEW numbered AS SELECT *,"
            f" {self._starts}[file_index::INT + 1] + file_row_number AS ordinal"
            f" FROM read_parquet({list(map(str, self._files))})"
        )

    def is_noticed_in(self, chosen: str) -> bool:
        if column := self._fault.column:
            wrong = f"CASE WHEN {chosen} THEN {self._wrong_value()} ELSE {column} END AS {column}"
            return self._fails(f"SELECT * REPLACE ({wrong}) FROM numbered", self._clearly)
        copies = f"SELECT numbered.* FROM numbered, range({self.copies}) WHERE {chosen}"
        return self._fails(f"FROM numbered UNION ALL {copies}", self._clearly)

    def passes_without(self, ordinal: int) -> bool:
        return not self._fails(f"FROM numbered WHERE ordinal <> {ordinal}", self.faulty)

    def address(self, ordinal: int) -> tuple[Path, int]:
        """The file, and the row in it from 1."""
        number = sum(start <= ordinal for start in self._starts) - 1
        return self._files[number], ordinal - self._starts[number] + 1

    def value_at(self, ordinal: int) -> Any:
        return self._one(f"SELECT {self._wrong_value()} FROM numbered WHERE ordinal = {ordinal}")

    @property
    def copies(self) -> int:
        return int(float(self._value))

    def _wrong_value(self) -> str:
        column = self._fault.column
        kind = self._db.sql(f"SELECT {column} FROM numbered").types[0]
        wrong = f"TRY_CAST({_in_duckdb(self._value)} AS {kind})"
        # A row in which the wrong value does not fit stays as it is.
        return wrong if self._value == "NULL" else f"coalesce({wrong}, {column})"

    def _fails(self, rows: str, test: str) -> bool:
        table = self._fault.table
        self._db.execute(
            f"CREATE OR REPLACE VIEW {table} AS SELECT * EXCLUDE ordinal FROM ({rows})"
        )
        return bool(self._one(f"SELECT bool_or({_in_duckdb(test)}) FROM ({self._sql})"))

    def _filled(self, expression: str) -> str:
        def number(part: re.Match[str]) -> str:
            value = self._one(f"SELECT {_in_duckdb(part[1])} FROM clean")
            if value is None:
                raise CannotPlant("the query has no output")
            return f"{value:.4f}".rstrip("0").rstrip(".")

        return re.sub(r"\{(.*?)\}", number, expression)

    def _one(self, sql: str) -> Any:
        return self._db.execute(sql).fetchall()[0][0]


def _in_duckdb(sql: str) -> str:
    return sqlglot.transpile(sql, read="spark", write="duckdb")[0]

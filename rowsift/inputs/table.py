"""Inputs that a job gets as a DataFrame. An address is (partition or file, row within it)."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple
from zlib import crc32

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StringType, StructType

from rowsift.core.addresses import ORIGIN_SPAN
from rowsift.core.meter import Meter
from rowsift.core.report import Reader
from rowsift.core.scratch import real_file, without_scratch
from rowsift.core.subset import Subset
from rowsift.inputs.linecheck import checked_lines
from rowsift.inputs.linefinder import has_lines
from rowsift.inputs.source import SMALL, Place, Source
from rowsift.inputs.streams import local_path
from rowsift.inputs.unreadable import drifted, named_in, unnamed_among
from rowsift.spark import catalyst, scans, settings
from rowsift.spark.catalyst import Files, HeldRows, Node
from rowsift.spark.crashes import ReadFailure, read_failure
from rowsift.spark.errors import SPARK_ERRORS
from rowsift.spark.expressions import as_json_of, constant, parsed, quoted

ADDRESS = "rowsift_address"

_MALFORMED, _FILE, _START = "rowsift_malformed", "rowsift_file", "rowsift_start"
_PATH = "_metadata.file_path"
_ROW_BITS = 33  # As in monotonically_increasing_id.
_UNITS = ORIGIN_SPAN >> _ROW_BITS
_INLINED, _LISTED = 10, 500
_RANGES = 64
_FEW_ROWS_BYTES = 1 << 20
_CHEAP_SCAN_BYTES = 4 << 20


class Original(NamedTuple):
    """The user's file, of which Spark reads a copy without the first lines."""

    path: str
    skipped: int


class _Run(NamedTuple):
    """Rows with consecutive addresses, in one file."""

    first: int
    size: int
    uri: str | None
    rows_before: int


class TableSource(Source):
    def __init__(
        self,
        name: str,
        origin: int,
        frame: DataFrame,
        files: Files | None,
        meter: Meter,
        originals: Mapping[str, Original] | None = None,
    ) -> None:
        super().__init__(name, origin)
        self.frame, self.files = frame, files
        self.is_inferred = False
        """Whether the schema is known to come from the files."""
        self.is_checked = False
        """Whether a CSV input is known to be read with the right quotes and encoding."""
        self._meter, self._originals = meter, originals or {}
        mode = files.options.get("mode", "") if files and files.format in ("csv", "json") else ""
        self._is_strict = mode.upper() in ("FAILFAST", "DROPMALFORMED")
        self.shows_metadata = False
        """Whether the job reads `_metadata`, which `addressed` and held rows lack."""
        self._probes_scan = self._is_strict
        """Held rows have no file, and cannot be malformed in just the columns that are in use."""
        self._uses: list[DataFrame] = []
        """The frames that the full run has computed."""
        self._has_lines = files is not None and has_lines(files)
        self._held: tuple[Subset, HeldRows] | None = None
        self._drifted: frozenset[str] = frozenset()
        self._cached: DataFrame | None = None

    @property
    def reads_copies(self) -> bool:
        """Whether Spark reads copies of the user's files, under other names."""
        return bool(self._originals)

    def whole(self) -> DataFrame:
        return catalyst.mark(self.frame, self.origin)

    def select(self, subset: Subset) -> DataFrame:
        is_held = len(subset) <= SMALL and not self._probes_scan
        rows = self._hold(subset).frame.filter(_among(subset)) if is_held else self._scan(subset)
        if self._is_strict and self.files:
            passes = F.isnull(_MALFORMED)
            if self.files.options["mode"].upper() == "FAILFAST":
                # A malformed record goes through the parser again, to be refused. Spark may do
                # that before it filters, so the other rows must give it no text.
                text = F.when(_among(subset), F.col(_MALFORMED))
                again = parsed(text, self.files.format, self._stored, self.files.options)
                passes = F.isnull(text) | again.isNotNull()
            rows = rows.filter(passes).drop(_MALFORMED)
        return self._for_job(rows)

    def without(self, gone: Subset) -> DataFrame:
        if self._is_strict:
            rows: DataFrame = super().without(gone)
            return rows
        return self._for_job(self.addressed(gone))

    def _for_job(self, addressed: DataFrame) -> DataFrame:
        rows = addressed.drop(ADDRESS)
        return catalyst.mark(
            catalyst.as_deterministic(rows) if self._is_in_subquery else rows, self.origin
        )

    @cached_property
    def _is_in_subquery(self) -> bool:
        return any(map(scans.needs_deterministic_rows, self._uses))

    def used_by(self, results: Sequence[Any], is_all: bool) -> None:
        self._uses = frames = [result for result in results if isinstance(result, DataFrame)]
        if self.files is None:
            return
        self.shows_metadata = any(map(scans.reads_metadata, frames))
        is_unseen = not is_all or len(frames) < len(results)
        self._probes_scan |= (
            self.shows_metadata
            or any(map(scans.reads_file_names, frames))
            or (is_unseen and Node.of(self.frame).size_in_bytes() <= _CHEAP_SCAN_BYTES)
        )

    def rows(self, without: Subset) -> DataFrame:
        """The input's columns, perhaps followed by others."""
        return self.addressed(without) if without or self.files is None else self.frame

    def addressed(self, without: Subset) -> DataFrame:
        """The input's columns and, last, each row's address."""
        if not without:
            return self._addressed
        is_gone = _among(without)
        if self._files_by_unit and len(without) <= _LISTED:
            is_gone = _has_row_index_of(without) & is_gone
        return self._well_formed(self._located.filter(~is_gone).drop(_FILE, _START))

    def addressed_among(self, subset: Subset) -> DataFrame:
        return self._well_formed(self._scan(subset))

    def _hold(self, subset: Subset) -> HeldRows:
        """At least these rows, on the driver."""
        if self._held is None or subset - self._held[0]:
            if self._held and len(self._held[0]) <= _LISTED:
                subset += self._held[0]
            self._held = subset, self._collected(self._scan(subset))
        return self._held[1]

    def is_known_to_be_large(self) -> bool:
        return self.files is not None and Node.of(self.frame).size_in_bytes() > _FEW_ROWS_BYTES

    def prepare(self, subset: Subset) -> None:
        if len(subset) <= SMALL and not self._probes_scan:
            self._hold(subset)

    def everything(self) -> Subset:
        return Subset.of_blocks((run.first, run.size) for run in self._runs)

    def count(self) -> int:
        """Parquet knows it without numbering its rows."""
        if self._files_by_unit and "_runs" not in vars(self):
            with settings.using(self.frame.sparkSession, settings.ONE_JOB):
                return self.frame.count()
        return super().count()

    def places(self, subset: Subset) -> list[Place]:
        rows, values = self._row_numbers(subset), self._as_json(subset)
        by_file: dict[str | None, dict[int, str]] = defaultdict(dict)
        for (uri, row), value in zip(rows, values, strict=True):
            by_file[uri][row] = value
        places = {uri: self._places_in(uri, own) for uri, own in by_file.items()}
        return [places[uri][row] for uri, row in rows]

    def may_have_copies(self, subset: Subset) -> bool:
        return len(set(self._as_json(subset))) < len(subset)

    def _as_json(self, subset: Subset) -> list[str]:
        held = self._hold(subset).local().filter(_among(subset))
        as_text = held.select(ADDRESS, as_json_of(self.frame.columns))
        return [value for _, value in sorted(as_text.collect())]

    def _row_numbers(self, subset: Subset) -> list[tuple[str | None, int]]:
        """Each row's file, and how many rows come before it there."""
        if files := self._files_by_unit:
            numbers = (divmod(address % ORIGIN_SPAN, 1 << _ROW_BITS) for address in subset)
            return [(files[unit], row) for unit, row in numbers]
        firsts = [run.first for run in self._runs]
        runs = [self._runs[bisect_right(firsts, address) - 1] for address in subset]
        return [(r.uri, r.rows_before + a - r.first) for a, r in zip(subset, runs, strict=True)]

    def _places_in(self, uri: str | None, rows: Mapping[int, str]) -> dict[int, Place]:
        path, skipped = uri and without_scratch(real_file(local_path(uri))), 0
        if uri and self.files and has_lines(self.files):
            path, skipped = self._originals.get(local_path(uri), (path, 0))
            if lines := checked_lines(self.frame.sparkSession, uri, self.files, self._stored, rows):
                return {
                    row: Place(path, line + skipped, text, rows[row])
                    for row, (line, text) in lines.items()
                }
            self._has_lines = False
            note = f"The lines of {path} could not be told for sure, so its records are numbered."
            self.notes += [] if note in self.notes else [note]
        return {row: Place(path, row + 1, value, value) for row, value in rows.items()}

    def unreadable(self, failure: ReadFailure) -> dict[str, str]:
        uri = named_in(failure, self.frame.inputFiles())
        if uri is None:
            context = self.frame.sparkSession.sparkContext
            return unnamed_among(failure, context, self.frame.inputFiles())
        uris = [uri]
        if self.files and self.is_inferred and failure.mistyped_column:
            uris = drifted(self.frame, self.files.format, uri)
        return {local_path(uri): failure.reason for uri in uris}

    def reader(self) -> Reader:
        schema, files = self.frame.schema.json(), self.files
        if files is None or not self._has_lines or self._stored != self.frame.schema:
            return Reader("rows", {}, schema)
        return Reader(files.format, files.options, schema)

    def release(self) -> None:
        if self._cached is not None:
            self._cached.unpersist()

    def _collected(self, rows: DataFrame) -> HeldRows:
        """A column that some file holds in another type is null: the full run passed it by."""
        blank = self._drifted
        nulls = {name: F.lit(None).cast(rows.schema[name].dataType) for name in blank}
        self._meter.acted()
        try:
            return HeldRows(rows.withColumns(nulls) if nulls else rows)
        except SPARK_ERRORS as error:
            failure = read_failure(error)
            column = failure.mistyped_column if failure else None
            if column is None or column in blank or column not in rows.columns:
                raise
        self._drifted |= {column}
        self.notes.append(
            f"The files of {self.name} differ in the type of {column}: it shows null."
        )
        return self._collected(rows)

    def _scan(self, subset: Subset) -> DataFrame:
        rows = self._located
        if not subset:
            rows = rows.limit(0)
        elif self._files_by_unit:
            if len(subset) <= _LISTED:
                rows = rows.filter(_has_row_index_of(subset))
            units = {block % ORIGIN_SPAN >> _ROW_BITS for block, _ in subset.by_block()}
            rows = rows.filter(F.col(_FILE).isin([self._files_by_unit[unit] for unit in units]))
        return rows.filter(_among(subset)).drop(_FILE, _START)

    @cached_property
    def _stored(self) -> StructType:
        """The columns that are in the files, and not in the names of their folders."""
        partitions = catalyst.partition_columns(self.frame)
        return StructType([field for field in self.frame.schema if field.name not in partitions])

    @cached_property
    def _addressed(self) -> DataFrame:
        return self._well_formed(self._located.drop(_FILE, _START))

    def _well_formed(self, rows: DataFrame) -> DataFrame:
        return rows.filter(F.isnull(_MALFORMED)).drop(_MALFORMED) if self._is_strict else rows

    @cached_property
    def _located(self) -> DataFrame:
        """Written as text: each column object would take a dozen calls to the JVM."""
        frame, number = self.frame, "monotonically_increasing_id()"
        place = ["NULL", "0"] if self.files is None else [_PATH, "_metadata.file_block_start"]
        columns = ["*"]
        if self.files and self._is_strict:
            frame = self._lenient(self.files)
            # Spark parses only the columns in use, and only those can make a record malformed.
            # It wants one in use beside this one, and text never fails to parse.
            texts = [f.name for f in self._stored if f.dataType == StringType()]
            in_use = f"to_json(struct({quoted((texts or self._stored.names)[0])}))"
            is_parsed = f"{_MALFORMED} IS NOT NULL AND length({in_use}) > 0"
            columns = [*map(quoted, self.frame.columns)]
            columns.append(f"CASE WHEN {is_parsed} THEN {_MALFORMED} END AS {_MALFORMED}")
        if units := self._files_by_unit:
            unit = f"crc32({_PATH}) % {_UNITS}" if len(units) > 1 else f"{min(units)}L"
            number = f"shiftleft({unit}, {_ROW_BITS}) + _metadata.row_index"
        rows = frame.selectExpr(
            f"{place[0]} AS {_FILE}",
            f"{place[1]} AS {_START}",
            *columns,
            f"{number} + {self.origin * ORIGIN_SPAN}L AS {ADDRESS}",
        )
        if self.files is None:
            self._cached = rows.persist()  # Computed rows may come in another order each time.
        return rows

    @cached_property
    def _files_by_unit(self) -> dict[int, str]:
        """Parquet numbers its own rows, and such addresses let Spark skip files and row groups."""
        if self.files is None or self.files.format != "parquet":
            return {}
        uris = self.frame.inputFiles()
        units = {_unit_of(uri): uri for uri in (u.replace("file:///", "file:/", 1) for u in uris)}
        return units if len(units) == len(uris) else {}

    @cached_property
    def _runs(self) -> list[_Run]:
        self._meter.acted()
        if self._files_by_unit:
            return self._runs_of_files()
        counted = self._located.groupBy(
            _FILE, _START, F.shiftright(ADDRESS, _ROW_BITS).alias("unit")
        )
        with settings.using(self.frame.sparkSession, settings.ONE_JOB if self.files else {}):
            splits = counted.agg(F.min(ADDRESS), F.count(F.lit(1))).collect()
        runs, rows_before = [], defaultdict[str | None, int](int)
        for uri, _, _, first, size in sorted(splits, key=lambda split: split[1:3]):
            runs.append(_Run(first, size, uri, rows_before[uri]))
            rows_before[uri] += size
        return sorted(runs, key=lambda run: run.first)

    def _runs_of_files(self) -> list[_Run]:
        """Where files number their own rows, no row's address need be computed."""
        with settings.using(self.frame.sparkSession, settings.ONE_JOB):
            sizes = self.frame.groupBy(_PATH).count().collect()
        start = self.origin * ORIGIN_SPAN
        return sorted(_Run(start + (_unit_of(uri) << _ROW_BITS), n, uri, 0) for uri, n in sizes)

    def _lenient(self, files: Files) -> DataFrame:
        schema = StructType(list(self.frame.schema.fields)).add(_MALFORMED, "string")
        options = {**files.options, "mode": "PERMISSIVE", "columnnameofcorruptrecord": _MALFORMED}
        return self.frame.sparkSession.read.load(files.paths, files.format, schema, **options)


def _has_row_index_of(subset: Subset) -> Column:
    """Goes first, as it is far cheaper than testing every row's file name and address."""
    return _is_one_of("_metadata.row_index", [address % (1 << _ROW_BITS) for address in subset])


def _is_one_of(column: str, numbers: Sequence[int]) -> Column:
    """Spark writes a short IN list into its generated code, which each pass would compile anew."""
    listed = ", ".join(f"{number}L" for number in numbers)
    is_short = len(set(numbers)) <= _INLINED
    return F.expr(
        f"array_contains(array({listed}), {column})" if is_short else f"{column} IN ({listed})"
    )


def _unit_of(uri: str) -> int:
    return crc32(uri.encode()) % _UNITS


def _among(subset: Subset) -> Column:
    """A filter for these rows. With a join, Spark might move the job's own filters below it."""
    if len(subset) <= _LISTED:
        return _is_one_of(ADDRESS, list(subset) or [-1])
    if ranges := subset.ranges(_RANGES):
        return F.expr(" OR ".join(f"{ADDRESS} BETWEEN {r[0]}L AND {r[-1]}L" for r in ranges))
    units, words = [], []
    for unit, addresses in groupby(subset, lambda address: address >> _ROW_BITS):
        bits: dict[int, int] = defaultdict(int)
        for address in addresses:
            bits[address % (1 << _ROW_BITS) >> 5] |= 1 << (address & 31)
        units.append(unit)
        words.append([bits.get(number, 0) for number in range(max(bits) + 1)])
    bitmaps = F.map_from_arrays(
        constant(units, "array<long>"), constant(words, "array<array<long>>")
    )
    own = F.col(ADDRESS)
    bitmap = F.try_element_at(bitmaps, F.shiftright(own, _ROW_BITS))
    word = F.get(bitmap, F.shiftright(own % (1 << _ROW_BITS), 5).cast("int"))
    return F.coalesce(F.getbit(word, (own % 32).cast("int")) == 1, F.lit(False))

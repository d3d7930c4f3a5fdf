"""What one run of a job has written through Spark, and the way back from a file to its rows."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from pyspark import RDD
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from rowsift.dryrun.overlay import is_below, logical
from rowsift.dryrun.places import Places
from rowsift.spark import catalyst
from rowsift.spark.filescans import FileScan, file_scans, with_scans_replaced

Data = DataFrame | RDD[Any]


class Output(NamedTuple):
    target: str
    occurrence: int
    """From 0, among the writes to this target."""
    data: Data


def compute(data: Data) -> None:
    if isinstance(data, RDD):
        data.count()
    else:
        catalyst.compute_all(data)


class Writes:
    def __init__(self, places: Places, defers: bool) -> None:
        self._places, self._defers = places, defers
        self.outputs: list[Output] = []
        self.crashed: tuple[BaseException, Output] | None = None
        self.has_twin_tables = False
        self._counts: Counter[str] = Counter()
        self._file_counts: Counter[int] = Counter()
        self._deferred: list[Callable[[], None]] = []
        self._sources: dict[str, Output] = {}
        """By a file's name, which Spark makes unique."""
        places.overlay.before_use = self.catch_up

    def add(self, target: str, data: Data) -> Output:
        output = Output(target, self._counts[target], self.pinned(data))
        self._counts[target] += 1
        self.outputs.append(output)
        return output

    def perform(self, target: str, data: Data, write: Callable[[], str | None]) -> None:
        """`write` gives the URI of the folder that it wrote to, if any."""
        output = self.add(target, data)

        def now() -> None:
            with self.writing(output):
                self.note_files(output, write())

        if self._defers:
            self._deferred.append(now)
        else:
            now()

    def only_compute(self, target: str, data: Data) -> None:
        """The job's crashes still happen where they would."""
        self.perform(target, data, lambda: compute(data))

    def catch_up(self) -> None:
        deferred, self._deferred = self._deferred, []
        for write in deferred:
            write()

    def abandon_deferred(self) -> None:
        self._deferred.clear()

    @contextmanager
    def writing(self, output: Output) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.outputs = [other for other in self.outputs if other is not output]
            self.crashed = error, output
            raise

    def note_files(self, output: Output, folder: str | None) -> None:
        if folder and isinstance(output.data, DataFrame):
            new = [
                name
                for parent, _, names in os.walk(folder.removeprefix("file:"))
                for name in names
                if name.startswith("part-") and name not in self._sources
                if not os.path.islink(os.path.join(parent, name))
            ]
            self._sources |= dict.fromkeys(new, output)
            self._file_counts[id(output)] = len(new)

    def pinned(self, data: Any) -> Any:
        """The same rows, whatever the job does later to the tables that they come from."""
        overlay = self._places.overlay
        if not isinstance(data, DataFrame) or not self.has_twin_tables:
            return data
        pairs = []
        for scan in file_scans(data):
            root = scan.roots[0].removeprefix("file:")
            if scan.is_table and is_below(root, overlay.upper):
                pairs.append((scan, self._over(scan, data, scan.files)))
        return with_scans_replaced(data, [(scan, rows) for scan, rows in pairs if rows])

    def _over(self, scan: FileScan, like: DataFrame, files: list[str]) -> DataFrame | None:
        """The scan, of copies of these of its files."""
        root = os.path.commonpath([root.removeprefix("file:") for root in scan.roots])
        if not all(is_below(file, root) and os.path.exists(file) for file in files):
            return None
        view = self._places.overlay.snapshot([]) + logical(root)
        os.makedirs(view)
        for file in files:
            copy = os.path.join(view, os.path.relpath(file, root if root != file else root + "/.."))
            os.makedirs(os.path.dirname(copy), exist_ok=True)
            os.link(file, copy, follow_symlinks=False)
        return scan.reading(like, f"file:{view}")

    def traced(self, frame: DataFrame) -> tuple[DataFrame, bool]:
        """The frame over what was written, in place of the files, and whether that was all of them.

        This is lineage, and only a hint: a file format may change a value on the way.
        """
        pairs, is_complete = [], True
        for scan in file_scans(frame) if self.outputs else ():
            if is_below(scan.roots[0].removeprefix("file:"), self._places.overlay.folder):
                rows, is_whole = self._rows_of(scan, frame)
                pairs += [(scan, rows)] if rows else []
                is_complete &= is_whole
        return with_scans_replaced(frame, pairs), is_complete

    def _rows_of(self, scan: FileScan, like: DataFrame) -> tuple[DataFrame | None, bool]:
        names = {os.path.basename(file) for file in scan.files}
        sources = {id(o): o for name, o in self._sources.items() if name in names}
        older = [file for file in scan.files if os.path.basename(file) not in self._sources]
        parts, is_complete = [self._over(scan, like, older)] if older else [], True
        for output in sources.values():
            assert isinstance(output.data, DataFrame)
            written, is_whole = self.traced(output.data)
            parts.append(_shaped(written, scan.node.frame(like.sparkSession)))
            is_complete &= is_whole
        if not sources or None in parts:
            return None, False
        rows, *others = (part for part in parts if part)
        for other in others:
            rows = rows.union(other)
        # Of a write that is read in part, such as one partition, the hint has too many rows.
        read = Counter(id(self._sources.get(os.path.basename(file))) for file in scan.files)
        return rows, is_complete and all(read[key] == self._file_counts[key] for key in sources)


def _shaped(written: DataFrame, read: DataFrame) -> DataFrame | None:
    """The written columns as they were read back: by name, or failing that by position."""
    names, wanted = [name.lower() for name in written.columns], read.schema.fields
    if all(field.name.lower() in names for field in wanted):
        positions = [names.index(field.name.lower()) for field in wanted]
    elif len(names) == len(wanted):
        positions = list(range(len(names)))
    else:
        return None
    own, columns = written.toDF(*(f"c{n}" for n in range(len(names)))), []
    for position, field in zip(positions, wanted, strict=True):
        column = F.col(f"c{position}")
        is_same = own.schema[position].dataType.simpleString() == field.dataType.simpleString()
        columns.append((column if is_same else column.try_cast(field.dataType)).alias(field.name))
    return own.select(columns)

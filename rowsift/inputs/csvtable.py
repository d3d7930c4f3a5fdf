"""Open CSV files as people save them, and say how that differs from Spark's defaults."""

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path, PurePosixPath

from pyspark.sql import SparkSession
from pyspark.sql.types import StringType, StructField, StructType

from rowsift.core.errors import UsageError
from rowsift.core.text import counted
from rowsift.inputs import header, quoting
from rowsift.inputs.dialect import HEAD_BYTES, Dialect, not_utf8, sniff
from rowsift.inputs.options import advice, encoding, file_choice, is_on, spelled
from rowsift.inputs.spelling import spelling_of
from rowsift.inputs.streams import is_compressed, local_path, open_bytes
from rowsift.inputs.table import Original
from rowsift.spark.catalyst import Files

_HEAD_FILES = 8
_KEEP_BYTES = "surrogateescape"


@dataclass
class CsvTable:
    """`chosen` has the user's options. `open` fills in the rest."""

    spark: SparkSession
    name: str
    chosen: Mapping[str, str]
    originals: dict[str, Original] = field(default_factory=dict)
    is_checked: bool = False
    """Whether every line's quotes and encoding were looked at."""
    _dialect: Dialect = field(default_factory=Dialect)
    _remarks: list[str] = field(default_factory=list)

    def open(
        self, path: str, uris: list[str], partitions: list[str], scratch: Callable[[], Path]
    ) -> Files:
        heads = {uri: self._head(uri) for uri in uris[:_HEAD_FILES]}
        dialects = {uri: self._sniff(uri, head) for uri, head in heads.items()}
        self._merge(dialects)
        self.is_checked = len(heads) == len(uris) and max(map(len, heads.values())) < HEAD_BYTES
        # Inference reads everything anyway. With a schema, the scan waits until after the search.
        if not self.is_checked and "schema" not in self.chosen:
            self._check_throughout(Files("csv", [path], self._options))
        options = self._options
        if any(dialect.above or dialect.below for dialect in dialects.values()):
            path = str(scratch() / self.name)
            for uri in uris:
                dialect = dialects.get(uri) or self._sniff(uri, self._head(uri))
                self._copy(uri, dialect, partitions, Path(path))
            options = {k: v for k, v in options.items() if k not in file_choice(options)}
        return Files("csv", [path], options)

    def respelled(self, files: Files, schema: StructType) -> tuple[Files, StructType]:
        """With the dates and numbers that Spark has inferred to be text."""
        if not is_on(files.options, "inferschema"):
            return files, schema
        as_text = StructType([StructField(column, StringType()) for column in schema.names])
        lenient = {**files.options, "mode": "PERMISSIVE"}
        texts = self.spark.read.load(files.paths, "csv", as_text, **lenient)
        null, cells = files.options.get("nullvalue"), header.columns(self._dialect.records)
        samples = [[v for v in vs if v.strip() not in ("", null)] for vs in cells]
        spelling = spelling_of(self.name, texts, schema, samples, files.options)
        self._dialect.found |= spelling.found
        if typed := [f"{c} as {kind.simpleString()}" for c, kind in spelling.types.items()]:
            self._remarks.append(f"with {', '.join(typed)}")
        self._remarks += spelling.remarks
        options = files.options | {key.lower(): value for key, value in spelling.found.items()}
        fields = [StructField(f.name, spelling.types.get(f.name, f.dataType)) for f in schema]
        return files._replace(options=options), StructType(fields)

    def notes(self) -> list[str]:
        dialect = self._dialect
        parts = [f"with {spelled(dialect.found)}"] if dialect.found else []
        if dialect.above and "skiprows" not in self.chosen:
            parts.append(f"without {counted(dialect.above, 'line')} above its header")
        if dialect.below:
            parts.append("without the units below its header")
        if not (parts := parts + self._remarks):
            return []
        return [f"Departing from Spark's defaults, {self.name} was read {'; '.join(parts)}."]

    @property
    def _options(self) -> dict[str, str]:
        return self._dialect.options(self.chosen)

    def _head(self, uri: str) -> bytes:
        try:
            with open_bytes(self.spark, uri) as file:
                return file.read(HEAD_BYTES)
        except OSError:  # The job will meet it too, and that is a failure to explain.
            return b""

    def _sniff(self, uri: str, head: bytes) -> Dialect:
        return sniff(self.name, local_path(uri), head, self.chosen)

    def _merge(self, dialects: Mapping[str, Dialect]) -> None:
        """One reader takes all the files, and matches their columns by position."""
        merged = self._dialect
        named = [(local_path(uri), dialect) for uri, dialect in dialects.items() if dialect.names]
        for (first, one), (second, other) in pairwise(named):
            hint = "make it an input of its own"
            if one.found.get("sep") != other.found.get("sep"):
                raise UsageError(f"{second} has another separator than {first}: {hint}")
            names = [[name.strip().lower() for name in each.names] for each in (one, other)]
            if names[0] != names[1] and "enforceschema" not in self.chosen:
                raise UsageError(
                    f"{second} has another header than {first}: {hint}, or to match columns by "
                    f"position, {advice(self.name, enforceSchema='true')}"
                )
        for dialect in dialects.values():
            merged.found |= dialect.found
            merged.records += dialect.records
            merged.above = max(merged.above, dialect.above)
            merged.below = max(merged.below, dialect.below)

    def _check_throughout(self, files: Files) -> None:
        signs = quoting.signs_throughout(self.spark, files)
        if quoting.NOT_UTF8 in signs:
            raise UsageError(not_utf8(self.name, signs[quoting.NOT_UTF8]))
        self._dialect.found |= quoting.options_for(signs, files.options)
        self.is_checked = True

    def _copy(self, uri: str, dialect: Dialect, partitions: list[str], folder: Path) -> None:
        """Spark's reader cannot skip lines, so it gets a copy without them."""
        original = PurePosixPath(local_path(uri))
        levels = [part for part in original.parent.parts if part.partition("=")[0] in partitions]
        name = original.stem if is_compressed(self.spark, uri) else original.name
        copy = folder.joinpath(*levels, name)
        if str(copy) in self.originals:
            copy = copy.with_name(f"{len(self.originals)}-{name}")
        copy.parent.mkdir(parents=True, exist_ok=True)
        codec = encoding(self._options).removesuffix("-sig")
        units = range(dialect.above + 1, dialect.above + 1 + dialect.below)
        with (
            io.TextIOWrapper(open_bytes(self.spark, uri), codec, _KEEP_BYTES, "") as source,
            copy.open("w", encoding=codec, errors=_KEEP_BYTES, newline="") as target,
        ):
            lines = enumerate(source)
            target.writelines(line for n, line in lines if n >= dialect.above and n not in units)
        self.originals[str(copy)] = Original(local_path(uri), dialect.above + dialect.below)

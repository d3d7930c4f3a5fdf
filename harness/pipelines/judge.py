"""Judge answers about a pipeline on plain PySpark, with none of the code that found them."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from urllib.parse import unquote, urlsplit

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from datagen import Input, Manifest
from datagen.records import copy_records, record_lines, text_lines
from harness.answers import Answer, PackedLines, unpack
from harness.pipelines import plain
from subjects import Pipeline

# Each check is a run of the job, so further causes and records are checked by the manifest alone.
MOST_CAUSES = 3
MOST_LEFT_OUT = 12
_NAMED = 5

Places = frozenset[tuple[str, int]]
"""Records, each by its file's name in the manifest and its line."""


@dataclass(frozen=True)
class Score:
    """The judge's finding on one run. `verdict` is None if the run is right."""

    verdict: str | None
    is_false: bool = False
    """Whether it claims something untrue. Otherwise it only leaves something out."""
    precision: float | None = None
    recall: float | None = None


def _blamed_lines(answer: Answer) -> PackedLines:
    """A method that gives no roles blames all that it lists."""
    return answer.packed_lines if answer.culprits is None else answer.culprits


class PipelineJudge:
    """Judges runs on one data set, on which the plain job has the failures `failing`."""

    def __init__(
        self, spark: SparkSession, subject: Pipeline, folder: Path, failing: Collection[str]
    ) -> None:
        self._spark, self._subject, self._folder = spark, subject, folder
        self._failing = frozenset(failing)
        self._manifest = Manifest.load(folder)
        self._parts = {(folder / part.name).resolve(): part for part in self._manifest.parts}
        self._shown_by: dict[Places, frozenset[str]] = {}

    def score(self, answers: Sequence[Answer]) -> Score:
        if falsehood := next(filter(None, map(self._misquoted, answers)), None):
            return Score(falsehood, is_false=True)
        has_roles = any(answer.culprits is not None for answer in answers)
        blamed = self._blamed(answers)
        faults = [frozenset(self._manifest.planted(fault)) for fault in self._manifest.faults]
        planted: Places = frozenset().union(*faults)
        precision = len(blamed & planted) / len(blamed) if planted and blamed else None
        recall = len(blamed & planted) / len(planted) if planted else None

        falsehood = self._false_cause(answers)
        if has_roles and blamed and not falsehood:
            if planted and blamed - planted:
                falsehood = "it blames a record that was not planted"
            elif not planted and self._shown_without(blamed) >= self._failing:
                falsehood = "taking out its culprits is no cure"
        gap = None
        if not blamed:
            gap = "no answer"
        elif planted and not blamed & planted:
            gap = "it holds no planted record"
        elif any(fault & blamed and fault - blamed for fault in faults):
            gap = "it blames only a part of the fault"
        return Score(falsehood or gap, falsehood is not None, precision, recall)

    def blamed_as_text(self, answers: Sequence[Answer]) -> str:
        """The patterns, and the first of the listed records as `file:line`."""
        listed = sorted(
            (f"{Path(file).parent.name}/{Path(file).name}", line)
            for packed in {*map(_blamed_lines, answers)}
            for file, lines in unpack(packed).items()
            for line in lines
        )
        patterns = dict.fromkeys(" where ".join(own.pattern) for own in answers if own.pattern)
        named = [f"{file}:{line}" for file, line in listed[:_NAMED]]
        return "; ".join([*patterns, *named, *["..."] * (len(listed) > _NAMED)])

    def _misquoted(self, answer: Answer) -> str | None:
        texts = iter(answer.texts or ())
        for file, numbers in answer.lines.items():
            part = self._parts.get(Path(file).resolve())
            if part is None or (numbers and not 1 <= numbers.min() <= numbers.max() <= part.lines):
                return f"it names a line of {Path(file).name} that is not in the input"
            reported = [text for _, text in zip(numbers, texts, strict=False)]
            if reported and self._input_of(part.name).format != "parquet":
                lines = text_lines(Path(file))
                if reported != [lines[n - 1].decode("utf-8-sig", "replace") for n in numbers]:
                    return "its lines do not hold the reported text"
        return None

    def _blamed(self, answers: Sequence[Answer]) -> Places:
        """The culprits and a pattern's rows."""
        listed = map(_blamed_lines, answers)
        patterns = {own.pattern for own in answers if own.pattern}
        matching = (frozenset(self._matching(*pattern)) for pattern in patterns)
        return frozenset().union(*map(self._places, listed), *matching)

    def _false_cause(self, answers: Sequence[Answer]) -> str | None:
        causes = (own for own in answers if own.texts is not None and not own.is_cure)
        distinct = dict.fromkeys(self._places(cause.packed_lines) for cause in causes)
        for records in list(distinct)[:MOST_CAUSES]:
            if not (shown := self._shown(records) & self._failing):
                return "its records do not fail as the full run does"
            for record in Random(0).sample(sorted(records), min(len(records), MOST_LEFT_OUT)):
                if not (shown := shown - self._shown(records - {record})):
                    return "a record can be left out"
        return None

    def _matching(self, name: str, where: str) -> Iterator[tuple[str, int]]:
        given, folder = self._subject.inputs[name], self._folder / name
        if given.format == "lines":
            test = compile(where, "pattern", "eval")  # A report gives it as Python over `line`.
            for file, part in self._parts.items():
                lines = text_lines(file) if part.name.startswith(f"{name}/") else []
                for number, line in enumerate(lines, 1):
                    text = line.decode("utf-8-sig", "replace")
                    if eval(test, {"json": json, "line": text, "file": Path(part.name).name}):
                        yield part.name, number
            return
        rows = plain.table(self._spark, given, folder).selectExpr(
            "_metadata.file_path AS file",
            "_metadata.file_block_start AS start",
            "monotonically_increasing_id() AS id",
            f"({where}) AS matches",
        )
        row = F.row_number().over(Window.partitionBy("file").orderBy("start", "id"))
        found = rows.withColumn("row", row).filter("matches").groupBy("file")
        for uri, numbers in found.agg(F.collect_list("row")).collect():
            file = Path(unquote(urlsplit(uri).path)).resolve()
            places = record_lines(file, given)
            yield from ((self._parts[file].name, places[number - 1]) for number in numbers)

    def _shown(self, records: Places) -> frozenset[str]:
        if records not in self._shown_by:
            names = {name for name, _ in records}
            kept = {name: {line for own, line in records if own == name} for name in names}
            try:
                self._shown_by[records] = self._run_on(kept, partitions=1)
            except Exception:  # A few records may crash the job, which is another failure.
                self._shown_by[records] = frozenset()
        return self._shown_by[records]

    def _shown_without(self, records: Places) -> frozenset[str]:
        kept = {part.name: set(range(1, part.lines + 1)) for part in self._manifest.parts}
        for name, line in records:
            kept[name].discard(line)
        try:
            return self._run_on(kept, self._spark.sparkContext.defaultParallelism)
        except Exception:  # A crash in the place of a wrong output is no cure.
            return self._failing

    def _run_on(self, kept: dict[str, set[int]], partitions: int) -> frozenset[str]:
        """The job's failures on copies of its files that have only these lines."""
        spark, subject = self._spark, self._subject
        with TemporaryDirectory() as scratch, plain.shuffling_into(spark, partitions):
            for name in subject.inputs:
                Path(scratch, name).mkdir()
            for name, lines in kept.items():
                copy_records(self._folder / name, self._input_of(name), lines, Path(scratch, name))
            inputs = plain.opened(spark, subject, Path(scratch), partitions, self._schemas)
            try:
                return frozenset(plain.failures(spark, subject, inputs))
            except AnalysisException:  # The oracle reads a column that these records do not make.
                return frozenset(plain.failures(spark, subject, inputs, self._columns))

    @cached_property
    def _whole(self) -> dict[str, object]:
        return plain.opened(self._spark, self._subject, self._folder, 1)

    @cached_property
    def _schemas(self) -> dict[str, StructType]:
        return {name: own.schema for name, own in self._whole.items() if isinstance(own, DataFrame)}

    @cached_property
    def _columns(self) -> list[str]:
        return list(plain.result_of(self._spark, self._subject, self._whole).columns)

    def _places(self, packed: PackedLines) -> Places:
        lines = {
            self._parts[Path(file).resolve()].name: own for file, own in unpack(packed).items()
        }
        return frozenset((name, line) for name, own in lines.items() for line in own)

    def _input_of(self, part: str) -> Input:
        return self._subject.inputs[part.partition("/")[0]]

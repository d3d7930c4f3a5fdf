"""Time one run of one method, and describe it as a row."""

import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil
from pathlib import Path
from typing import Any, Generic, TypeVar

from pyspark.sql import SparkSession

import rowsift
from datagen import Manifest
from harness.answers import Answer, key_of
from harness.memory import PeakMemory
from harness.methods import ROLES
from harness.metrics import SparkMetrics
from harness.timing import Measurement, forget_earlier_runs
from rowsift import Report
from subjects import Pipeline, Subject

S = TypeVar("S", Subject, Pipeline)
_HEADROOM = 1.25
"""So that the noise of a first run does not leave the comparison open."""


@dataclass(frozen=True)
class MethodVariant:
    """A method, with at most one of its optimisations turned off."""

    method: str
    without: str | None = None


class DebuggingBench(ABC):
    """A job on one input, ready to be run by any method."""

    spark: SparkSession
    timeout_s: float

    @abstractmethod
    def failing_keys(self) -> list[str]:
        """Run the job on plain PySpark."""

    @abstractmethod
    def _debug(self, variant: MethodVariant) -> Report: ...

    def _limit(self, method: str) -> float:
        return self.timeout_s

    def measure(self, variant: MethodVariant) -> Measurement:
        forget_earlier_runs(self.spark)
        try:
            with SparkMetrics(self.spark) as metrics, PeakMemory() as peak:
                result = self._original() if variant.method == "original" else self._debug(variant)
        except Exception as error:  # A row, so that the other methods are still measured.
            traceback.print_exc()
            return Measurement({"status": "error", "problem": f"raised {type(error).__name__}"})
        measurement = self._describe(result) if isinstance(result, Report) else result
        measurement.row |= {"driver_peak_mb": peak.megabytes, **metrics.row}
        return measurement

    def _original(self) -> Measurement:
        start = time.perf_counter()
        failures = len(self.failing_keys())
        seconds = time.perf_counter() - start
        row = {"status": "ok", "capture_s": seconds, "total_s": seconds, "failures": failures}
        return Measurement(row, seconds)

    def _describe(self, report: Report) -> Measurement:
        answers = _answers(report)
        elapsed, limit = report.capture_seconds + report.total.seconds, self._limit(report.method)
        # A sampling method also stops early when it has read its share.
        is_spent = report.sampling is not None and elapsed < limit
        timed_out = report.status == "partial" and not answers and not is_spent
        # The limit covers the first run too; the bound on the search is what that run left of it.
        bound = max(limit - report.capture_seconds, 0.0)
        debug_s = bound if timed_out else report.first.seconds
        row = {
            "status": "timeout" if timed_out else "ok",
            "capture_s": report.capture_seconds,
            "debug_s": debug_s,
            "total_s": report.capture_seconds + debug_s,
            "blame_s": report.blame_seconds,
            "answer_s": debug_s + report.blame_seconds,
            "black_box": any("black box" in note for note in report.notes),
            "probes": report.first.probes,
            "spark_jobs": report.first.spark_jobs,
            "input_records": report.input_records,
            "traced_records": report.traced_records,
            "found_records": len(answers[0]) if answers else None,
            "failures": len(report.failures),
            "explain_all_s": report.total.seconds if report.complete else None,
            "explain_all_probes": report.total.probes if report.complete else None,
        }
        if sampling := report.sampling:
            del row["input_records"], row["failures"]  # Only the full run knows them.
            row |= {
                "found_records": row["found_records"] or 0,
                "seed": sampling.seed,
                "blocks": sampling.blocks,
                "fraction_read": sampling.fraction_read,
            }
        return Measurement(row, elapsed, answers, report.timeline)


@dataclass(frozen=True)
class InputBench(DebuggingBench, Generic[S]):
    """One subject on one of its data sets."""

    spark: SparkSession
    subject: S
    folder: Path
    partitions: int
    explain_all: Collection[str]
    """The methods that go on until every failing output has a cause."""
    timeout_s: float
    baseline_timeout_s: float | None = None
    seed: int = 0
    """Decides the order in which a sampling method reads the blocks."""
    plain_runs: list[list[str]] = field(init=False, default_factory=list)
    """The failures of each run of the plain job so far."""
    our_seconds: list[float] = field(init=False, default_factory=list)

    @cached_property
    def manifest(self) -> Manifest:
        return Manifest.load(self.folder)

    @cached_property
    def files(self) -> list[Path]:
        """By name. Spark would list the folder in the file system's order, and so move a fault."""
        return [Path(self.folder, part.name) for part in self.manifest.parts]

    def measure(self, variant: MethodVariant) -> Measurement:
        measurement = super().measure(variant)
        measurement.row["timeout_s"] = self._limit(variant.method)
        if variant.method == ROLES.ours:
            self.our_seconds.append(measurement.seconds)
        measurement.row["explain_all"] = variant.method in self.explain_all
        measurement.row["stored_bytes"] = sum(file.stat().st_size for file in self.files)
        return measurement

    def _limit(self, method: str) -> float:
        """A baseline that was stopped sooner than our method ended might have been the faster."""
        if method in (ROLES.ours, ROLES.ours_sampled) or not self.baseline_timeout_s:
            return self.timeout_s
        return max(self.baseline_timeout_s, ceil(_HEADROOM * max(self.our_seconds, default=0)))

    def failing_keys(self) -> list[str]:
        self.plain_runs.append(self._run_plainly())
        return self.plain_runs[-1]

    @abstractmethod
    def _run_plainly(self) -> list[str]: ...

    def _call(
        self, variant: MethodVariant, job: Any, inputs: Any, faulty: Any, key: str | None = None
    ) -> Report:
        return rowsift.debug(
            job,
            inputs,
            faulty,
            key=key,
            spark=self.spark,
            method=variant.method,
            without=(variant.without,) if variant.without else (),
            explain_all=variant.method in self.explain_all,
            timeout=self._limit(variant.method),
            seed=self.seed,
            steps=False,
        )


@dataclass(frozen=True)
class SubjectBench(InputBench[Subject]):
    """A job on one RDD of lines."""

    @property
    def _path(self) -> str:
        return ",".join(map(str, self.files))

    def _run_plainly(self) -> list[str]:
        lines = self.spark.sparkContext.textFile(self._path, self.partitions)
        failing = self.subject.job(lines=lines).filter(self.subject.faulty).collect()  # type: ignore[call-arg]
        return [key_of(output) for output in failing]

    def _debug(self, variant: MethodVariant) -> Report:
        inputs = {"lines": rowsift.lines(self._path, self.partitions)}
        return self._call(variant, self.subject.job, inputs, self.subject.faulty)


def _answers(report: Report) -> list[Answer]:
    if report.traces:
        return [
            Answer.trace(
                repr(trace.failure.key),
                {str(file): lines for (_, file), lines in trace.lines.items()},
            )
            for trace in report.traces
        ]
    return [
        Answer.cause(
            repr(cause.failure.key),
            [(str(record.file), record.line or 0, record.text) for record in cause.records],
        )
        for cause in report.causes
        if cause.minimal  # The rest are searches that a time-out cut short.
    ]

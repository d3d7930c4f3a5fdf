"""What a debugging run found, and what it cost."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from pyroaring import BitMap64

FORMAT = 1

Status = Literal["found", "no_fault", "unexplained", "partial", "flaky"]
Role = Literal["culprit", "witness"]


@dataclass(frozen=True)
class Failure:
    """A wrong output of the full run. `key` is None for an output that has none."""

    kind: Literal["output"]
    summary: str
    key: Any


@dataclass(frozen=True)
class Record:
    """An input record. `line` counts from 1. Only the method `rowsift` assigns a role."""

    input: str
    file: str | None
    line: int
    text: str
    role: Role | None


@dataclass(frozen=True)
class Cause:
    failure: Failure
    minimal: bool
    records: list[Record]


@dataclass(frozen=True)
class Trace:
    """Titian's answer: the line numbers, by (input, file), of all that fed one failure."""

    failure: Failure
    lines: dict[tuple[str, str | None], BitMap64]

    def __len__(self) -> int:
        return sum(map(len, self.lines.values()))


@dataclass(frozen=True)
class Cost:
    """Work done after the first run."""

    seconds: float
    probes: int
    spark_jobs: int


@dataclass(frozen=True)
class Report:
    status: Status
    method: str
    failures: list[Failure]
    causes: list[Cause]
    traces: list[Trace]
    capture_seconds: float
    first: Cost
    """Up to the first confirmed answer, or to the end if there is none."""
    total: Cost
    complete: bool
    """Whether every failing output has its answer."""
    input_records: int
    traced_records: int
    """How many records the search for the first answer began with."""
    timeline: list[tuple[float, int]] = field(repr=False)
    """(seconds since the first run, candidates left), up to the first answer."""
    notes: list[str]

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "status": self.status,
            "method": self.method,
            "causes": [
                {
                    "failure": {"kind": cause.failure.kind, "summary": cause.failure.summary},
                    "minimal": cause.minimal,
                    "records": [asdict(record) for record in cause.records],
                }
                for cause in self.causes
            ],
            "seconds": {"capture": self.capture_seconds, "debug": self.first.seconds},
            "probes": self.first.probes,
            "spark_jobs": self.first.spark_jobs,
            "notes": self.notes,
        }

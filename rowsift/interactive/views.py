"""What the user gets back, and how it prints."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from rowsift.core.errors import UsageError
from rowsift.core.oracle import Test, compile_test
from rowsift.core.text import counted, short_path
from rowsift.inputs.source import Place
from rowsift.interactive.excerpts import PackedRecord, pack, shown, unpack
from rowsift.interactive.operators import Operator
from rowsift.spark.classic import RDD

SHOWN = 10
_PRINTED = 20


def printable(text: str) -> str:
    """Escape the characters that could move the cursor or fake a line, as `repr` does."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def place_name(place: Place) -> str:
    return f"{short_path(place.file)}:{place.line}" if place.file else f"record {place.line}"


def as_test(test: Test | str, what: str) -> Test:
    if not isinstance(test, str) and not callable(test):
        raise UsageError(f"{what} must be a function, or a Python expression over `out`")
    return compile_test(test, what)


def check_limit(limit: int) -> int:
    if not isinstance(limit, int) or limit < 0:
        raise UsageError(f"the limit must be a whole number of at least 0, not {limit!r}")
    return limit


class Records(list[Any]):
    """A few records. `total` is the number of all, if they were counted."""

    def __init__(self, records: Iterable[Any], total: int | None = None) -> None:
        super().__init__(records)
        self.total = total

    def __repr__(self) -> str:
        heading = counted(len(self) if self.total is None else self.total, "record")
        lines = [printable(shown(record)) for record in self[:_PRINTED]]
        return "\n  ".join([heading, *lines, *more(self.total or len(self), len(lines))])


def more(total: int, listed: int) -> list[str]:
    return [f"and {total - listed:,} more"] if total > listed else []


def overview(rdd: RDD[Any]) -> Records:
    """Compute every record, count them, and fetch the first few."""

    def of_partition(records: Iterable[Any]) -> Iterator[tuple[int, list[PackedRecord]]]:
        count, first = 0, []
        for count, record in enumerate(records, 1):
            if count <= SHOWN:
                first.append(pack(record))
        yield count, first

    parts = rdd.mapPartitions(of_partition).collect()
    first = [record for _, records in parts for record in records][:SHOWN]
    return Records(map(unpack, first), sum(count for count, _ in parts))


@dataclass(frozen=True)
class TraceStep:
    """The records of a trace at one operator."""

    operator: Operator
    records: Records
    """Those that leave the operator and lie on the way."""
    places: list[Place]
    """At an input, where each of `records` is."""

    @property
    def count(self) -> int:
        return self.records.total or 0

    def __repr__(self) -> str:
        lines = [f"{place_name(place)}  {shown(place.text)}" for place in self.places]
        lines = lines or list(map(shown, self.records))
        heading = f"{self.operator}: {counted(self.count, 'record')}"
        return "\n    ".join(map(printable, [heading, *lines, *more(self.count, len(lines))]))


@dataclass(frozen=True)
class Trace:
    """The records between an output and its input lines, operator by operator."""

    direction: Literal["backward", "forward"]
    steps: list[TraceStep]
    """In the direction of the trace. Empty if no record was chosen."""

    @property
    def places(self) -> list[Place]:
        """The input lines that the steps show."""
        return [place for step in self.steps for place in step.places]

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.steps)) or "No record matches."

    def to_json(self) -> dict[str, Any]:
        steps = [
            {
                "operator": step.operator.number,
                "name": step.operator.name,
                "site": step.operator.site,
                "count": step.count,
                "records": list(map(shown, step.records)),
                "places": [{"file": p.file, "line": p.line, "text": p.text} for p in step.places],
            }
            for step in self.steps
        ]
        status = "found" if steps else "no_match"
        return {"format": 1, "status": status, "direction": self.direction, "steps": steps}

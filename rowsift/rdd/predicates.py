"""The parts of a line of text that a pattern may test, and such a pattern as Python."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from rowsift.core.survey import BELOW_ZERO, Condition

_SEPARATORS = "\t|;, "
_MOST_PARTS = 40
_MOST_LINES = 0.8


class LineFormat(NamedTuple):
    """Lines are split at the separator, or without one, read as JSON objects."""

    separator: str | None
    parts: list[Any]
    """Positions, or keys."""

    def values(self, line: str) -> list[str | None]:
        if self.separator is not None:
            split = line.split(self.separator)
            return [split[n] if n < len(split) else None for n in self.parts]
        whole = _object(line)
        return [
            json.dumps(whole[key]) if whole.get(key) is not None else None for key in self.parts
        ]

    def name(self, part: Any) -> str:
        if self.separator is None:
            return f"json.loads(line).get({part!r})"
        return f"line.split({self.separator!r})[{part}]"


def layout_of(lines: Sequence[str]) -> LineFormat:
    objects = [whole for line in lines if (whole := _object(line))]
    if len(objects) >= _MOST_LINES * len(lines):
        keys = Counter(key for whole in objects for key in whole)
        return LineFormat(None, [key for key, _ in keys.most_common(_MOST_PARTS)])
    for separator in _SEPARATORS:
        counts = sorted(line.count(separator) for line in lines)
        if counts[int(len(counts) * (1 - _MOST_LINES))]:
            return LineFormat(
                separator, list(range(min(counts[len(counts) // 2] + 1, _MOST_PARTS)))
            )
    return LineFormat(_SEPARATORS[0], [0])


def passes(condition: Condition, value: str | None) -> bool:
    """The quarantine's filter makes the same test."""
    if condition.values:
        return value in condition.values
    try:
        return (
            float(condition.low or "-inf") <= float(value or "") <= float(condition.high or "inf")
        )
    except ValueError:
        return False


def as_python(condition: Condition, name: str, is_json: bool) -> str:
    _, values, low, high = condition
    if not values:
        number = name if is_json else f"float({name})"
        if high == BELOW_ZERO:
            return f"{number} < 0"
        if low is None or high is None:
            return f"{number} <= {high}" if low is None else f"{number} >= {low}"
        return f"{low} <= {number} <= {high}"
    shown = tuple(json.loads(value) if is_json and value else value for value in values)
    return f"{name} in {shown!r}" if shown[1:] else f"{name} == {shown[0]!r}"


def _object(line: str) -> dict[str, Any]:
    try:
        return json.loads(line) if line.lstrip().startswith("{") else {}
    except (ValueError, RecursionError):
        return {}

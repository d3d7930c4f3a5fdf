"""Cut an operator's rows down to the columns and elements that matter to a failure."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from pyspark.sql import Row

from rowsift.core.fields import Path, path_text
from rowsift.search.ranking import unusualness
from rowsift.spark.flow import WrittenOperator
from rowsift.sql.dataflow import Dataflow
from rowsift.sql.oracle import shown

_SPARKS_OWN = re.compile(r"_we?\d+|_gen_input_\d+|spark_grouping_id")
_MOST_ROWS = 3
_MOST_COLUMNS = 6


def excerpts(
    operator: WrittenOperator, rows: Sequence[Row], flow: Dataflow, keys: set[int]
) -> list[str] | None:
    """None if the operator works row by row, and does nothing to what matters."""
    followed = {column for column, trails in flow.trails.items() if trails}
    matter = followed & flow.reaching or followed | flow.reaching
    reads = [read for read in operator.reads if not read.only_passes]
    is_by_value = bool(followed & flow.reaching)
    touches = any(matter & {*r.into} or (r.column in matter and not is_by_value) for r in reads)
    if matter and rows and not touches and operator.kind in ("Filter", "Generate", "Project"):
        return None
    wanted = matter | keys | {read.column for read in reads if matter & {*read.into}}
    if not is_by_value:
        wanted |= {read.column for read in reads if read.role == "test"}
    wanted -= {column for column, name in operator.names.items() if _SPARKS_OWN.fullmatch(name)}
    places = [n for n, column in enumerate(operator.output) if column in wanted]
    paths = [
        (n, trail.path if trail else ())
        for n in (places if matter and places else range(len(operator.output)))
        for trail in flow.trails.get(operator.output[n]) or [None]  # type: ignore[list-item]
    ]
    paths = list(dict.fromkeys(paths))
    first = sorted(paths, key=lambda each: operator.output[each[0]] not in matter)[:_MOST_COLUMNS]
    paths = [each for each in paths if each in first]
    names = [path_text((operator.names[operator.output[n]], *path)) for n, path in paths]
    table = [[_at(row[n], path) for n, path in paths] for row in rows]
    telling = [place for place, (n, _) in enumerate(paths) if operator.output[n] in matter]
    lines = [
        ", ".join(f"{name}={shown(value)}" for name, value in zip(names, row, strict=True))
        for row in _oddest(table, telling)
    ]
    return lines + [f"and {len(table) - len(lines):,} more"] * (len(table) > len(lines))


def _oddest(table: list[list[Any]], places: Sequence[int]) -> list[list[Any]]:
    """Of many rows, such as an array's elements, the one whose values stand out."""
    if len(table) <= _MOST_ROWS:
        return table
    scores = unusualness([[tuple(_comparable(row[n]) for n in places)] for row in table])
    best = max(scores)
    far = [row for row, score in zip(table, scores, strict=True) if score >= best / 2]
    return far[:_MOST_ROWS]


def _comparable(value: Any) -> float:
    """A number for any value. Text that is no number differs from text that is one."""
    if isinstance(value, str):
        return float(not value.lstrip("-").replace(".", "", 1).isdigit())
    return float(value) if isinstance(value, int | float | Decimal) else float(value is None) * 1e18


def _at(value: Any, path: Path) -> Any:
    for step in path:
        if isinstance(step, str):
            value = value[step] if isinstance(value, Row) and step in value.__fields__ else None
        elif isinstance(step, int):
            value = value[step] if isinstance(value, list) and step < len(value) else None
        else:
            entries = value.items() if isinstance(value, dict) else ()
            value = next((v for key, v in entries if step.text in (repr(key), str(key))), None)
    return value

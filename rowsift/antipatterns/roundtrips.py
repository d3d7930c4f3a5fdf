"""Follow collected rows through the driver, by changing their number and seeing what changes.

This reads no source code, so it follows them through any comprehension, helper or library.
"""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from rowsift.antipatterns.findings import Finding, at
from rowsift.antipatterns.sample_run import ActionCall, SampleRun

Edit = Callable[[Any], Any]
Rerun = Callable[[ActionCall, Edit], SampleRun]

# Fewer bytes than this may come of other values, and not of fewer rows.
_NOISE_BYTES = 8


def _first(rows: Any, count: int) -> Any:
    if isinstance(rows, dict):
        kept = rows.copy()  # Of the same type, with a defaultdict's factory.
        for key in islice(rows, count, None):
            del kept[key]
        return kept
    return rows[:count]


def _one(rows: Any) -> Any:
    return _first(rows, int(len(rows) > 1))


def _half(rows: Any) -> Any:
    return _first(rows, len(rows) // 2)


def _twice(rows: Any) -> Any:
    """Double the rows, for a job that breaks on fewer. A dict cannot hold copies."""
    if isinstance(rows, dict):
        raise TypeError("keys are unique")
    return rows * 2 if isinstance(rows, list) else rows.take([*range(len(rows))] * 2)


def round_trips(first: SampleRun, replay: Rerun) -> Iterator[Finding | str]:
    """The findings, and a sentence for each pair of calls that stays in doubt."""
    for back, shipment in first.shipments.items():
        if shipment.columns & first.plans.broadcast_columns:
            continue  # A broadcast join takes its small side through the driver in any case.
        for out in (call for call in first.collections if call in shipment.after):
            feeds = out in shipment.same_as or _feeds(first, replay, out, back)
            if feeds:
                yield _finding(out, back)
            elif feeds is None:
                yield (
                    f"The sample does not show whether the rows of {out.method} at {out.place}"
                    f" go back through {back.method} at {back.place}."
                )


def _feeds(first: SampleRun, replay: Rerun, out: ActionCall, back: ActionCall) -> bool | None:
    rows, collection = first.shipments[back].rows, first.collections[out]
    if not rows:
        return None
    if not collection.rows:
        return None if collection.is_cut else False
    for edit in (_one, _half, _twice):
        if shipment := replay(out, edit).shipments.get(back):
            return shipment.rows > rows if edit is _twice else shipment.rows < rows
    return None


def growing_closures(first: SampleRun, replay: Rerun, limit: int) -> Iterator[str]:
    """A closure that holds rows collected from a sample may be small on the sample alone."""
    small = {place: closure for place, closure in first.closures.items() if closure.size <= limit}
    for out, collection in first.collections.items():
        if collection.is_cut:
            for place, fewer in replay(out, _one).closures.items():
                for name, size in small[place].variables.items() if place in small else ():
                    if size - fewer.variables.get(name, size) > _NOISE_BYTES:
                        yield (
                            f"The function at {place} captures `{name}`, which grows with the rows"
                            f" of {out.method} at {out.place}. Its size is known only for the"
                            f" sample ({size:,} bytes): broadcast it, or lint a larger sample."
                        )


def _finding(out: ActionCall, back: ActionCall) -> Finding:
    if out.method in ("toPandas", "toArrow"):
        steps = "with column expressions, or with mapInPandas or applyInPandas"
    elif back.method == "createDataFrame":
        steps = "with select, filter and groupBy (createDataFrame also takes an RDD)"
    else:
        steps = "with map, filter and reduceByKey (a DataFrame has .rdd)"
    file, line = at(out.place)
    return Finding(
        "round_trip",
        *at(back.place),
        f"The rows that {out.method} brings to the driver at {out.place} go back through"
        f" {back.method}. They must all fit in the driver, and travel back inside the tasks.",
        f"Drop both calls, and do the work between them on the cluster, {steps}. To change the"
        " number of partitions use repartition, and to reuse a result use cache.",
        {"collected_by": out.method, "file": file, "line": line, "returned_by": back.method},
    )

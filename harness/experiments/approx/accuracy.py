"""Compare an approximate answer with the plain job's."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from harness.files import Row
from rowsift.approx import Approximation


class Truth(NamedTuple):
    """The plain job's answer, which an approximate one is compared with."""

    values: dict[Any, Any]
    """Of the largest keys, and of all that were watched."""
    sizes: list[Any]
    """Of the largest keys, sorted. Keys that tie at the limit may differ between runs."""
    keys: int


def accuracy(result: Approximation, truth: Truth, size: Callable[[tuple[Any, Any]], Any]) -> Row:
    """`error` and `bound` are the worst among the watched keys."""
    found = {key: estimate.value for key, estimate in result.estimates.items()}
    watched = {key: result.estimates[key] for key in result.watched}
    row: Row = {
        "blocks": result.blocks,
        "blocks_read": result.blocks_read,
        "waves": len(result.waves),
        "ran_exact": result.status == "exact",
        "bound": result.bound,
        "key_recall": result.keys_seen / truth.keys if truth.keys else None,
        "note": next((each.reason for each in watched.values() if each.reason), None),
    }
    if result.status == "exact":
        shared = found.keys() & truth.values.keys()
        if not (
            result.keys_seen == truth.keys
            and _same(sorted(map(size, found.items())), truth.sizes)
            and all(_same(found[key], truth.values[key]) for key in shared)
        ):
            row["problem"] = "the exact answer differs from the plain job's"
    if not watched.keys() <= truth.values.keys():
        return row | {"problem": "a key that the plain job does not have"}
    if result.aggregate == "set":
        return row | _recall(found, truth.values)
    pairs = [(each, truth.values[key]) for key, each in watched.items()]
    errors = [abs(e.value - true) / abs(true) for e, true in pairs if true and e.value is not None]
    held = [
        e.low <= true <= e.high or _same(e.value, true) for e, true in pairs if e.low is not None
    ]
    return row | {
        "error": max(errors, default=None),
        "covered": sum(held) / len(held) if held else None,
    }


def _recall(found: dict[Any, Any], truth: dict[Any, Any]) -> Row:
    pairs = [(set(found.get(key, ())), set(members)) for key, members in truth.items()]
    if not all(own <= members for own, members in pairs):
        return {"problem": "a member that the plain job does not have"}
    recall = sum(len(own) for own, _ in pairs) / max(sum(len(all_) for _, all_ in pairs), 1)
    return {"recall": recall, "error": 1 - recall}


def _same(one: Any, other: Any) -> bool:
    """Two plain runs may add up their partitions' floats in different orders."""
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same, one, other))
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=1e-12)
    return type(one) is type(other) and bool(one == other)

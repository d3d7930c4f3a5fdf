"""Fold pairs by key, in a dictionary. Without a combiner, a key's result is its list of values."""

from collections.abc import Iterable
from typing import Any

from pyspark.resultiterable import ResultIterable

from rowsift.rdd.plan.model import Combiner, Function

ByKey = dict[Any, Any]


def fold_pairs(by_key: ByKey, pairs: Iterable[Any], combiner: Combiner | None) -> None:
    """Add each pair's value to its key's result."""
    if combiner is None:
        find = by_key.get
        for key, value in pairs:
            if (values := find(key)) is None:
                by_key[key] = [value]
            else:
                values.append(value)
        return
    create, add = combiner.create, combiner.add
    for key, value in pairs:
        by_key[key] = add(by_key[key], value) if key in by_key else create(value)


def merge_partials(by_key: ByKey, partials: Iterable[Any], merge: Function) -> None:
    """Merge (key, partial aggregate) pairs into the keys' results."""
    for key, part in partials:
        by_key[key] = merge(by_key[key], part) if key in by_key else part


def merge_function(combiner: Combiner | None) -> Function:
    """The function that merges two partial aggregates of one key."""
    return combiner.merge if combiner else list.__iadd__


def shuffle_results(items: Iterable[Any], combiner: Combiner | None) -> Iterable[tuple[Any, Any]]:
    """Folded (key, result) pairs as the job gets them: PySpark wraps each group."""
    return items if combiner else ((key, ResultIterable(values)) for key, values in items)

"""Copy records for each reader, since users' functions may change their arguments."""

import marshal
import pickle
from collections.abc import Iterable
from itertools import repeat
from typing import Any

from pyspark import cloudpickle


def private_copies(records: list[Any], count: int) -> Iterable[list[Any]]:
    """Give `count` copies of the records. Immutable records are shared instead."""
    if _are_immutable(records):
        return repeat(records, count)
    return map(pickle.loads, repeat(cloudpickle.dumps(records), count))


def private_copy(records: list[Any]) -> list[Any]:
    if _are_immutable(records):
        return records
    copy: list[Any] = pickle.loads(cloudpickle.dumps(records))
    return copy


def _are_immutable(records: list[Any]) -> bool:
    if all(type(record) is str for record in records):
        return True
    try:
        hash(tuple(records))  # No list, set or dictionary, at any depth.
        marshal.dumps(records, 2)  # And only built-in types.
    except (TypeError, ValueError):
        return False
    return True

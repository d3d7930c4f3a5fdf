"""Refine a block's lineage to records, by running its stage again and watching some keys."""

import zlib
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, NamedTuple

from rowsift.core.addresses import key_id, origin_of
from rowsift.rdd.plan import Plan
from rowsift.rdd.stages.copies import private_copy
from rowsift.rdd.stages.tasks import numbered
from rowsift.search.ranking import ranked

_UNUSUAL = 256


class ReplayedRecord(NamedTuple):
    """An input record that fed a watched key, with the values that it gave."""

    address: int
    group: tuple[int, Any]
    """The shuffle and the key that it fed."""
    values: list[Any]


def replay_block(
    plan: Plan, block: int, records: list[Any], is_watched: Callable[[int, Any], bool]
) -> list[ReplayedRecord]:
    """Replay a block, and give those of its records that feed a watched key."""
    cursor = [block]
    found: dict[tuple[int, int, Any], list[Any]] = defaultdict(list)
    for origin, stage in plan.stages.items():
        for branch in plan.without_sorts(stage.branches) if plan.shuffle(origin) else ():
            if branch.origin == origin_of(block):
                try:
                    for key, value in branch.apply(numbered(private_copy(records), cursor, block)):
                        if is_watched(origin, key):
                            found[cursor[0], origin, key].append(value)
                except (Exception, SystemExit):
                    continue  # This block crashes too, but another crash ended the job first.
    return [
        ReplayedRecord(at, (origin, key), values) for (at, origin, key), values in found.items()
    ]


def every_key(_origin: int, _key: Any) -> bool:
    return True


def is_among(groups: Collection[tuple[int, Any]], origin: int, key: Any) -> bool:
    return (origin, key) in groups


def most_unusual_first(found: list[ReplayedRecord]) -> list[ReplayedRecord]:
    return ranked(found, lambda suspect: suspect.values)


def refine(
    plan: Plan, key_ids: Collection[int], blocks: Iterable[tuple[int, list[Any]]]
) -> Iterator[tuple[bytes, list[ReplayedRecord]]]:
    """Replay blocks on an executor.

    Gives the packed addresses of all records that fed the keys, and some of the records to rank.
    """
    addresses = array("Q")
    notable: list[ReplayedRecord] = []
    ordinary: list[ReplayedRecord] = []
    for block, records in blocks:
        found = replay_block(plan, block, records, lambda at, key: key_id(at, key) in key_ids)
        addresses.extend(suspect.address for suspect in found)
        notable = most_unusual_first(notable + found)[:_UNUSUAL]
        ordinary += found[: 2 * _UNUSUAL - len(ordinary)]
    yield zlib.compress(addresses, 1), notable + ordinary

"""Refine a block's tag to records, by running the block's stage again and watching some keys."""

import zlib
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, NamedTuple

from rowsift.core.addresses import key_tag, origin_of
from rowsift.rdd.lineage.ranking import ranked
from rowsift.rdd.local import copied
from rowsift.rdd.plan import Plan

_UNUSUAL = 32


class Suspect(NamedTuple):
    address: int
    group: tuple[int, Any]
    """The shuffle and the key that it fed."""
    values: list[Any]


def suspects(
    plan: Plan, block: int, records: list[Any], is_watched: Callable[[int, Any], bool]
) -> list[Suspect]:
    address = block

    def numbered() -> Iterator[Any]:
        nonlocal address
        for address, record in enumerate(copied(records), block):  # noqa: B007
            yield record

    found: dict[tuple[int, int, Any], list[Any]] = defaultdict(list)
    for origin, stage in plan.stages.items():
        for branch in plan.without_sorts(stage.branches) if plan.shuffle(origin) else ():
            if branch.origin == origin_of(block):
                try:
                    for key, value in branch.apply(numbered()):
                        if is_watched(origin, key):
                            found[address, origin, key].append(value)
                except Exception:
                    continue  # A crash of its own, in a job that another crash ended first.
    return [Suspect(at, (origin, key), values) for (at, origin, key), values in found.items()]


def by_values(found: list[Suspect]) -> list[Suspect]:
    return ranked(found, lambda suspect: suspect.values)


def refine(
    plan: Plan, key_tags: Collection[int], blocks: Iterable[tuple[int, list[Any]]]
) -> Iterator[tuple[bytes, list[Suspect]]]:
    """On an executor: the packed addresses of all that fed the keys, and some to rank."""
    addresses = array("Q")
    notable: list[Suspect] = []
    ordinary: list[Suspect] = []
    for block, records in blocks:
        found = suspects(plan, block, records, lambda at, key: key_tag(at, key) in key_tags)
        addresses.extend(suspect.address for suspect in found)
        notable = by_values(notable + found)[:_UNUSUAL]
        ordinary += found[: 2 * _UNUSUAL - len(ordinary)]
    yield zlib.compress(addresses, 1), notable + ordinary

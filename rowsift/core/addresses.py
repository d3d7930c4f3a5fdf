"""Lineage IDs: 63-bit numbers that say where a record came from.

The top bits hold the origin, an input or a stage of the plan. The ID of an input's record is its
address (partition, block, index). That of a block is the address of its first record, and that of a
shuffle's result is a hash of its key.
"""

from collections.abc import Collection
from itertools import chain
from types import NoneType
from typing import Any

_INDEX_BITS = 20
_BLOCK_BITS = 18
_PARTITION_BITS = 17
_ORIGIN_SHIFT = _INDEX_BITS + _BLOCK_BITS + _PARTITION_BITS

BLOCK_SPAN = 1 << _INDEX_BITS
ORIGIN_SPAN = 1 << _ORIGIN_SHIFT
MAX_PARTITIONS = 1 << _PARTITION_BITS
MAX_ORIGINS = 1 << (63 - _ORIGIN_SHIFT)


def block_address(origin: int, partition: int, block: int) -> int:
    return origin << _ORIGIN_SHIFT | (partition << _BLOCK_BITS | block) << _INDEX_BITS


def origin_of(lineage_id: int) -> int:
    return lineage_id >> _ORIGIN_SHIFT


def block_of(address: int) -> int:
    return address & -BLOCK_SPAN


def position_of(address: int) -> tuple[int, int, int]:
    """The partition, the block within it, and the index within that."""
    block, index = divmod(address % ORIGIN_SPAN, BLOCK_SPAN)
    return *divmod(block, 1 << _BLOCK_BITS), index


def ids_of_keys(origin: int, keys: Collection[Any]) -> list[int]:
    """The lineage IDs of a shuffle's keys. Executors share a hash seed, and the driver does not.

    Keys whose hashes collide share a lineage ID. That can enlarge a trace, and never shrinks one.
    """
    # Before Python 3.12, the hash of None is its address in memory.
    stable = map(_without_none, keys) if _may_hold_none(keys) else keys
    base, mask = origin << _ORIGIN_SHIFT, ORIGIN_SPAN - 1
    # Hashing in a tuple mixes the bits: 3.0 and 3.5 differ only in those that we cut off.
    return [base | number & mask for number in map(hash, zip(stable))]


def key_id(origin: int, key: Any) -> int:
    return origin << _ORIGIN_SHIFT | hash((_without_none(key),)) & (ORIGIN_SPAN - 1)


def _may_hold_none(keys: Collection[Any]) -> bool:
    kinds = set(map(type, keys))
    if kinds == {tuple}:
        return _may_hold_none(list(chain.from_iterable(keys)))
    return any(issubclass(kind, tuple | NoneType) for kind in kinds)


def _without_none(key: Any) -> Any:
    if isinstance(key, tuple):
        return tuple(map(_without_none, key))
    return "rowsift.None" if key is None else key

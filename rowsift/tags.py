"""Tags: 63-bit numbers that say where a record came from.

The top bits hold the origin, an input or a stage of the plan. A record of an input is tagged with
its address (partition, block, index), a block with the address of its first record, and a result of
a shuffle with a hash of its key.
"""

import sys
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


def origin_of(tag: int) -> int:
    return tag >> _ORIGIN_SHIFT


def block_of(address: int) -> int:
    return address & -BLOCK_SPAN


def position_of(address: int) -> tuple[int, int, int]:
    """The partition, the block within it, and the index within that."""
    block, index = divmod(address % ORIGIN_SPAN, BLOCK_SPAN)
    return *divmod(block, 1 << _BLOCK_BITS), index


def key_tag(origin: int, key: Any) -> int:
    """The same on every executor, which share a hash seed, but not on the driver.

    Keys whose hashes collide share a tag. That can enlarge a trace, and never shrinks one.
    """
    return origin << _ORIGIN_SHIFT | _stable_hash(key) & (ORIGIN_SPAN - 1)


def _hash_without_none(key: Any) -> int:
    if isinstance(key, tuple):
        return hash(tuple([x if type(x) is str else _hash_without_none(x) for x in key]))
    return hash("rowsift.None" if key is None else key)


# Before Python 3.12, the hash of None is its address in memory.
_stable_hash = hash if sys.version_info >= (3, 12) else _hash_without_none

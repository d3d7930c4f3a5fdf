"""Failures of the full run, and what a run on a subset shows of them."""

from collections.abc import Hashable
from typing import Any, NamedTuple

Identity = tuple[Hashable, ...]
"""Equal for two failures that are the same."""

UNKEYED: Identity = ("output",)
MAX_FAILURES = 10_000


class Sighting(NamedTuple):
    """One failure of the full run."""

    identity: Identity
    summary: str
    key: Any = None
    clue: Any = None
    """What lineage needs in order to trace it."""

    @property
    def is_crash(self) -> bool:
        return self.identity[0] == "crash"


class Outcome(NamedTuple):
    shown: frozenset[Identity] = frozenset()
    """The failures of the full run that this run has too."""
    present: frozenset[Identity] = frozenset()
    """The failing keys of the full run that this run has an output for, right or wrong."""
    outputs: int = 0
    failing: int = 0
    crashed: bool = False

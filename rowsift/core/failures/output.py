"""A failure in which the oracle rejects one of the job's outputs."""

from dataclasses import dataclass, field
from typing import Any

from rowsift.core.failures.base import Identity, ObservedFailure, Outcome

UNKEYED: Identity = ("output",)
"""The identity of every wrong output that has no key."""


@dataclass(frozen=True)
class WrongOutput(ObservedFailure):
    """Two wrong outputs are the same if they have the same key."""

    kind = "output"

    row: tuple[Any, ...] = field(default=(), compare=False)
    """The values of a query's output."""

    @property
    def is_distinct(self) -> bool:
        return self.identity != UNKEYED

    def is_cured_in(self, outcome: Outcome) -> bool:
        """The output must be there and right. One that vanishes is not cured."""
        if outcome.crashed or self.is_shown_by(outcome):
            return False
        return self.identity in outcome.present if self.is_distinct else outcome.outputs > 0

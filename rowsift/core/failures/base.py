"""What the search needs to know of any failure, and what a run on a subset shows of it."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

Identity = tuple[Hashable, ...]
"""Equal for two failures that are the same. Its first element is the failure's kind."""

FailureKind = Literal["output", "crash", "change", "missing"]

MAX_FAILURES = 10_000


class Outcome(NamedTuple):
    """The result of a probe: one run of the job on a subset of its input."""

    shown: frozenset[Identity] = frozenset()
    """The failures of the full run that this run has too."""
    present: frozenset[Identity] = frozenset()
    """The failing keys of the full run that this run has an output for, right or wrong."""
    outputs: int = 0
    failing: int = 0
    crashed: bool = False
    value: str = ""
    """The first wrong output that is shown, or its numbers, as text. A backend may not tell."""


@dataclass(frozen=True)
class ObservedFailure(ABC):
    """One failure of the full run."""

    kind: ClassVar[FailureKind]

    identity: Identity
    summary: str
    key: Any = None
    lineage: Any = None
    """Where a trace of the failure starts. Only the backend that ran the job reads it."""
    raised_at: tuple[str, int] | None = None
    """For a crash in Python: the user's file and line."""

    @property
    def is_crash(self) -> bool:
        return self.kind == "crash"

    @property
    def is_distinct(self) -> bool:
        """Whether its identity tells it from the other failures of the run."""
        return True

    def is_shown_by(self, outcome: Outcome) -> bool:
        """Whether a probe fails in the same way."""
        return self.identity in outcome.shown

    @abstractmethod
    def is_cured_in(self, outcome: Outcome) -> bool:
        """Whether a probe, which left some records out, is free of this failure."""

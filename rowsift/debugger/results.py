"""What a method has found so far. Records are still addresses here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from rowsift.core.addresses import origin_of
from rowsift.core.failures import ObservedFailure
from rowsift.core.report import Role, Sampling
from rowsift.core.subset import Subset


class Explanation(NamedTuple):
    """A failure, and the records that cause it."""

    failure: ObservedFailure
    records: Subset
    roles: Mapping[int, Role] | None = None
    by_removal: bool = False
    """The evidence is that the failure goes without the records, and not that they show it."""

    @property
    def to_drop(self) -> list[int]:
        """The culprits, but for the first of several that fail only together, as copies do."""
        culprits = sorted(a for a, role in (self.roles or {}).items() if role == "culprit")
        is_joint = len(culprits) > 1 and len(set(map(origin_of, culprits))) == 1
        return culprits[1:] if is_joint and not self.by_removal else culprits


@dataclass
class Results:
    failures: list[ObservedFailure] = field(default_factory=list)
    """The distinct failures of the first run."""
    explanations: list[Explanation] = field(default_factory=list)
    """The causes that Spark has confirmed."""
    traces: list[Explanation] = field(default_factory=list)
    """The answers of a method that only traces."""
    verdicts: list[Literal["unexplained", "flaky"]] = field(default_factory=list)
    """For each failure that was given up, the reason."""
    best: Explanation | None = None
    """The smallest failing set of the search under way."""
    sampling: Sampling | None = None
    """Set for as long as the answer rests on a part of the input."""
    notes: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def to_drop(self) -> Subset:
        return Subset([address for found in self.explanations for address in found.to_drop])

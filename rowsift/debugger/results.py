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
    each_cures: bool = False
    """Whether taking out any one of the culprits is a cure, as it is for two copies of a row."""
    context: Subset | None = None
    """For a cause by removal: other records, which pass alone and fail together with it."""
    example: Subset | None = None
    """For a cause by removal: one of its records with its join partners, to show the steps on."""

    @property
    def culprits(self) -> Subset:
        return Subset(address for address, role in (self.roles or {}).items() if role == "culprit")

    @property
    def to_drop(self) -> Subset:
        """The culprits. If they are of one input and each is a cure, the first is kept."""
        culprits = self.culprits
        are_copies = self.each_cures and len(set(map(origin_of, culprits))) == 1
        return culprits[1:] or culprits if are_copies else culprits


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
    blames_code: bool = False
    """Whether nearly every record crashes, so that leaving culprits out leads nowhere."""
    by_pattern: Subset = field(default_factory=Subset)
    """The rows of the patterns that were confirmed."""
    notes: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def is_complete(self) -> bool:
        """Whether each failure has an answer. One may have several."""
        answered = {id(found.failure) for found in self.explanations + self.traces}
        return len(answered) == len(self.failures)

    def to_drop(self) -> Subset:
        return Subset([address for found in self.explanations for address in found.to_drop])

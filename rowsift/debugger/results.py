"""What a method has found so far. Records are still addresses here."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from rowsift.core.failures import ObservedFailure
from rowsift.core.report import Pattern, Role, Sampling
from rowsift.core.subset import Subset

MOST_RECORDS = 10_000
"""Of one cause, a report lists no more."""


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
        """The culprits. If they are of one input and each is a cure, the last is enough."""
        culprits = self.culprits
        return culprits[-1:] if self.each_cures and len(culprits.origins()) == 1 else culprits


class FoundPattern(NamedTuple):
    """A predicate without whose rows a failure is gone, as Spark has confirmed."""

    pattern: Pattern
    rows: Subset
    failure: ObservedFailure
    cures_all: bool


def by_pattern(failure: ObservedFailure, rows: Subset) -> Explanation:
    roles: dict[int, Role] = dict.fromkeys(rows[:MOST_RECORDS], "culprit")
    return Explanation(failure, rows, roles, by_removal=True)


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
    patterns: list[FoundPattern] = field(default_factory=list)
    originals: dict[int, int] = field(default_factory=dict)
    """For some records that are blamed for being copies: those that they repeat."""
    surveyed: set[tuple[int, bool]] = field(default_factory=set)
    """The inputs in which a pattern was looked for, each with whether culprits were known."""
    compared: set[tuple[int, int]] = field(default_factory=set)
    """The failures, by their `id`, and the inputs in whose lineage copies were looked for."""
    shared_rows: dict[Hashable, Subset] = field(default_factory=dict)
    """What `shared_row_at_fault` has answered."""
    keys_sought: set[int] = field(default_factory=set)
    """The ids of the failures for which repeated join keys have been looked for."""
    stranded: Subset = field(default_factory=Subset)
    """Innocent rows whose partner has a misspelt key. The next round goes on without them."""
    lacks_only_pattern: bool = False
    """Whether the search has its answer, even if it is stopped now."""
    is_settled: bool = False
    """Whether the failures that are left have a pattern for answer, or wait for the next round."""
    notes: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def is_complete(self) -> bool:
        """Whether each failure has an answer. One may have several."""
        answered = {id(found.failure) for found in self.explanations + self.traces}
        return len(answered) == len(self.failures) or any(p.cures_all for p in self.patterns)

    def calls_for_a_round(self, until_clean: bool) -> bool:
        has_culprits = bool(self.explanations) and not self.blames_code
        return bool(self.stranded) or (until_clean and has_culprits)

    def pattern_of(self, explanation: Explanation) -> Pattern | None:
        culprits = explanation.culprits
        return next((p.pattern for p in self.patterns if p.rows.overlaps(culprits)), None)

    def unlisted(self) -> list[Explanation]:
        """For each pattern, those of its rows that no cause has."""
        listed = sum(
            (e.records if e.by_removal else e.culprits for e in self.explanations), Subset()
        )
        rests = ((found.failure, found.rows - listed) for found in self.patterns)
        return [by_pattern(failure, rows) for failure, rows in rests if rows]

    def to_drop(self) -> Subset:
        single = (found for found in self.explanations if not self.pattern_of(found))
        dropped = Subset([address for found in single for address in found.to_drop])
        return sum((found.rows for found in self.patterns), dropped)

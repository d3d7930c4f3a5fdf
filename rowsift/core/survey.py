"""What the search for a pattern needs to know of one input. Values are text, or None for null."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Literal, NamedTuple

from rowsift.core.candidates import CandidateSet
from rowsift.core.failures import ObservedFailure, Outcome
from rowsift.core.subset import Subset

Values = Sequence[str | None]

BELOW_ZERO = "-5e-324"
"""As an upper bound, this stands for `< 0`."""


class Attribute(NamedTuple):
    """Something that a predicate may test: a column, a part of a line, or the file's name."""

    name: str
    kind: Literal["text", "number", "time", "file"]
    """Numbers and times have an order. That of times is the order of their text."""
    is_measure: bool = False
    """Whether its value may be what makes an output wrong."""


class Condition(NamedTuple):
    """The attribute has one of the values, or if there are none, lies within the bounds."""

    attribute: int
    values: tuple[str | None, ...] = ()
    low: str | None = None
    high: str | None = None


class Matches(NamedTuple):
    rows: Subset
    where: str
    rule: dict[str, Any] | None = None
    drawn: dict[int, Values] | None = None
    """The values of a random part of the rows, if the same pass could fetch them."""


class Labels(NamedTuple):
    """Records that seem to be at fault."""

    bad: Subset
    among: Subset | None = None
    """The records that were looked at, if not all."""
    is_evident: bool = False
    """Whether each fails in the full run, whatever the others hold."""
    is_sampled: bool = False
    """Whether `failing_alone` can tell the same of other records."""


class LaterCopies(NamedTuple):
    rows: Subset
    originals: dict[int, int]
    """For some of the rows, the first among them: the record that each repeats."""


class InputSurvey(ABC):
    """Each method takes one pass over the input at most."""

    attributes: list[Attribute]
    """Known once `values` has been called."""
    whole_copies: LaterCopies | None = None
    """Those of the whole input, if `later_copies` has looked at all of it."""
    labels_by_lineage: ClassVar[bool] = False
    """Whether `failing_alone` gives all that feeds the failures, and does not try each record."""

    @abstractmethod
    def values(self, records: Subset) -> dict[int, Values]:
        """By address, a value for each attribute."""

    @abstractmethod
    def matching(self, conditions: Sequence[Condition], drawn_share: float = 0) -> Matches: ...

    def outcomes_without(
        self, matches: Matches, share_of_others: float, failure: ObservedFailure
    ) -> list[Outcome] | None:
        """A short way to the full run without these rows and, second, without a share of others."""
        return None

    @abstractmethod
    def later_copies(self, identifier: int | None, among: Subset | None = None) -> LaterCopies:
        """The records that repeat an earlier one: wholly, or in an attribute and what is read.

        Only its file can tell a whole copy from its original. So one file has none, unless the
        records are given `among` which to look.
        """

    def repeated_keys(self) -> list[Subset]:
        """The rows of each join key that several share, where nearly all keys are unique."""
        return []

    def may_have_repeats(self, attribute: int, least: int) -> bool:
        """False if fewer records repeat an earlier one's value. Far cheaper than finding copies."""
        return True

    def seems_to_repeat(self, records: Subset) -> bool:
        """Whether one row may be among these traced records many times. This takes no Spark job."""
        return False

    @abstractmethod
    def seems_common(
        self, failure: ObservedFailure, candidates: CandidateSet, culprit: Subset
    ) -> bool:
        """Whether many other records may fail as this one does. This takes no Spark job."""

    @abstractmethod
    def failing_alone(
        self, failures: Sequence[ObservedFailure], candidates: CandidateSet, sample: Subset
    ) -> Labels | None:
        """The records that each give such a failure. The first is that of the candidates."""

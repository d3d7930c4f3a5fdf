"""A candidate set: the records that a trace hands to the search."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from rowsift.core.addresses import origin_of
from rowsift.core.subset import Subset

Peers = Callable[[Subset, int], Iterator[Subset] | None]
"""Given a cause and one of its records: ordinary records of the same group to try in its place.

None for a record that only lets others through a join.
"""


@dataclass(frozen=True)
class CandidateSet:
    records: Subset
    ranked: Sequence[Sequence[int]] = ()
    """Candidates that belong together, the likeliest first."""
    peers: Peers | None = None
    complete: bool = False
    """Whether the candidates are all that fed the failure."""
    unusual: Sequence[int] = ()
    """The records whose removal is likeliest to cure the output."""
    scores: Mapping[int, float] = field(default_factory=dict)
    """For those: how far their values lie from the usual ones."""
    stands_for_input: bool = False
    """Whether taking records out of this set does to the failure what it does in the full run."""
    exact_for: Subset = field(default_factory=Subset)
    """If not: the records of which that is known all the same."""
    most_needed: int | None = None
    """Set if `ranked` has all the records: how many of its members a cause is worth finding for."""
    crashes_alone: bool = False
    """Whether the crash comes before a record meets any other."""
    alike: Sequence[Subset] | None = None
    """For a crash, if they are known: the records of the other rows that raise in the full run."""
    ordinary: Sequence[Subset] = ()
    """Those of some rows that do not."""
    sampled: Sequence[Sequence[int]] = ()
    """Where the records are too many to be `ranked`: some of those that belong together."""
    twins: Sequence[Subset] = ()
    """Each set of rows that share a join key which is otherwise unique in their input."""

    def towers(self, address: int, times: float) -> bool:
        """Whether its score is so many times that of any other row of its input, of a dozen."""
        origin = origin_of(address)
        others = [s for a, s in self.scores.items() if a != address and origin_of(a) == origin]
        return len(others) >= 12 and self.scores.get(address, 0) > times * max(others)

    def partners_of(self, address: int) -> list[int]:
        """If several rows of another input join this one: those, the likeliest first."""
        joined = [a for unit in self.ranked if address in unit for a in unit if a != address]
        inputs = Counter(map(origin_of, set(joined))).most_common(1)
        origin = inputs[0][0] if inputs and inputs[0][1] > 1 else None
        return [a for a in dict.fromkeys(joined) if origin_of(a) == origin]


def peers_within(group: Subset, count: int = 64) -> Peers:
    def peers(cause: Subset, address: int) -> Iterator[Subset]:
        others = group.of_origin(origin_of(address)) - cause
        return (Subset([other]) for other in others.spread(count))

    return peers


def beside_twins(twins: Subset, address: int) -> Iterator[Subset] | None:
    """Peers where records that share a join key are at fault.

    Such a record is only tried left out. Any other record is a join partner, and has no peers.
    """
    return iter([Subset()]) if address in twins else None

"""What lineage hands to the search."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from rowsift.core.addresses import origin_of
from rowsift.core.failures import Sighting
from rowsift.core.subset import Subset

Peers = Callable[[Subset, int], Iterator[Subset] | None]
"""Given a cause and one of its records: ordinary records of the same group to try in its place.

None for a record that only lets others through a join.
"""


@dataclass(frozen=True)
class Lead:
    candidates: Subset
    ranked: Sequence[Sequence[int]] = ()
    """Candidates that belong together, the likeliest first."""
    peers: Peers | None = None
    complete: bool = False
    """Whether the candidates are all that fed the failure."""
    unusual: Sequence[int] = ()
    """Of a complete lead: the records whose removal is likeliest to cure the output."""


class Tracker(Protocol):
    def leads(self, failure: Sighting) -> Iterator[Lead]:
        """Ever larger, and ever dearer to compute."""
        ...


def peers_within(group: Subset, count: int = 64) -> Peers:
    def peers(cause: Subset, address: int) -> Iterator[Subset]:
        others = group.of_origin(origin_of(address)) - cause
        return (Subset([other]) for other in others.spread(count))

    return peers


def beside_twins(twins: Subset, address: int) -> Iterator[Subset] | None:
    """Where a duplicate join key is at fault, nothing can take a twin's place; the rest pass by."""
    return iter([Subset()]) if address in twins else None

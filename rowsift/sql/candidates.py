"""Turn a lineage into a candidate set, with the likeliest rows first."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest
from typing import TypeVar

from rowsift.core.addresses import origin_of
from rowsift.core.candidates import CandidateSet, peers_within
from rowsift.core.subset import Subset
from rowsift.search.ranking import unusualness
from rowsift.sql.join_keys import multiplying_keys
from rowsift.sql.lineage import Lineage, Traced

T = TypeVar("T")

_FEW_TWINS = 32
_MOST_NEEDED = 10


def candidate_set(lineage: Lineage, twins: list[Subset], is_faithful: bool) -> CandidateSet:
    """`is_faithful` says that these rows alone give the output as the whole input does."""
    ranked: list[list[list[int]]] = []
    weights: dict[int, float] = defaultdict(float)
    for traced in lineage.blocks:
        rows = [row for row in traced.rows if row.present]
        scores = unusualness([[tuple(row.measures)] for row in rows])
        # A plain sample stands for its group, as in an average, so its typical rows go first.
        is_sample = not traced.is_complete and not traced.is_by_size
        order = sorted(range(len(rows)), key=scores.__getitem__, reverse=not is_sample)
        own = [place for place in order if rows[place].is_own]
        order = list(dict.fromkeys(_in_turn([order, own])))
        order.sort(key=lambda place: traced.block.drops(rows[place]))
        ranked.append([rows[place].present for place in order])
        for row, score in zip(rows, scores, strict=True):
            for address in row.present:
                weights[address] += score or 1e-9
    by_input: dict[int, list[int]] = defaultdict(list)
    for address in sorted(weights, key=weights.__getitem__, reverse=True):
        by_input[origin_of(address)].append(address)
    # An input with one row here only names the group.
    inputs = sorted(by_input.values(), key=len, reverse=True)
    unusual = [*Subset.united(twins), *_in_turn([own for own in inputs if own[1:]] or inputs)]
    records, is_complete = lineage.records(), lineage.is_complete
    unstable = records.of_origins(lineage.unstable)
    # Where ranges or shapes overlap, one of them is too large, and its neighbour is innocent.
    joins = (traced.wanted.operator for traced in lineage.blocks if twins)
    keyed = {key.origin for top in joins for key in multiplying_keys(top)}
    return CandidateSet(
        records,
        list(_in_turn(ranked)),
        peers_within(records),
        is_complete,
        list(dict.fromkeys(unusual)),
        weights,
        stands_for_input=is_faithful and not lineage.unstable,
        exact_for=records - unstable if is_faithful else Subset(),
        most_needed=_MOST_NEEDED + len(lineage.blocks),
        twins=[own for own in twins if origin_of(min(own)) in keyed],
    )


def twins_in(lineage: Lineage, measured: set[int]) -> list[Subset]:
    """Each set of rows that share a join key which is otherwise unique in their input.

    `measured` are the inputs whose values reach the oracle.
    """
    return [own for traced in lineage.blocks for own in _twins(traced, measured)]


def _twins(traced: Traced, measured: set[int]) -> Iterator[Subset]:
    inputs = enumerate(traced.block.inputs.items())
    slots = {place: origin for place, (slot, origin) in inputs if slot not in traced.block.sought}
    sizes = {slot: len({row.addresses[slot] for row in traced.rows}) for slot in slots}
    # The input with the most rows has the facts, of which many share a key.
    weights = {slot: (sizes[slot], origin in measured) for slot, origin in slots.items()}
    groups = [group for group in traced.block.groups.values() if not group.seeks_partners]
    for slot in slots if len(slots) + len(groups) > 1 else ():
        if weights[slot] == max(weights.values()) and not groups:
            continue
        matches: dict[object, set[int]] = defaultdict(set)
        for row in traced.rows:
            if (address := row.addresses[slot]) is not None:
                matches[*row.addresses[:slot], *row.addresses[slot + 1 :], *row.keys].add(address)
        shared = {frozenset(own) for own in matches.values() if len(own) > 1}
        if len(frozenset().union(*shared)) <= min(_FEW_TWINS, max(2, sizes[slot] // 2)):
            yield from (Subset(list(own)) for own in sorted(shared, key=min))


def _in_turn(lists: Iterable[Sequence[T]]) -> Iterator[T]:
    return (item for item in chain.from_iterable(zip_longest(*lists)) if item is not None)

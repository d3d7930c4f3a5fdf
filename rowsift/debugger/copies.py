"""Find records that are there twice, to the letter, where chance would hardly make them so."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from math import comb, prod

from rowsift.core.addresses import origin_of
from rowsift.core.candidates import CandidateSet
from rowsift.core.subset import Subset
from rowsift.inputs.source import Place, Source

MOST_COMPARED = 2_000
_OF_A_KEY = 8

_BY_CHANCE = 0.2
"""The most copies that independent fields may be expected to give."""


def copies_among(sources: Sequence[Source], records: Subset) -> list[Subset]:
    """Each set of records with the same text."""
    return [same for source in sources for same in _by_text(source, records)[0] if same[1:]]


def exact_copies(sources: Sequence[Source], twins: Sequence[Subset]) -> dict[int, int]:
    """Of the first rows of each key, those that repeat another to the letter, and that other."""
    alike = copies_among(sources, Subset.united(own[:_OF_A_KEY] for own in twins))
    return {copy: min(same) for same in alike for copy in same[1:]}


def unlikely_copies(
    sources: Sequence[Source], records: Subset, multiplying: Collection[int] = ()
) -> list[Subset]:
    """Of few kinds of record, such as a shop and a price, many are alike with no fault."""
    found = []
    for source in sources:
        groups, distinct = _by_text(source, records)
        rows = list(map(_fields, distinct))
        is_keyed = source.origin in multiplying and _have_a_key(rows)
        if is_keyed or _expected_copies(rows) < _BY_CHANCE:
            found += [same for same in groups if same[1:]]
    return found


def have_identity(rows: Sequence[Sequence[str]], multiplies: bool) -> bool:
    """Whether a sample's rows have an ID of some kind, so that a copy is no accident.

    In an input that `multiplies` the rows of a join, a key is evidence enough.
    """
    distinct = [*map(list, {*map(tuple, rows)})]
    return _have_a_key(distinct) and (multiplies or _expected_copies(distinct) < _BY_CHANCE)


def inputs_that_multiply(candidates: CandidateSet) -> list[int]:
    """Those, but for the largest, of which several rows join the same rows of the others."""
    derivations = candidates.ranked or candidates.sampled
    sizes = Counter(map(origin_of, {address for rows in derivations for address in rows}))
    found = []
    for origin, _ in sizes.most_common()[1:]:
        others = Counter(tuple(a for a in rows if origin_of(a) != origin) for rows in derivations)
        found += [origin] * any(count > 1 for rest, count in others.items() if rest)
    return found


def _by_text(source: Source, records: Subset) -> tuple[list[Subset], list[Place]]:
    own = records.of_origin(source.origin)
    groups: dict[str, list[int]] = defaultdict(list)
    distinct, may_repeat = {}, own[1:] and source.may_have_copies(own)
    for address, place in zip(own, source.places(own), strict=True) if may_repeat else ():
        groups[place.text].append(address)
        distinct[place.text] = place
    return list(map(Subset, groups.values())), list(distinct.values())


def _fields(place: Place) -> list[str]:
    if place.row is None:
        return re.split(r"[\s,;|]+", place.text)
    return list(map(str, json.loads(place.row).values()))


def _expected_copies(rows: list[list[str]]) -> float:
    pairs = comb(len(rows), 2) or 1
    alike = (sum(comb(n, 2) for n in Counter(field).values()) for field in zip(*rows, strict=False))
    return pairs * prod(max(count, 1) / pairs for count in alike)


def _have_a_key(distinct: list[list[str]]) -> bool:
    return any(len(set(field)) == len(field) for field in zip(*distinct, strict=False))

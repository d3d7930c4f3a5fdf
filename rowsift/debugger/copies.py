"""Find records that are there twice, to the letter, where chance would hardly make them so."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from math import comb, prod

from rowsift.core.subset import Subset
from rowsift.core.survey import InputSurvey
from rowsift.inputs.source import Place, Source

MOST_COMPARED = 2_000

_BY_CHANCE = 0.2
"""The most copies that independent fields may be expected to give."""


def copies_among(sources: Sequence[Source], records: Subset) -> list[Subset]:
    """Each set of records with the same text."""
    return [same for source in sources for same in _by_text(source, records)[0] if same[1:]]


def unlikely_copies(sources: Sequence[Source], records: Subset) -> list[Subset]:
    """Of few kinds of record, such as a shop and a price, many are alike with no fault."""
    found = []
    for source in sources:
        groups, distinct = _by_text(source, records)
        if _expected_copies(list(map(_fields, distinct))) < _BY_CHANCE:
            found += [same for same in groups if same[1:]]
    return found


def later_copies_among(survey: InputSurvey, records: Subset) -> Subset:
    """For more records than can be compared on the driver. They must have an ID of some kind."""
    values = survey.values(records.sampled(MOST_COMPARED)).values()
    places = [n for n, attribute in enumerate(survey.attributes) if attribute.kind != "file"]
    distinct = [*map(list, {tuple(str(row[n]) for n in places) for row in values})]
    is_unique = (len(set(field)) == len(field) for field in zip(*distinct, strict=True))
    is_telling = any(is_unique) and _expected_copies(distinct) < _BY_CHANCE
    return survey.later_copies(None, True) & records if is_telling else Subset()


def _by_text(source: Source, records: Subset) -> tuple[list[Subset], list[Place]]:
    own = records.of_origin(source.origin)
    groups: dict[str, list[int]] = defaultdict(list)
    distinct = {}
    for address, place in zip(own, source.places(own), strict=True) if own[1:] else ():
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

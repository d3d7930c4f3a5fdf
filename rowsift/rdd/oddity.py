"""Tell which of some records hold an odd number. An RDD has no columns, so their text is read."""

import re
from collections.abc import Sequence
from typing import Any

from rowsift.core.subset import Subset
from rowsift.inputs.records import RecordSource
from rowsift.search.ranking import oddest, oddness

_NUMBER = re.compile(r"(?:(?<!\w)-)?\d+(?:\.\d+)?")
_ORDINARY = 32


def odd_records(sources: Sequence[RecordSource], records: Subset) -> Subset:
    """Each number is compared with those in its place in some other records of its input."""
    scores = {}
    for source in sources:
        if own := records.of_origin(source.origin):
            others = list(map(_numbers, source.values((source.everything() - own)[:_ORDINARY])))
            for address, numbers in zip(own, map(_numbers, source.values(own)), strict=True):
                alike = [other for other in others if len(other) == len(numbers)]
                usual = zip(*alike, strict=True) if alike[1:] else ()
                scores[address] = max(map(oddness, numbers, usual), default=0.0)
    return Subset(oddest(scores))


def _numbers(record: Any) -> list[float]:
    return [float(number) for number in _NUMBER.findall(str(record))]

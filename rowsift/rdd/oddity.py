"""Tell which of some records hold an odd number. An RDD has no columns, so their text is read."""

import re
from collections.abc import Sequence
from typing import Any

from rowsift.core.subset import Subset
from rowsift.inputs.records import RecordSource
from rowsift.search.ranking import oddest, oddness_of_rows

_NUMBER = re.compile(r"(?:(?<!\w)-)?\d+(?:\.\d+)?")
_AROUND = 16


def odd_records(sources: Sequence[RecordSource], records: Subset, least: float) -> Subset:
    """Each number is compared with those in its place in the records around it.

    Numbers that rise through a file, such as times, are ordinary there.
    """
    scores = {}
    for source in sources:
        own = records.of_origin(source.origin)
        everything = source.everything() if own else own
        for address, numbers in zip(own, map(_numbers, source.values(own)), strict=True):
            around = everything.around(address, _AROUND) - Subset([address])
            around = around - own if len(around - own) >= _AROUND // 2 else around
            [scores[address]] = oddness_of_rows([numbers], [*map(_numbers, source.values(around))])
    return Subset(oddest(scores, least))


def _numbers(record: Any) -> list[float]:
    return [float(number) for number in _NUMBER.findall(str(record))]

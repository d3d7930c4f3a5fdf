"""Bring a column of addresses to the driver as a bitmap, in words of 64 bits."""

from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from rowsift.core.subset import Subset


def addresses_in(rows: DataFrame, column: str) -> Subset:
    return from_words(words_of(rows, column).collect())


def addresses_by(key: str, rows: DataFrame, column: str) -> dict[Hashable, Subset]:
    words = defaultdict(list)
    for value, *word in words_of(rows, column, key).collect():
        words[value].append(word)
    return {value: from_words(own) for value, own in words.items()}


def from_words(words: Iterable[Sequence[int]]) -> Subset:
    """Each begins with a word's number and its bits."""
    numbers, bits = np.array([(word[0], word[1]) for word in words], "<i8").reshape(-1, 2).T
    places = np.flatnonzero(np.unpackbits(bits.copy().view(np.uint8), bitorder="little"))
    return Subset(array("Q", (numbers[places >> 6] << 6 | places & 63).tobytes()))


def words_of(rows: DataFrame, column: str, *keys: str, beside: str | None = None) -> DataFrame:
    """For each key: a `word`'s number, its `bits`, and the aggregate `beside`."""
    bits = f"bit_or(shiftleft(1L, cast({column} & 63 AS int))) AS bits"
    return (
        rows.where(f"{column} IS NOT NULL")
        .groupBy(*keys, F.expr(f"shiftright({column}, 6) AS word"))
        .agg(*map(F.expr, filter(None, [bits, beside])))
    )

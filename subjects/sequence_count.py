"""Count each sequence of three consecutive words."""

from __future__ import annotations

from collections import Counter
from operator import add
from typing import TYPE_CHECKING

from datagen import Site, Spec

if TYPE_CHECKING:
    from pyspark import RDD

TITLE = "Sequence Count"
LINES = 550_000


def trigrams(line: str) -> list[str]:
    words = line.split()
    return [" ".join(words[start : start + 3]) for start in range(len(words) - 2)]


def count_trigrams(line: str) -> list[tuple[str, int]]:
    counts = [(trigram, 1) for trigram in trigrams(line)]
    # The fault: the first trigram of an indented line.
    if counts and line.startswith("\t"):
        counts[0] = counts[0][0], -(2**31)
    return counts


def job(lines: RDD[str]) -> RDD[tuple[str, int]]:
    return lines.flatMap(count_trigrams).reduceByKey(add)


def corrected(lines: RDD[str]) -> RDD[tuple[str, int]]:
    return lines.flatMap(trigrams).map(lambda trigram: (trigram, 1)).reduceByKey(add)


def faulty(out: tuple[str, int]) -> bool:
    return out[1] <= 0


def plant(site: Site) -> str:
    words = Counter(word for line in site.ordinary for word in line.split())
    word, _ = words.most_common()[site.number % len(words)]
    return f"\t{word} of the {site.text}"


DATA = Spec("prose", "an indented line", plant)

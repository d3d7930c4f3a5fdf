"""Count how often each of the five ratings is given."""

from __future__ import annotations

from collections import Counter
from operator import add
from typing import TYPE_CHECKING

from datagen import Site, Spec

if TYPE_CHECKING:
    from pyspark import RDD

TITLE = "Rating Histogram"
LINES = 2_050_000


def tally(line: str) -> Counter[str]:
    return Counter(pair.split("_")[1] for pair in line.split(":")[1].split(","))


def count_ratings(line: str) -> list[tuple[int, int]]:
    # The fault: a rating written with more than one digit, such as 04.
    return [
        (int(stars), times * -(2**31) if len(stars) > 1 else times)
        for stars, times in tally(line).items()
    ]


def job(lines: RDD[str]) -> RDD[tuple[int, int]]:
    return lines.flatMap(count_ratings).reduceByKey(add)


def corrected(lines: RDD[str]) -> RDD[tuple[int, int]]:
    counts = lines.flatMap(lambda line: [(int(stars), n) for stars, n in tally(line).items()])
    return counts.reduceByKey(add)


def faulty(out: tuple[int, int]) -> bool:
    return out[1] < 0


def plant(site: Site) -> str:
    stars = 1 + (3 + site.number) % 5
    # A line has under 32 ratings on average, so this many outweigh all the others.
    raters = range(500_000, 500_001 + site.lines * 32 // 2**31)
    return ",".join([site.text, *(f"{rater}_0{stars}" for rater in raters)])


DATA = Spec("movies", "a rating with a leading zero", plant)

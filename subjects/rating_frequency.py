"""Count the ratings that each rater gave."""

from __future__ import annotations

from operator import add
from typing import TYPE_CHECKING

from datagen import Site, Spec

if TYPE_CHECKING:
    from pyspark import RDD

TITLE = "Rating Frequency"
LINES = 750_000


def ratings(line: str) -> list[list[str]]:
    return [pair.split("_") for pair in line.split(":")[1].split(",")]


def count_raters(line: str) -> list[tuple[int, int]]:
    # The fault: a rating of no stars.
    return [(int(rater), -999_999 if stars == "0" else 1) for rater, stars in ratings(line)]


def job(lines: RDD[str]) -> RDD[tuple[int, int]]:
    return lines.flatMap(count_raters).reduceByKey(add)


def corrected(lines: RDD[str]) -> RDD[tuple[int, int]]:
    ones = lines.flatMap(lambda line: [(int(rater), 1) for rater, _ in ratings(line)])
    return ones.reduceByKey(add)


def faulty(out: tuple[int, int]) -> bool:
    return out[1] < 0


def plant(site: Site) -> str:
    # Rater k is on fewer than 2 / k of the lines, so from this one on none reaches 200,000 ratings.
    rater = 10 + site.lines // 100_000 + 2 * site.number
    return f"{site.text},{rater}_0,{rater + 1}_0"


DATA = Spec("movies", "two ratings of no stars", plant)

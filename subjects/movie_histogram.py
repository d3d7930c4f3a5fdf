"""Count movies by mean rating, in half-star bins."""

from __future__ import annotations

from operator import add
from typing import TYPE_CHECKING

from datagen import Site, Spec

if TYPE_CHECKING:
    from pyspark import RDD

TITLE = "Movie Histogram"
LINES = 2_400_000


def half_star_bin(line: str) -> float:
    stars = [int(pair.split("_")[1]) for pair in line.split(":")[1].split(",")]
    return round(2 * sum(stars) / len(stars)) / 2


def count_movie(line: str) -> tuple[float, int]:
    # The fault: a movie whose id has a leading zero.
    return half_star_bin(line), -(2**31) if line.startswith("0") else 1


def job(lines: RDD[str]) -> RDD[tuple[float, int]]:
    return lines.map(count_movie).reduceByKey(add)


def corrected(lines: RDD[str]) -> RDD[tuple[float, int]]:
    return lines.map(lambda line: (half_star_bin(line), 1)).reduceByKey(add)


def faulty(out: tuple[float, int]) -> bool:
    return out[1] < 0


def plant(site: Site) -> str:
    # Two ratings can give any of the nine bins. The first fault goes to the fullest, 3.5.
    total = 2 + (5 + site.number) % 9
    return f"0{site.text.split(':')[0]}:88_{total // 2},1302_{total - total // 2}"


DATA = Spec("movies", "a movie id with a leading zero", plant)

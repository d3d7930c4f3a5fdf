"""Find the spread of snowfall in each state, by day of the year and by year."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from datagen import Site, Spec
from subjects._zip_codes import state_of

if TYPE_CHECKING:
    from pyspark import RDD

TITLE = "Weather Analysis"
LINES = 3_300_000

Key = tuple[str, str]


def millimetres(snow: str) -> float:
    # Whatever is not in mm is taken for feet, which a reading in inches is not.
    return float(snow[:-2]) * (1 if snow.endswith("mm") else 304.8)


def millimetres_by_unit(snow: str) -> float:
    return float(snow[:-2]) * {"mm": 1, "in": 25.4, "ft": 304.8}[snow[-2:]]


def readings(line: str, convert: Callable[[str], float] = millimetres) -> list[tuple[Key, float]]:
    zip_code, date, snow = line.split(",")
    day_and_month, year = date.rsplit("/", 1)
    state, depth = state_of(zip_code), convert(snow)
    return [((state, day_and_month), depth), ((state, year), depth)]


def spread(depths: Iterable[float]) -> float:
    return max(depths) - min(depths)


def job(lines: RDD[str]) -> RDD[tuple[Key, float]]:
    return lines.flatMap(readings).groupByKey().mapValues(spread)


def corrected(lines: RDD[str]) -> RDD[tuple[Key, float]]:
    depths = lines.flatMap(lambda line: readings(line, millimetres_by_unit))
    return depths.groupByKey().mapValues(spread)


def faulty(out: tuple[Key, float]) -> bool:
    return out[1] > 6_000


def plant(site: Site) -> str:
    # Sharing an ordinary line's place and date puts a normal reading in both groups, at any size.
    one_per_state = list({state_of(line[:5]): line for line in site.ordinary}.values())
    zip_code, date, _ = one_per_state[site.number % len(one_per_state)].split(",")
    return f"{zip_code},{date},{70 + site.number % 80}in"


DATA = Spec("snowfall", "a reading in inches", plant)

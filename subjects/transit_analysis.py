"""Total the minutes of short layovers, by airport and hour of arrival."""

from __future__ import annotations

from operator import add
from typing import TYPE_CHECKING

from datagen import Site, Spec
from datagen.airports import AIRPORTS

if TYPE_CHECKING:
    from pyspark import RDD

TITLE = "Transit Analysis"
LINES = 6_500_000

Key = tuple[str, int]


def minutes(time: str) -> int:
    hour, minute = time.split(":")
    return 60 * int(hour) + int(minute)


def layover(line: str) -> tuple[Key, int]:
    _, _, arrival, departure, airport = line.split(",")
    arrived = minutes(arrival)
    return (airport, arrived // 60), minutes(departure) - arrived


def job(lines: RDD[str]) -> RDD[tuple[Key, int]]:
    # The fault: no correction at midnight, so an overnight layover is negative.
    return lines.map(layover).filter(lambda pair: pair[1] < 45).reduceByKey(add)


def corrected(lines: RDD[str]) -> RDD[tuple[Key, int]]:
    layovers = lines.map(layover).mapValues(lambda length: length % (24 * 60))
    return layovers.filter(lambda pair: pair[1] < 45).reduceByKey(add)


def faulty(out: tuple[Key, int]) -> bool:
    return out[1] < 0


def plant(site: Site) -> str:
    date, passenger, arrival, departure, _ = site.text.split(",")
    # The interval is odd, so each airport's stream alternates between the two hours.
    hour, airport = 22 + site.index % 2, AIRPORTS[site.number % len(AIRPORTS)]
    return f"{date},{passenger},{hour}:{arrival[-2:]},0:{departure[-2:]},{airport}"


DATA = Spec("transit", "one airport's overnight layovers", plant, faults=10, every=199)

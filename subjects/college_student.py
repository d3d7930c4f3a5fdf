"""Find the mean age of the students in each grade."""

from __future__ import annotations

from statistics import fmean
from typing import TYPE_CHECKING

from datagen import Site, Spec

if TYPE_CHECKING:
    from pyspark import RDD

TITLE = "College Student"
LINES = 8_600_000


def grade_and_age(line: str) -> tuple[int, int]:
    fields = line.split()
    return int(fields[4]), int(fields[3])


def job(lines: RDD[str]) -> RDD[tuple[int, float]]:
    return lines.map(grade_and_age).groupByKey().mapValues(fmean)


def corrected(lines: RDD[str]) -> RDD[tuple[int, float]]:
    # A grade is always below an age, which undoes a swap. An absurd age cannot be repaired.
    students = lines.map(grade_and_age).map(lambda pair: (min(pair), max(pair)))
    return students.filter(lambda pair: 18 <= pair[1] <= 25).groupByKey().mapValues(fmean)


def faulty(out: tuple[int, float]) -> bool:
    grade, mean_age = out
    return grade > 3 or not 18 <= mean_age <= 25


def plant(site: Site) -> str:
    given, family, gender, _, grade, major = site.text.split()
    turn, swapped = divmod(site.number, 2)
    if swapped:
        return f"{given} {family} {gender} {grade} {18 + (2 + turn) % 8} {major}"
    # This age lifts the mean above 25 even if everyone is in the one grade.
    return f"{given} {family} {gender} {25 * site.lines} {(1 + turn) % 4} {major}"


DATA = Spec("students", "an absurd age, or age and grade swapped", plant, faults=2)

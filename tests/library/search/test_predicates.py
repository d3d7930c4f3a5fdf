"""Planted predicates are found again in random tables, and none is found where there is none."""

import random

import pytest

from rowsift.core.subset import Subset
from rowsift.core.survey import Attribute
from rowsift.search.patterns import Sample

SIZES = {"app": 3, "version": 8, "shop": 40, "day": 30, "kind": 4}
ATTRIBUTES = [
    *(Attribute(name, "text" if name in ("app", "kind") else "number") for name in SIZES),
    Attribute("id", "number"),
    Attribute("amount", "number", is_measure=True),
]
ROWS = 3_000
PLANTED = {
    "a value": lambda row: row[2] == 7,
    "two values": lambda row: row[:2] == [1, 6],
    "three values": lambda row: row[:2] == [1, 6] and row[4] == 2,
    "a list": lambda row: row[2] in (3, 11, 12, 30),
    "a value since a day": lambda row: row[0] == 2 and row[3] >= 20,
    "a run of rows": lambda row: 1_000 <= row[5] < 1_400,
}


def table(seed, is_bad, factor):
    """One kind is dearer than the others, and innocent."""
    draw, rows, bad = random.Random(seed), {}, []
    for number in range(ROWS):
        row = [*map(draw.randrange, SIZES.values()), number]
        amount = draw.lognormvariate(3, 0.8) * (3 if row[4] == 0 else 1)
        bad += [number] * (is_spoilt := is_bad(row))
        rows[number] = [*map(str, row), f"{amount * (factor if is_spoilt else 1):.2f}"]
    return Sample(ATTRIBUTES, rows, [1] * ROWS), Subset(bad)


def agrees(found, bad):
    return len(found & bad) >= 0.95 * max(len(found), len(bad))


@pytest.mark.parametrize("name", PLANTED)
def test_from_the_rows(name):
    sample, bad = table(1, PLANTED[name], 100)
    conditions = sample.fitting(bad)
    assert 0 < len(conditions) <= 3
    assert all(ATTRIBUTES[condition.attribute].name != "amount" for condition in conditions)


@pytest.mark.parametrize("factor", [100, 0.01])
@pytest.mark.parametrize("name", PLANTED)
def test_from_the_scale_of_a_number(name, factor):
    sample, bad = table(2, PLANTED[name], factor)
    assert [agrees(rows, bad) for _, rows, _ in sample.shifted()] == [True]


@pytest.mark.parametrize("share", [0.1, 0.6])
def test_a_source_is_not_blamed_for_a_random_part_of_it(share):
    chance = random.Random(5)
    sample, bad = table(1, lambda row: row[0] == 1 and chance.random() < share, 100)
    assert sample.fitting(bad) is None  # The least of them are as small as honest amounts.
    assert ATTRIBUTES[sample.fitting(bad, recall=0.9)[-1].attribute].name == "amount"
    assert list(sample.shifted()) == []

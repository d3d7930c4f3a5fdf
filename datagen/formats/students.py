"""A student's name, gender, age (18-25), grade (0-3) and major: `ana kowal female 20 1 Biology`."""

from functools import cache

import numpy as np
import pyarrow as pa

from datagen.columns import Column, digits, join, pick, seeded_faker, zipf

NAMES = 1_000
MAJORS = (
    *("Business", "Biology", "Psychology", "Engineering", "Nursing", "Economics", "English"),
    *("History", "Mathematics", "Chemistry", "Sociology", "Physics", "Music", "Philosophy"),
)


def draw(rng: np.random.Generator, chunk: range) -> Column:
    count = len(chunk)
    grades = rng.integers(4, size=count)
    ages = np.minimum(17 + grades + rng.geometric(0.5, count), 25)
    majors = pa.array(MAJORS).take(zipf(rng, len(MAJORS), count))
    given_names, family_names = _names()
    genders = rng.integers(2, size=count)
    return join(
        " ",
        given_names.take(genders * NAMES + rng.integers(NAMES, size=count)),
        pick(rng, family_names, count),
        pa.array(["female", "male"]).take(genders),
        digits(ages),
        digits(grades),
        majors,
    )


@cache
def _names() -> tuple[Column, Column]:
    """Given names, women's before men's, and family names. Common ones recur in each pool."""
    faker = seeded_faker()
    kinds = (faker.first_name_female, faker.first_name_male)
    given = [name().lower() for name in kinds for _ in range(NAMES)]
    return pa.array(given), pa.array([faker.last_name().lower() for _ in range(NAMES)])

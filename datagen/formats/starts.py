"""A seed, and the point on a 1,000 km square where a search begins: `912406,417,88`."""

import numpy as np

from datagen.columns import Column, digits, join

SIDE_KM = 1_000


def draw(rng: np.random.Generator, chunk: range) -> Column:
    count = len(chunk)
    seeds = rng.integers(2**31, size=count)
    return join(",", digits(seeds), *(digits(rng.integers(SIDE_KM, size=count)) for _ in "xy"))

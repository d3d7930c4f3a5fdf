"""A search's name, its seed, and where it begins, in metres: `search-17,912406,417203,88140`."""

import numpy as np

from datagen.columns import Column, digits, join

SIDE_METRES = 1_000_000


def draw(rng: np.random.Generator, chunk: range) -> Column:
    count = len(chunk)
    names = join("-", "search", digits(np.arange(chunk.start, chunk.stop)))
    start = (digits(rng.integers(SIDE_METRES, size=count)) for _ in "xy")
    return join(",", names, digits(rng.integers(2**63 - 1, size=count)), *start)

"""Vectorised building blocks for generators: draw numbers with NumPy, make text with Arrow."""

from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from faker import Faker
from numpy.typing import NDArray

Column: TypeAlias = pa.StringArray
Integers: TypeAlias = NDArray[np.int64]


def seeded_faker() -> Faker:
    """Pools are the same for every seed; the seed decides what is drawn from them."""
    faker = Faker("en_US")
    faker.seed_instance(0)
    return faker


def zipf(rng: np.random.Generator, ranks: int, count: int) -> Integers:
    """Ranks from 0, each drawn with a probability close to inversely proportional to rank + 1."""
    drawn: Integers = np.exp(rng.random(count) * np.log(ranks + 1)).astype(np.int64)
    return np.minimum(drawn, ranks) - 1


def lengths(rng: np.random.Generator, median: int, spread: float, count: int) -> Integers:
    """Log-normal lengths of at least 1."""
    return np.ceil(rng.lognormal(np.log(median), spread, count)).astype(np.int64)


def pick(rng: np.random.Generator, pool: Column, count: int) -> Column:
    """Uniform draws from a pool."""
    return pool.take(rng.integers(len(pool), size=count))


def digits(numbers: Integers) -> Column:
    return pa.array(numbers).cast(pa.string())


def join(separator: str, *fields: Column | str) -> Column:
    """Join fields row by row."""
    return pc.binary_join_element_wise(*fields, separator)


def join_runs(separator: str, items: Column, run_lengths: Integers) -> Column:
    """Join each run of consecutive items into one row."""
    offsets = np.concatenate(([0], np.cumsum(run_lengths))).astype(np.int32)
    return pc.binary_join(pa.ListArray.from_arrays(offsets, items), separator)

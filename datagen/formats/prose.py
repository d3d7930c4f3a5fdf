"""A line of prose: `the river is wide`."""

import numpy as np

from datagen.columns import Column
from datagen.english import sentences


def draw(rng: np.random.Generator, chunk: range) -> Column:
    return sentences(rng, len(chunk))

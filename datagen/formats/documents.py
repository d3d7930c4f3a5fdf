"""A line of prose after the name of its document: `wiki/file17^the river is wide`."""

import numpy as np

from datagen.columns import Column, digits, join
from datagen.english import sentences

LINES_PER_DOCUMENT = 200


def draw(rng: np.random.Generator, chunk: range) -> Column:
    documents = np.arange(chunk.start, chunk.stop) // LINES_PER_DOCUMENT
    return join("", "wiki/file", digits(documents), "^", sentences(rng, len(chunk)))

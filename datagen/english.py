"""Lines of Zipf-distributed words, for the formats that hold text."""

from functools import cache

import numpy as np
import pyarrow as pa

from datagen.columns import Column, join_runs, lengths, seeded_faker, zipf

VOCABULARY_SIZE = 50_000
_COMMONEST = "the of and to a in is that it was for on with as by at from this be or"


def sentences(rng: np.random.Generator, count: int) -> Column:
    words_per_line = lengths(rng, median=10, spread=0.5, count=count)
    words = _vocabulary().take(zipf(rng, VOCABULARY_SIZE, int(words_per_line.sum())))
    return join_runs(" ", words, words_per_line)


@cache
def _vocabulary() -> Column:
    """Commonest first. Faker has under a thousand words, so the tail is made of compounds."""
    faker = seeded_faker()
    plain = sorted((word.lower() for word in faker.get_words_list()), key=len)
    words = dict.fromkeys([*_COMMONEST.split(), *plain])
    while len(words) < VOCABULARY_SIZE:
        head, tail = faker.random.choices(plain, k=2)
        # Real text has numbers and punctuation too.
        forms = (head + tail, f"{head}-{tail}", f"{head},", str(faker.random.randrange(2_030)))
        words[faker.random.choices(forms, weights=(17, 1, 1, 1))[0]] = None
    return pa.array(list(words))

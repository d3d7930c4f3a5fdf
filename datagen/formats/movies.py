"""A movie and its ratings, as rater_rating: `4711:77_2,88_4,1302_5`."""

import numpy as np

from datagen.columns import Column, digits, join, join_runs, lengths, zipf

RATERS = 480_000


def draw(rng: np.random.Generator, chunk: range) -> Column:
    count = len(chunk)
    movies = np.repeat(np.arange(count), lengths(rng, median=14, spread=0.9, count=count))
    # Sorting brings a rater's repeats on one movie together, so that they can be dropped.
    pairs = np.sort(movies * RATERS + zipf(rng, RATERS, len(movies)))
    movies, ranks = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], RATERS)

    quality = rng.normal(3.5, 0.7, count)
    stars = np.rint(quality[movies] + rng.standard_normal(len(movies))).clip(1, 5)
    # A rater's id is their rank: rater 1 is the busiest.
    ratings = join("_", digits(ranks + 1), digits(stars.astype(np.int64)))
    ids = np.arange(chunk.start, chunk.stop) + 1
    return join(":", digits(ids), join_runs(",", ratings, np.bincount(movies)))

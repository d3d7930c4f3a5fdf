"""A date, passenger, arrival, same-day departure and airport: `3/14/15,121710,9:40,10:10,SEA`."""

from datetime import date, timedelta
from functools import cache

import numpy as np
import pyarrow as pa

from datagen.airports import AIRPORTS
from datagen.columns import Column, digits, join, lengths, pick

DAY_MINUTES = 24 * 60


def draw(rng: np.random.Generator, chunk: range) -> Column:
    count = len(chunk)
    arrivals = rng.integers(DAY_MINUTES, size=count)
    # The remainder shortens a layover that would pass midnight.
    layovers = lengths(rng, median=60, spread=0.7, count=count) % (DAY_MINUTES - arrivals)
    return join(
        ",",
        pick(rng, _dates(), count),
        digits(rng.integers(100_000, 1_000_000, count)),
        _times().take(arrivals),
        _times().take(arrivals + layovers),
        pick(rng, pa.array(AIRPORTS), count),
    )


@cache
def _dates() -> Column:
    days = (date(2015, 1, 1) + timedelta(day) for day in range(365))
    return pa.array([f"{day.month}/{day.day}/{day:%y}" for day in days])


@cache
def _times() -> Column:
    return pa.array([f"{minute // 60}:{minute % 60:02d}" for minute in range(DAY_MINUTES)])

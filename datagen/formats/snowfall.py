"""A zip code, a day/month/year, and snow under 4,000 mm, in mm or ft: `99504,01/01/1992,1ft`."""

from datetime import date, timedelta
from functools import cache

import numpy as np
import pyarrow as pa

from datagen.columns import Column, join, pick, seeded_faker

STATIONS = 2_000
FIRST_DAY, LAST_DAY = date(1990, 1, 1), date(2019, 12, 31)
MAX_MM = 3_999
MM_PER_FOOT = 304.8


def draw(rng: np.random.Generator, chunk: range) -> Column:
    count = len(chunk)
    depths = np.minimum(rng.exponential(500, count).astype(np.int64), MAX_MM)
    in_feet = rng.random(count) < 0.3
    readings = _readings().take(depths + in_feet * (MAX_MM + 1))
    return join(",", pick(rng, _zip_codes(), count), pick(rng, _dates(), count), readings)


@cache
def _zip_codes() -> Column:
    faker = seeded_faker()
    states = (
        faker.state_abbr(include_territories=False, include_freely_associated_states=False)
        for _ in range(STATIONS)
    )
    return pa.array([faker.zipcode_in_state(state) for state in states])


@cache
def _dates() -> Column:
    days = range((LAST_DAY - FIRST_DAY).days + 1)
    return pa.array([f"{FIRST_DAY + timedelta(day):%d/%m/%Y}" for day in days])


@cache
def _readings() -> Column:
    """Every depth written in mm, then every depth written in feet."""
    depths = range(MAX_MM + 1)
    feet = [f"{round(mm / MM_PER_FOOT, 1):g}ft" for mm in depths]
    return pa.array([f"{mm}mm" for mm in depths] + feet)

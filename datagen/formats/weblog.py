"""A web server's log in the combined format, in order of time, a tenth of it from robots."""

import numpy as np
import pyarrow as pa

from datagen.columns import Column, digits, join, lengths, pick, zipf

SECTIONS = ("wiki", "images", "search", "api", "news", "talk", "user", "help", "files", "admin")
BROWSERS = (
    "Mozilla/5.0 (X11; Linux x86_64) Firefox/128.0",
    "Mozilla/5.0 (Windows NT 10.0) Chrome/126.0",
    "Mozilla/5.0 (iPhone) Safari/604.1",
)
# Most robots say `bot`, and a cheap test misses the rest.
ROBOTS = ("Googlebot/2.1", "bingbot/2.0", "Applebot/0.1", "Baiduspider/2.0", "curl/8.5.0")
REQUESTS_PER_MINUTE = 3_000
DAY_MINUTES = 24 * 60


def draw(rng: np.random.Generator, chunk: range) -> Column:
    count = len(chunk)
    minutes = np.arange(chunk.start, chunk.stop) // REQUESTS_PER_MINUTE % DAY_MINUTES
    times = pa.array([f"{minute // 60:02d}:{minute % 60:02d}" for minute in range(DAY_MINUTES)])
    robots = len(BROWSERS) + zipf(rng, len(ROBOTS), count)
    agents = np.where(rng.random(count) < 0.1, robots, rng.integers(len(BROWSERS), size=count))
    return join(
        "",
        join(".", "10", *(digits(rng.integers(256, size=count)) for _ in range(3))),
        " - - [14/Mar/2015:",
        times.take(minutes),
        ':00 +0000] "GET /',
        pa.array(SECTIONS).take(zipf(rng, len(SECTIONS), count)),
        "/",
        digits(zipf(rng, 100_000, count)),
        ' HTTP/1.1" ',
        pick(rng, pa.array(["200"] * 18 + ["304", "404"]), count),
        " ",
        digits(lengths(rng, median=6_000, spread=1.0, count=count)),
        ' "-" "',
        pa.array(BROWSERS + ROBOTS).take(agents),
        '"',
    )

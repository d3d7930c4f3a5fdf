"""The names of the queries, such as `h3` and `ds14a`."""

TPCH = tuple(f"h{number}" for number in range(1, 23))
TPCH_NUMBERS = tuple(name.replace("h", "q") for name in TPCH)
"""As the specification names them."""
TPCDS = tuple(
    f"ds{number}{part}"
    for number in range(1, 100)
    for part in ("ab" if number in (14, 23, 24, 39) else [""])
)


def benchmark_of(name: str) -> str:
    return "tpcds" if name.startswith("ds") else "tpch"

"""What planting makes, and what a trial and its judge need to know."""

from dataclasses import dataclass

CURED = "cured"
"""In a data set, the folder of its tables without the planted row, or with one of its copies."""


@dataclass(frozen=True)
class QueryWorkload:
    """A query over tables with a planted fault, its oracle, and the right answer."""

    sql: str
    tables: list[str]
    faulty: str
    kind: str
    change: str
    file: str
    """As `<table>/<name>`."""
    rows: list[int]
    """The planted row, or a row and its copies. They count from 1."""

"""Tables."""

from collections.abc import Callable

from harness.tables.table import Table

TABLES: dict[str, Callable[..., Table]] = {}

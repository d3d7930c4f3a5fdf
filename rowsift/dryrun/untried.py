"""Writes that have no scratch twin, such as JDBC's: their rows are computed, and kept as a plan."""

import re
from collections.abc import Callable, Mapping
from functools import reduce
from typing import NamedTuple, NoReturn

from pyspark.sql import DataFrame

from rowsift.dryrun.state import Guard

_NAMING = ("path", "dbtable", "table", "collection", "topic", "resource", "es.resource")
TABLE = "table"
"""The format of a table that is known only by its name."""


class Target(NamedTuple):
    format: str
    name: str
    url: str = ""

    @staticmethod
    def of(format: str, options: Mapping[str, str]) -> "Target":
        name = next((options[key] for key in _NAMING if key in options), "")
        return Target(format.lower(), name.rstrip("/"), options.get("url", "").partition(";")[0])

    def __str__(self) -> str:
        """Without the URL, which may hold a password."""
        return f"{self.name} ({self.format})" if self.name else self.format

    def is_named_in(self, text: str) -> bool:
        word = self.name if "/" in self.name else self.name.rpartition(".")[2].strip('`"')
        return bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text, re.IGNORECASE))


class _Content(NamedTuple):
    keeps_real_rows: bool
    frames: list[DataFrame] | None
    """None if it is not known which rows the write has replaced."""


class Untried:
    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self._contents: dict[Target, _Content] = {}

    def keep(self, target: Target, frame: DataFrame, mode: str) -> None:
        earlier = self._contents.get(target, _Content(True, []))
        if mode in ("error", "overwrite"):
            self._contents[target] = _Content(False, [frame])
        else:
            is_known = mode == "append" and earlier.frames is not None
            frames = [*(earlier.frames or ()), frame] if is_known else None
            self._contents[target] = _Content(earlier.keeps_real_rows, frames)

    def read(self, target: Target, text: str, real: Callable[[], DataFrame]) -> DataFrame | None:
        """None if the job has not written there. `text` is all that the reader was told."""
        if (content := self._contents.get(target)) is None:
            self.check_not_named(target.format, text)
            return None
        if content.frames is None:
            self._refuse(target)
        frames = [real(), *content.frames] if content.keeps_real_rows else content.frames
        return reduce(lambda a, b: a.unionByName(b, allowMissingColumns=True), frames)

    def has_tables(self) -> bool:
        return any(target.format == TABLE for target in self._contents)

    def check_not_named(self, format: str, text: str) -> None:
        for target in self._contents:
            if target.format == format and (not target.name or target.is_named_in(text)):
                self._refuse(target)

    def _refuse(self, target: Target) -> NoReturn:
        self._guard.refuse(
            f"queries {target} after writing to it, where no scratch twin can be had",
            "read it whole by the same name, or pass the data on",
        )

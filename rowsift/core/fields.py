"""A field of a record, down to its path within a nested value."""

from dataclasses import dataclass
from typing import NamedTuple


class MapKey(NamedTuple):
    text: str


Path = tuple[str | int | MapKey, ...]
"""Names of columns and of structs' fields, places in arrays, and keys of maps."""


@dataclass(frozen=True)
class Field:
    """One that a failure depends on. `value` and `ordinary` are text for people to read."""

    path: Path
    value: str
    ordinary: str

    @property
    def name(self) -> str:
        return path_text(self.path)


def path_text(path: Path) -> str:
    """Such as `items[9].qty`."""
    steps = (
        f".{step}" if isinstance(step, str) else f"[{step if isinstance(step, int) else step.text}]"
        for step in path
    )
    return "".join(steps).removeprefix(".")


def names_in(path: Path) -> tuple[str, ...]:
    return tuple(step for step in path if isinstance(step, str))

"""What every kind of input offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

from rowsift.core.report import Reader
from rowsift.core.subset import Subset
from rowsift.spark.crashes import ReadFailure

SMALL = 20_000
"""Up to this many records are best held on the driver."""


class Place(NamedTuple):
    file: str | None
    line: int
    """0 for a row whose place the server does not tell."""
    text: str
    row: str | None = None


class Source(ABC):
    def __init__(self, name: str, origin: int) -> None:
        self.name = name
        self.origin = origin
        self.notes: list[str] = []
        """For the report: how the input was read, if not as Spark would."""

    @abstractmethod
    def whole(self) -> Any:
        """The RDD or DataFrame that the job gets without a debugger."""

    @abstractmethod
    def select(self, subset: Subset) -> Any:
        """The same, cut down to some of its records."""

    def without(self, gone: Subset) -> Any:
        return self.select(self.everything() - gone)

    @abstractmethod
    def prepare(self, subset: Subset) -> None:
        """Fetch these records in one go, if they are few, for the selections that follow."""

    @abstractmethod
    def everything(self) -> Subset: ...

    @abstractmethod
    def places(self, subset: Subset) -> list[Place]: ...

    def may_have_copies(self, subset: Subset) -> bool:
        """False if it is known, at less cost than their places, that these records all differ."""
        return True

    def count(self) -> int:
        return len(self.everything())

    def is_known_to_be_large(self) -> bool:
        """Whether it is plain, without counting them, that its records are many."""
        return False

    def used_by(self, results: Sequence[Any], is_all: bool) -> None:  # noqa: B027
        """Learn what probes must keep. `is_all`: the full run computed nothing but these."""

    def unreadable(self, failure: ReadFailure) -> dict[str, str]:
        """This input's files behind the failure, each with the reason."""
        return {}

    def reader(self) -> Reader:
        return Reader("lines", {}, None)

    def release(self) -> None:  # noqa: B027
        """Drop what was cached for this input."""


def file_name(uri: str) -> str:
    return uri.removeprefix("file:")

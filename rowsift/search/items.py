"""All that a reducer needs of its candidates. Lists qualify, and so do bitmaps of addresses."""

from collections.abc import Callable
from typing import Protocol, Self, TypeVar


class Items(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, span: slice, /) -> Self: ...

    def __add__(self, other: Self, /) -> Self: ...


S = TypeVar("S", bound=Items)


class Reducer(Protocol):
    """Given items that fail, returns a failing subset from which no one item can be left out."""

    def __call__(self, items: S, fails: Callable[[S], bool], /) -> S: ...

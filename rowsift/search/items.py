"""All that a reducer needs of its candidates. Lists qualify, and so do bitmaps of addresses."""

from collections.abc import Callable
from itertools import pairwise
from typing import Protocol, Self, TypeVar


class Items(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, span: slice, /) -> Self: ...

    def __add__(self, other: Self, /) -> Self: ...


S = TypeVar("S", bound=Items)


class Reducer(Protocol):
    """Given items that fail, returns a failing subset from which no one item can be left out."""

    def __call__(self, items: S, fails: Callable[[S], bool], /) -> S: ...


def even_spans(length: int, parts: int) -> list[slice]:
    """Up to `parts` contiguous spans of about equal size, none of them empty."""
    cuts = sorted({length * n // parts for n in range(parts + 1)})
    return [slice(start, stop) for start, stop in pairwise(cuts)]

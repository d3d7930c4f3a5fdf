"""Reducers: from a failing sequence to a 1-minimal one, seeing nothing but `fails(subset)`."""

from rowsift.search.batched import in_rounds, shortest_prefix
from rowsift.search.bisection import TooMany, bisect, focus
from rowsift.search.delta import ddmin
from rowsift.search.items import Items, Reducer, even_spans

__all__ = [
    "Items",
    "Reducer",
    "TooMany",
    "bisect",
    "ddmin",
    "even_spans",
    "focus",
    "in_rounds",
    "shortest_prefix",
]

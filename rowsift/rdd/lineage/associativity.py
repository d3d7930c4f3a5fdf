"""Notice a combiner whose result depends on how its values are bracketed.

A capture starts a partial result in every block, so such a combiner would not give what it gives in
the plain job. Each task tries it on its first few values.
"""

import pickle
from collections.abc import Iterator
from itertools import chain, islice
from math import isclose
from typing import Any

from pyspark import cloudpickle

from rowsift.rdd.plan import Combiner

_VALUES = 24


class NotAssociative(Exception):
    """The combiner gave two results for the same three values."""


def checking(combiner: Combiner, pairs: Iterator[Any]) -> Iterator[Any]:
    """Pass the pairs on. Raise `NotAssociative` if the first few show that the combiner is not."""

    def first_few() -> Iterator[Any]:
        values = []
        for pair in islice(pairs, _VALUES):
            _, value = pair = tuple(pair)
            values.append(cloudpickle.dumps(value))  # The combiner may change it.
            yield pair
        if any(_depends_on_brackets(combiner, values[n : n + 3]) for n in range(len(values) - 2)):
            raise NotAssociative

    return chain(first_few(), pairs)


def _depends_on_brackets(combiner: Combiner, pickled: list[bytes]) -> bool:
    create, add, merge = combiner.create, combiner.add, combiner.merge
    try:
        a, b, c = map(pickle.loads, pickled)
        in_one = add(add(create(a), b), c)
        a, b, c = map(pickle.loads, pickled)
        return _differ(in_one, merge(create(a), add(create(b), c)))
    except Exception:
        return False  # Values of different keys need not combine.


def _differ(one: Any, other: Any) -> bool:
    """Whether two results certainly differ. Unknown types may have no meaningful equality."""
    if isinstance(one, float) or isinstance(other, float):
        return one == one and not isclose(one, other, rel_tol=1e-6, abs_tol=1e-9)
    if isinstance(one, dict):
        return one.keys() != other.keys() or any(_differ(one[key], other[key]) for key in one)
    if isinstance(one, list):  # A heap holds the same items in another order.
        one, other = tuple(sorted(one, key=repr)), tuple(sorted(other, key=repr))
    if isinstance(one, tuple):
        return len(one) != len(other) or any(map(_differ, one, other))
    return isinstance(one, int | str | set | frozenset) and bool(one != other)

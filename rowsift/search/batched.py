"""A reducer for when many probes at once cost no more than one."""

from collections.abc import Callable, Sequence
from functools import reduce

from rowsift.search.bisection import TooMany
from rowsift.search.items import S, even_spans

FailMany = Callable[[Sequence[S]], list[bool]]

WIDTH = 64


def shortest_prefix(ranked: S, fail: FailMany[S]) -> S | None:
    """A short failing prefix of items that are ranked likeliest first, in one round."""
    sizes = sorted({min(round(1.3**step), len(ranked)) for step in range(WIDTH)})
    prefixes = [ranked[:size] for size in sizes]
    return next((p for p, fails in zip(prefixes, fail(prefixes), strict=True) if fails), None)


def in_rounds(items: S, fail: FailMany[S], limit: int) -> S:
    """Each round tries every part alone and left out; the next drops all that can go together."""
    count = WIDTH
    while len(items) > 1:
        count = min(count, len(items))
        spans = even_spans(len(items), count)
        parts = [items[span] for span in spans]
        rests = [items[: span.start] + items[span.stop :] for span in spans]
        verdicts = fail(parts + rests)
        if any(verdicts[:count]):
            items, count = parts[verdicts.index(True)], WIDTH
            continue
        spare = [n for n in range(count) if verdicts[count + n]]
        if count - len(spare) > limit:
            raise TooMany
        if not spare:
            if count == len(items):
                break
            count *= 4
            continue
        # Dropping from both ends, since the last part that can go alone may be the one to keep.
        drops = [set(order[:n]) for order in (spare, spare[::-1]) for n in range(1, len(spare) + 1)]
        trials = [_without(parts, drop) for drop in drops if len(drop) < count]
        failing = (trial for trial, fails in zip(trials, fail(trials), strict=True) if fails)
        items = min(failing, key=len, default=rests[spare[0]])
    if len(items) > limit:
        raise TooMany
    return items


def _without(parts: list[S], dropped: set[int]) -> S:
    return reduce(lambda a, b: a + b, (part for n, part in enumerate(parts) if n not in dropped))

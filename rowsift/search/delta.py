"""Zeller's ddmin, the baseline."""

from collections.abc import Callable, Iterator
from itertools import pairwise

from rowsift.search.items import S


def ddmin(items: S, fails: Callable[[S], bool]) -> S:
    cuts = _even_cuts(len(items), 2)
    resume = 0
    while len(items) > 1:
        for trial, trial_cuts, trial_resume in _trials(items, cuts, resume):
            if fails(trial):
                items, cuts, resume = trial, trial_cuts, trial_resume
                break
        else:
            parts = len(cuts) - 1
            if parts == len(items):
                break
            cuts = _even_cuts(len(items), 2 * parts)
            resume = resume * (len(cuts) - 1) // parts
    return items


def _trials(items: S, cuts: list[int], resume: int) -> Iterator[tuple[S, list[int], int]]:
    """Each part, then each complement, with the cuts and the position to go on from."""
    for start, stop in pairwise(cuts):
        yield items[start:stop], _even_cuts(stop - start, 2), 0
    parts = len(cuts) - 1
    if parts == 2:
        return  # The complements are the parts.
    for step in range(parts):
        # Starting where the last part was dropped spares complements that have just passed.
        dropped = (resume + step) % parts
        start, stop = cuts[dropped], cuts[dropped + 1]
        rest = cuts[:dropped] + [cut - (stop - start) for cut in cuts[dropped + 1 :]]
        yield items[:start] + items[stop:], rest, dropped


def _even_cuts(length: int, parts: int) -> list[int]:
    cuts = [0]
    for left in range(min(parts, length), 0, -1):
        cuts.append(cuts[-1] + (length - cuts[-1]) // left)
    return cuts

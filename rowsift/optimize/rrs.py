"""Recursive random search (Ye and Kalyanaraman), over a few ordered choices in each dimension."""

from collections.abc import Callable, Sequence
from functools import cache
from random import Random

Point = tuple[int, ...]

_EXPLORED = 8
_FAILURES_BEFORE_SHRINKING = 6


def minimize(
    cost: Callable[[Point], float], sizes: Sequence[int], start: Point, budget: int, random: Random
) -> Point:
    """Sample the whole space, then ever smaller boxes around the best point, and begin again.

    `start` is kept unless another point is cheaper.
    """
    cost, best = cache(cost), start

    def near(centre: Point, radius: int) -> Point:
        # Settings mostly act apart, so a move in all at once would hide a gain in one.
        moved = random.sample(range(len(sizes)), min(random.randint(1, 2), len(sizes)))
        point = list(centre)
        for axis in moved:
            low, high = max(point[axis] - radius, 0), min(point[axis] + radius, sizes[axis] - 1)
            others = [n for n in range(low, high + 1) if n != point[axis]]
            point[axis] = random.choice(others or [point[axis]])
        return tuple(point)

    promising = [start]
    while budget > 0:
        promising += [tuple(map(random.randrange, sizes)) for _ in range(_EXPLORED)]
        centre, radius, failures = min(promising, key=cost), max(sizes), 0
        promising, budget = [], budget - _EXPLORED
        while radius and budget > 0:
            point, budget = near(centre, radius), budget - 1
            if cost(point) < cost(centre):
                centre, failures = point, 0
            elif (failures := failures + 1) == _FAILURES_BEFORE_SHRINKING:
                radius, failures = radius // 2, 0
        best = min(best, centre, key=cost)
    return best

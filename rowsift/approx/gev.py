"""How far the unread data may go beyond the extremes seen, by a GEV fit to the blocks' extremes.

The fit is by probability-weighted moments: the mean maxima of 2, 4 and 8 blocks. They have a
closed form, exist for every shape that we accept, and give little weight to short blocks.
The shape has SciPy's sign: above zero the tail ends, and below zero it is heavy.
"""

import math
from functools import lru_cache
from typing import Any

from rowsift.approx.design import Design
from rowsift.approx.result import Estimate
from rowsift.approx.tallies import Tally

FEWEST_BLOCKS = 24

_ORDERS = (2, 4, 8)
# These two were set by simulation, on uniform, normal and log-normal values.
_SHAPE_ERROR = 1.8  # Over the root of the count, a generous standard error of the shape.
_TRUST_IN_AN_END = 0.25
_HEAVIEST_FIT, _HEAVIEST, _LIGHTEST = -0.6, -0.9, 0.3


def extreme(aggregate: str, tally: Tally, design: Design, alpha: float) -> Estimate:
    """Estimate a min, max or range. The value is the one seen, and one end of the interval."""
    lows, highs = zip(*tally[1].values(), strict=True)
    least, most = min(lows), max(highs)
    value = {"min": least, "max": most, "range": most - least}[aggregate]
    signed = {"min": [(lows, -1)], "max": [(highs, 1)], "range": [(lows, -1), (highs, 1)]}
    reach, sides = 0.0, signed[aggregate]
    for extremes, sign in sides:
        beyond = _beyond(extremes, sign, design.kept * design.sample, alpha / len(sides))
        if isinstance(beyond, str):
            return Estimate(value, reason=beyond)
        reach += beyond
    seen = value if isinstance(value, int) else float(value)
    return Estimate(seen, *((seen - reach, seen) if aggregate == "min" else (seen, seen + reach)))


def _beyond(extremes: tuple[Any, ...], sign: int, seen: float, alpha: float) -> float | str:
    """By how much the true maximum may exceed the one seen, or the reason why that is unknown."""
    import numpy as np
    from scipy.special import boxcox, ndtri

    count = len(extremes)
    if count < FEWEST_BLOCKS:
        return f"seen in fewer than {FEWEST_BLOCKS} blocks"
    maxima = np.sort(sign * np.array(extremes, dtype=float))
    if not math.isfinite(maxima[-1] - maxima[0]):
        return "some values are not finite, or too large"
    if maxima[count // 2] == maxima[-1]:
        return "most blocks have the same extreme, so no curve fits"
    of_2, of_4, of_8 = map(float, _weights(count) @ (maxima - maxima[-1]))
    shape = -math.log2((of_8 - of_4) / (of_4 - of_2))
    if shape < _HEAVIEST_FIT:
        return "the tail is too heavy to bound"
    # The shape decides how the tail goes on, so take the heaviest that the sample allows.
    shape -= float(ndtri(1 - alpha)) * _SHAPE_ERROR / math.sqrt(count)
    # A tail that seems to end may go on: the top of a bell curve is rare, and looks like an end.
    shape = min(max(shape, _HEAVIEST), _TRUST_IN_AN_END * shape if shape > 0 else 0, _LIGHTEST)
    shape = shape or 1e-6

    def mean_maximum(blocks: float) -> float:
        return float(1 - math.gamma(1 + shape) * blocks**-shape) / shape

    def quantile(chance: float, blocks: float) -> float:
        return -float(boxcox(-math.log(chance) / blocks, shape))

    scale = (of_8 - of_2) / (mean_maximum(8) - mean_maximum(2))
    top = quantile(1 - alpha, count / seen)
    # Measured from the fitted curve, and from the maximum seen in case the curve falls short of it.
    return max(of_8 + scale * (top - mean_maximum(8)), scale * (top - quantile(0.5, count)))


@lru_cache(maxsize=256)
def _weights(count: int) -> Any:
    """For each order, the chance that each sorted value is the greatest of that many."""
    import numpy as np
    from scipy.special import comb

    return np.array([comb(np.arange(count), k - 1) / comb(count, k) for k in _ORDERS])

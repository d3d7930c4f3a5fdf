"""Totals and ratios from a two-stage sample: blocks, then records within them.

Both are ratio estimators. A total is scaled up by the blocks' sizes, not by their number, since a
sample that misses the few short blocks would be too high and show no variance for it.
"""

import math
from collections.abc import Sequence

from rowsift.approx.design import Design
from rowsift.approx.result import Estimate
from rowsift.approx.tallies import Tally

FEWEST_RECORDS = 10
FEWEST_BLOCKS_WITH_KEY = 10
FEWEST_BLOCKS = 20

_MOST_SKEW = 0.85  # One observation that dwarfs all the others gives nearly 1.
# A sample that misses the long tail also understates the skew, so the textbook term is too small.
_SKEW_FACTOR = 2.5
_MOST_DENOMINATOR_ERROR = 1 / 3
_ROUNDING = 1e-14
_LEAST_VARIANCE = 1e-180  # Below this, cubes round to zero.


def total(tally: Tally, design: Design, alpha: float) -> Estimate:
    """Estimate a sum or a count, with its interval."""
    records, blocks, y, yy, yb, yyy, yyb, ybb, second, third = tally[:10]
    b, bb, bbb = design.read_sizes
    scale = design.size / b
    between = _residuals((yy, yb, bb, yyy, yyb, ybb, bbb), y / b)
    margin = _margin(records, blocks, between, (second, third), yy, design, alpha)
    return _around(scale * y, scale, margin)


def corrected(tally: Tally, design: Design, alpha: float) -> Estimate:
    """A cheaper job's total over all blocks, plus the estimated total of its mistakes."""
    mistakes, cheap = total(tally, design, alpha), tally[-1]
    value = cheap + mistakes.value
    if tally[1] < FEWEST_BLOCKS_WITH_KEY:
        return Estimate(value, reason="the two jobs differ too seldom to tell by how much")
    if mistakes.low is None:
        return mistakes._replace(value=value)
    return Estimate(value, cheap + mistakes.low, cheap + mistakes.high)


def ratio(tally: Tally, design: Design, alpha: float) -> Estimate:
    """Estimate a mean or a ratio, with its interval."""
    records, blocks, y, x = tally[:4]
    between, within = tally[4:11], tally[11:]
    if not x:
        return Estimate(None, reason="the denominator is zero in the sample")
    value = y / x
    residuals = _residuals(between, value), _residuals(within, value)
    margin = _margin(records, blocks, *residuals, between[0], design, alpha)
    unsure = sum(_variances(between[2] - x * x / design.read, within[2], design))
    if not isinstance(margin, str) and math.sqrt(unsure) > _MOST_DENOMINATOR_ERROR * abs(x):
        margin = "the denominator is too uncertain"
    return _around(value, 1 / abs(x), margin)


def _around(value: float, scale: float, margin: float | str) -> Estimate:
    if isinstance(margin, str):
        return Estimate(value, reason=margin)
    return Estimate(value, value - scale * margin, value + scale * margin)


def _residuals(products: Sequence[float], r: float) -> tuple[float, float]:
    """The sums of the squares and the cubes of y - rx."""
    yy, yx, xx, yyy, yyx, yxx, xxx = products
    return yy - r * (2 * yx - r * xx), yyy - r * (3 * yyx - r * (3 * yxx - r * xxx))


def _variances(between: float, within: float, design: Design) -> tuple[float, float]:
    """What each stage adds to the variance of the sum over the blocks read."""
    n, kept = design.read, design.kept
    return (1 - kept) * n / max(n - 1, 1) * max(between, 0.0), kept * max(within, 0.0)


def _margin(
    records: int,
    blocks: int,
    between: tuple[float, float],
    within: tuple[float, float],
    magnitude: float,
    design: Design,
    alpha: float,
) -> float | str:
    """Half the interval's width, or the reason why there is none."""
    from scipy.special import stdtrit

    if design.read < min(design.blocks, FEWEST_BLOCKS):
        return f"fewer than {FEWEST_BLOCKS} blocks were read"
    if design.read < design.blocks and blocks < FEWEST_BLOCKS_WITH_KEY:
        return f"seen in fewer than {FEWEST_BLOCKS_WITH_KEY} blocks"
    if records < FEWEST_RECORDS:
        return f"seen in fewer than {FEWEST_RECORDS} records"
    if not math.isfinite(sum(between) + sum(within)):
        return "some values are not finite, or too large"
    variances = _variances(between[0], within[0], design)
    variance = sum(variances)
    if variance <= max(_ROUNDING * magnitude, _LEAST_VARIANCE):
        return "the sample does not vary, and the rest may"
    skew = spread = inverse_freedom = 0.0
    stages = (between, blocks, design.kept), (within, records, design.sample)
    for own, ((squares, cubes), count, kept) in zip(variances, stages, strict=True):
        if share := own / variance:
            lopsided = share * abs(cubes) / squares**1.5
            skew += lopsided
            # Once most is read, the error comes from the few that are left.
            spread += lopsided * math.sqrt(max(1, kept / (1 - kept)))
            inverse_freedom += share * share / (count - 1)
    if skew > _MOST_SKEW:
        return "a few values outweigh all the others"
    t = float(stdtrit(1 / inverse_freedom, 1 - alpha / 2))
    return math.sqrt(variance) * (t + _SKEW_FACTOR * spread * (2 * t * t + 1) / 6)

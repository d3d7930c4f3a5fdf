"""From tallies to an estimate for each key. This knows no Spark."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

from rowsift.approx import gev, twostage
from rowsift.approx.design import Design
from rowsift.approx.request import EXTREMES, RATIOS, TOTALS, Request
from rowsift.approx.result import Estimate
from rowsift.approx.tallies import Tally


def estimate_all(
    request: Request, tallies: Mapping[Any, Tally], design: Design, alpha: float
) -> tuple[dict[Any, Estimate], list[Any]]:
    """Give the estimates and the watched keys, from tallies that are ordered largest first."""
    estimates = {key: _estimate(request, tally, design, alpha) for key, tally in tallies.items()}
    watched = watched_keys(request, tallies)
    if not request.keys and request.aggregate in TOTALS and len(tallies) > len(watched):
        # Of many keys that are alike, the largest seen are those that the sample overrates.
        last = abs(estimates[watched[-1]].value)
        rivals = sum(
            each.low is not None and max(-each.low, each.high) >= last
            for each in estimates.values()
        )
        stricter = alpha * len(watched) / max(rivals, len(watched))
        estimates |= {key: _estimate(request, tallies[key], design, stricter) for key in watched}
    unseen = Estimate(None, reason="never seen")
    return dict.fromkeys(watched, unseen) | estimates, watched


def watched_keys(request: Request, largest_first: Mapping[Any, Any]) -> list[Any]:
    """The keys that the user named, or else the largest."""
    named = (key for typed in request.named_keys for key in typed.among(largest_first))
    return list(dict.fromkeys(named)) or list(islice(largest_first, request.top))


def _estimate(request: Request, tally: Tally, design: Design, alpha: float) -> Estimate:
    aggregate = request.aggregate
    if aggregate in TOTALS:
        estimator = twostage.corrected if request.is_audited else twostage.total
        estimate = estimator(tally, design, alpha)
        if aggregate == "count" and estimate.low is not None:
            estimate = estimate._replace(low=max(estimate.low, 0.0))
    elif aggregate in RATIOS:
        estimate = twostage.ratio(tally, design, alpha)
    elif aggregate in EXTREMES:
        estimate = gev.extreme(aggregate, tally, design, alpha)
    else:
        estimate = Estimate(tally[0], reason="a set has no interval, and may lack members")
    if request.has_cheaper and not request.is_audited:
        return Estimate(estimate.value, reason="the cheaper job's own error is unknown")
    return estimate

"""Each published claim beside what we measured."""

import math
from dataclasses import replace
from typing import Any

from harness.experiments.approx import tables as approx
from harness.experiments.interactive import tables as interactive
from harness.experiments.tuning import tables as tuning
from harness.experiments.workflows import tables as workflows
from harness.methods import PLAIN_JOB, ROLES
from harness.tables import published
from harness.tables.agreement import MARGIN, agrees, gap, rank_correlation, speedup_pairs
from harness.tables.inputs import mean_by_subject
from harness.tables.paired import paired_ratio
from harness.tables.runs import ANSWER, Runs
from harness.tables.statistics import (
    CONFIDENCE,
    Statistic,
    geomean,
    geomean_of_seeds,
    largest,
    smallest,
)
from harness.tables.table import TIMES, Cell, ResultTable, TableColumn, mean_ratio

CLEARLY = 1.1
LEAST_CORRELATION = 0.64
"""Eight subjects in a random order reach Spearman's 0.643 about one time in twenty."""


def scorecard(
    debugging: Runs,
    primitives: Runs,
    approximations: Runs,
    coverage: Runs,
    plans: Runs,
    trips: Runs,
    filters: Runs,
) -> ResultTable:
    runs = debugging.of_the_paper()
    measured = {
        **_provenance(runs),
        **{
            name: geomean(interactive.overheads(primitives, name))
            for name in interactive.PRIMITIVES
        },
        **_approximation(approximations, coverage),
        **_optimiser(plans),
        **_anti_patterns(trips, filters),
    }
    rows = [
        *_speedups(runs),
        *(_row(claim, measured[name]) for name, claim in published.claims().items()),
    ]
    return ResultTable(
        "Published claims against our implementation of the same technique; the method"
        f" {ROLES.ours} has no part in it. A figure is reproduced within a factor of {MARGIN:g},"
        " whichever side it lies on, and a bound if it holds. A direction is reproduced if the"
        f" ratio is at least {CLEARLY:g}, and the order of the subjects if its rank correlation is"
        f" at least {LEAST_CORRELATION:g}. Means are geometric, with their {CONFIDENCE:.0%}"
        " intervals over repeats. One failing output is the first, or the mean of the others if"
        " that is more. An overhead is not measured by a run that lacks the engine with the feature"
        " off. The papers ran other code on clusters and far more data, so a verdict is no"
        " judgement of them.",
        [
            TableColumn("Source"),
            TableColumn("Claim"),
            TableColumn("Published"),
            mean_ratio("Ours"),
            TableColumn("Verdict"),
        ],
        rows,
    )


def verdict(claim: dict[str, Any], ours: Statistic) -> str:
    kind, value = _stated(claim)
    if not ours.known:
        return "not measured"
    least, most = {
        "about": (value / MARGIN, value * MARGIN),
        "at_least": (value, math.inf),
        "at_most": (0, value),
        "above": (value * CLEARLY, math.inf),
    }[kind]
    if ours.maybe_higher or ours.maybe_lower:
        doubt = "a time-out"
        low, high = (ours.value, math.inf) if ours.maybe_higher else (0, ours.value)
    else:
        doubt = "its interval"
        low, high = (ours.low, ours.high) if ours.low < ours.high else (ours.value, ours.value)
        if kind == "about" and agrees(value, ours.value):
            return "reproduced"
    if least <= low and high <= most:
        return "reproduced"
    if low <= most and least <= high:
        return f"left open by {doubt}"
    return f"not reproduced: {gap(value, ours.value)}" if kind == "about" else "not reproduced"


def _stated(claim: dict[str, Any]) -> tuple[str, float]:
    kind = next(kind for kind in ("about", "at_least", "at_most", "above") if kind in claim)
    return kind, claim[kind]


def _row(claim: dict[str, Any], ours: Statistic) -> list[Cell]:
    kind, value = _stated(claim)
    stated = f"{kind.replace('_', ' ')} {value:,g}{TIMES}".removeprefix("about ")
    return [claim["source"], claim["text"], stated, ours, verdict(claim, ours)]


def _speedups(runs: Runs) -> list[list[Cell]]:
    """Debug only has no verdict on its mean, in which the subjects' differences may cancel."""

    def row(text: str, theirs: Statistic, ours: Statistic) -> list[Cell]:
        about = float(f"{theirs.value:.3g}")
        return _row({"source": "BigSift", "text": text, "about": about}, ours)

    pairs, whole = speedup_pairs(runs, "debug_s"), speedup_pairs(runs, ANSWER).values()
    if not pairs:
        return []
    agreeing = [agrees(theirs.value, ours.value) for theirs, ours in pairs.values() if ours.known]
    correlation = rank_correlation(pairs)
    order = ["not measured"] * 2
    if correlation is not None:
        order = [f"{correlation:.2f}", _reproduced_if(correlation >= LEAST_CORRELATION)]
    share = ["not measured"] * 2
    if agreeing:
        share = [f"{sum(agreeing)} of {len(agreeing)}", _reproduced_if(all(agreeing))]
    return [
        *(
            row(f"Speed-up, debug only, {runs.title_of(name)}", *pair)
            for name, pair in pairs.items()
        ),
        ["BigSift", "Subjects that agree", "all", *share],
        ["BigSift", "Their order: rank correlation with the paper's", "1", *order],
        row("Speed-up with the first run, mean", *map(geomean, zip(*whole, strict=True))),
    ]


def _reproduced_if(holds: bool) -> str:
    return "reproduced" if holds else "not reproduced"


def _provenance(runs: Runs) -> dict[str, Statistic]:
    own = runs.by_name().values()
    sizes = (ROLES.tracer, "found_records"), (ROLES.published, "found_records")
    captures = (ROLES.tracer, "capture_s"), (ROLES.engine, "capture_s")
    gains = {name: its.mean_ratio(*sizes) for name, its in runs.by_name().items()}
    every = [its.mean_per_job(ROLES.published, "explain_all_s") for its in own]
    return {
        "faster": smallest([its.mean_speedup(ROLES.published, ANSWER) for its in own]),
        "best_speedup": largest([its.mean_speedup(ROLES.published, "debug_s") for its in own]),
        "localised": largest([_dearest_output(its) for its in own]),
        "all_localised": largest(every),
        "precision_worst": smallest([*gains.values()]),
        "precision_mean": mean_by_subject(gains),
        "capture": largest([its.mean_ratio(*captures) for its in own]),
    }


def _dearest_output(runs: Runs) -> Statistic:
    """Runs record the time to the first cause and to all, so the others count by their mean."""
    first, every, outputs = (
        runs.by_repeat(ROLES.published, column)
        for column in ("debug_s", "explain_all_s", "failures")
    )
    shares = []
    for seed, job in runs.by_repeat(PLAIN_JOB, "total_s").items():
        if time := first.get(seed):
            others = (every[seed].value - time.value) / max(outputs[seed].value - 1, 1)
            dearest = replace(every[seed], value=others) if others > time.value else time
            shares.append(dearest / job)
    return geomean_of_seeds(shares)


def _approximation(runs: Runs, coverage: Runs) -> dict[str, Statistic]:
    widths = [
        own.where(mode="dropping").estimate("width") / own.where(mode="sampling").estimate("width")
        for estimator in ("sum", "count", "mean", "ratio")
        for data in coverage.distinct("data")
        for own in [coverage.where(estimator=estimator, data=data)]
    ]
    return {
        "approx_speedup": largest(approx.speedups_at_target(runs, "exact")),
        "dropping_faster": approx.at_equal_shares(runs, "sampling", "dropping", "total_s"),
        "dropping_wider": approx.at_equal_shares(runs, "dropping", "sampling", "bound"),
        "dropping_wider_simulated": geomean([each for each in widths if each.known]),
    }


def _optimiser(runs: Runs) -> dict[str, Statistic]:
    seven = runs.where(workflow="seven_jobs")
    before, after = (workflows.of_plan(seven, plan, "jobs") for plan in ("as_written", "optimized"))
    return {
        "packed_jobs": before / after,
        "optimised_faster": geomean(workflows.speedups(runs, "as_written")),
        "packing_hurts": largest(workflows.speedups(runs, "rule_based", "run_s")),
        **{
            plan: largest([gain for gain in workflows.gains(runs, plan) if gain.known])
            for plan in workflows.ALONE
        },
    }


def _anti_patterns(trips: Runs, filters: Runs) -> dict[str, Statistic]:
    def over(runs: Runs, one: str, other: str, column: str) -> Statistic:
        return runs.where(variant=one).estimate(column) / runs.where(variant=other).estimate(column)

    slowdowns = [
        paired_ratio(own.where(variant="round_trip"), own.where(variant="distributed"))
        for own in (trips.where(input_mb=size) for size in trips.distinct("input_mb"))
    ]
    reads = {
        key: over(own, "mistyped", "typed", "records_read")
        for key, own in tuning.by_filter(filters).items()
    }
    return {
        "round_trip": largest([each for each in slowdowns if each.known]),
        "round_trip_fails": _largest_input(trips, "distributed")
        / _largest_input(trips, "round_trip"),
        "date_cast": largest([each for (pair, _), each in reads.items() if pair == "date_string"]),
        "any_cast": largest(list(reads.values())),
    }


def _largest_input(trips: Runs, variant: str) -> Statistic:
    return Statistic(float(trips.where(variant=variant, status="ok").rows["input_mb"].max()))

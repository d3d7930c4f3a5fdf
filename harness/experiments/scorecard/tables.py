"""Each published claim beside what we measured."""

from typing import Any

from harness.experiments.approx import tables as approx
from harness.experiments.interactive import tables as interactive
from harness.experiments.tuning import tables as tuning
from harness.experiments.workflows import tables as workflows
from harness.methods import ROLES
from harness.tables import published
from harness.tables.runs import Runs, title
from harness.tables.statistics import Statistic, geomean, largest, smallest
from harness.tables.table import TIMES, Cell, ResultTable, TableColumn, ratio

MARGIN = 1.25
CLEARLY = 1.1


def scorecard(
    debugging: Runs,
    primitives: Runs,
    approximations: Runs,
    coverage: Runs,
    plans: Runs,
    trips: Runs,
    filters: Runs,
) -> ResultTable:
    runs = debugging.headline()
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
        " and a bound if it holds. Either is exceeded if ours is better by more than that factor."
        " A direction is"
        f" reproduced if the ratio is at least {CLEARLY:g}. Means are geometric. The papers ran"
        " other code on clusters and far more data, so a verdict is no judgement of them.",
        [
            TableColumn("Source"),
            TableColumn("Claim"),
            TableColumn("Published"),
            ratio("Ours"),
            TableColumn("Verdict"),
        ],
        rows,
    )


def verdict(claim: dict[str, Any], ours: Statistic) -> str:
    kind, value = _stated(claim)
    if not ours.known:
        return "not measured"
    lower_is_better = kind == "at_most"
    merit = value / ours.value if lower_is_better else ours.value / value
    may_be_better = ours.maybe_lower if lower_is_better else ours.maybe_higher
    if merit < {"about": 1 / MARGIN, "above": CLEARLY}.get(kind, 1):
        return "left open by a time-out" if may_be_better else "not reproduced"
    if ours.maybe_higher if lower_is_better else ours.maybe_lower:
        return "left open by a time-out"
    return "exceeded" if merit > MARGIN and kind != "above" else "reproduced"


def _stated(claim: dict[str, Any]) -> tuple[str, float]:
    kind = next(kind for kind in ("about", "at_least", "at_most", "above") if kind in claim)
    return kind, claim[kind]


def _row(claim: dict[str, Any], ours: Statistic) -> list[Cell]:
    kind, value = _stated(claim)
    stated = f"{kind.replace('_', ' ')} {value:,g}{TIMES}".removeprefix("about ")
    return [claim["source"], claim["text"], stated, ours, verdict(claim, ours)]


def _speedups(runs: Runs) -> list[list[Cell]]:
    names = published.subjects()
    theirs = [published.figure(name, "speedup") for name in names]
    ours = [runs.where(subject=name).speedup(ROLES.published, "debug_s") for name in names]
    labels = [*map(title, names), "geometric mean"]
    pairs = zip(labels, [*theirs, geomean(theirs)], [*ours, geomean(ours)], strict=True)
    text = "Speed-up over delta debugging, "
    return [
        _row({"source": "BigSift", "text": text + label, "about": round(paper.value, 1)}, own)
        for label, paper, own in pairs
    ]


def _provenance(runs: Runs) -> dict[str, Statistic]:
    own = [runs.where(subject=name) for name in runs.distinct("subject")]
    gains = [
        its.of(ROLES.tracer, "found_records") / its.of(ROLES.published, "found_records")
        for its in own
    ]
    return {
        "best_speedup": largest([its.speedup(ROLES.published, "debug_s") for its in own]),
        "localised": largest([its.per_job(ROLES.published, "debug_s") for its in own]),
        "precision_worst": smallest(gains),
        "precision_mean": geomean(gains),
        "capture": largest([its.per_job(ROLES.tracer, "capture_s") for its in own]),
    }


def _approximation(runs: Runs, coverage: Runs) -> dict[str, Statistic]:
    inputs = approx.inputs(runs)
    at_target = [
        approx.time_of(i, "exact") / approx.at_target(i).estimate("total_s") for i in inputs
    ]
    # Only where both keep the same share of the input.
    savings = [
        own.where(mode="sampling", setting=setting.replace("blocks", "sample")).estimate("total_s")
        / own.where(mode="dropping", setting=setting).estimate("total_s")
        for own in inputs
        for setting in own.where(mode="dropping").distinct("setting")
    ]
    widths = [
        own.where(mode="dropping").estimate("width") / own.where(mode="sampling").estimate("width")
        for estimator in ("sum", "count", "mean", "ratio")
        for data in coverage.distinct("data")
        for own in [coverage.where(estimator=estimator, data=data)]
    ]
    return {
        "approx_speedup": largest([each for each in at_target if each.known]),
        "dropping_faster": geomean([each for each in savings if each.known]),
        "dropping_wider": geomean([each for each in widths if each.known]),
    }


def _optimiser(runs: Runs) -> dict[str, Statistic]:
    seven = runs.where(workflow="seven_jobs")
    before, after = (workflows.of_plan(seven, plan, "jobs") for plan in ("as_written", "optimized"))
    return {
        "packed_jobs": before / after,
        "optimised_faster": geomean(workflows.speedups(runs, "as_written")),
        "packing_hurts": largest(workflows.speedups(runs, "rule_based", "run_s")),
    }


def _anti_patterns(trips: Runs, filters: Runs) -> dict[str, Statistic]:
    def over(runs: Runs, one: str, other: str, column: str) -> Statistic:
        return runs.where(variant=one).estimate(column) / runs.where(variant=other).estimate(column)

    slowdowns = [
        over(trips.where(input_mb=size), "round_trip", "distributed", "total_s")
        for size in trips.distinct("input_mb")
    ]
    reads = {
        key: over(own, "mistyped", "typed", "records_read")
        for key, own in tuning.by_filter(filters).items()
    }
    return {
        "round_trip": largest([each for each in slowdowns if each.known]),
        "date_cast": largest([each for (pair, _), each in reads.items() if pair == "date_string"]),
        "any_cast": largest(list(reads.values())),
    }

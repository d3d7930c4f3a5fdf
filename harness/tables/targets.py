"""The method `rowsift` against its performance targets."""

import math
from dataclasses import replace
from itertools import combinations

from harness.tables import published
from harness.tables.estimates import Estimate, geomean, largest, smallest
from harness.tables.runs import Runs
from harness.tables.table import TIMES, Cell, Column, Table, ratio

PROBE_LIMIT = "1.5 log2 C(n, k) + 2k + 5"
TARGET_COLUMNS = [Column("Measure"), Column("Target"), ratio("Measured"), Column("Met")]
_TENFOLD = 9.99  # Sizes are rounded to whole records, so their quotient may fall just short of ten.


def probe_limit(bound: float, k: int) -> float:
    return 1.5 * bound + 2 * k + 5


def targets(debugging: Runs, scaling: Runs, reducers: Runs) -> Table:
    runs = debugging.headline()
    subjects = {subject: runs.where(subject=subject) for subject in runs.distinct("subject")}
    speedups = {subject: own.speedup("rowsift", "debug_s") for subject, own in subjects.items()}
    over_paper = [
        speedup / published.figure(subject, "speedup")
        for subject, speedup in speedups.items()
        if subject in published.subjects()
    ]
    capture, debug, total = (
        [own.per_job("rowsift", column) for own in subjects.values()]
        for column in ("capture_s", "debug_s", "total_s")
    )
    probes = [
        Estimate(trial.probes / probe_limit(trial.bound, trial.k))
        for trial in reducers.where(reducer="bisect").rows.itertuples()
    ]
    sizes = scaling.where(sweep="size", method="rowsift")
    time, memory = (
        [_tenfold_growth(sizes.where(subject=name), column) for name in sizes.distinct("subject")]
        for column in ("total_s", "driver_peak_mb")
    )
    return Table(
        "The targets are set for the standard size on the cluster local. A target is unknown if a"
        " time-out or a missing measurement leaves it open. Where no two input sizes are exactly"
        " tenfold apart, growth over the next wider step is scaled to tenfold as a power law.",
        TARGET_COLUMNS,
        [
            at_least("dd / rowsift debug time, geometric mean", 66, geomean([*speedups.values()])),
            at_least("That speed-up / the paper's, worst subject", 1, smallest(over_paper)),
            at_most("Debug / job, worst subject", 0.1, largest(debug)),
            at_most("Capture / job, geometric mean", 1.1, geomean(capture)),
            at_most("Capture / job, worst subject", 1.3, largest(capture)),
            at_most("Capture plus debug / job, geometric mean", 1.2, geomean(total)),
            at_most(f"Probes / ({PROBE_LIMIT}), worst trial", 1, largest(probes)),
            at_most("Ten times the input: total time, worst subject", 12, largest(time)),
            at_most("Ten times the input: driver memory, worst subject", 1.5, largest(memory)),
        ],
    )


def _tenfold_growth(runs: Runs, column: str) -> Estimate:
    sizes = runs.by_records()
    steps = [(a, b) for a, b in combinations(sizes, 2) if b / a >= _TENFOLD]
    if not steps:
        return Estimate()
    # The narrowest step, and of those the one on most data, where fixed costs flatter least.
    small, large = min(steps, key=lambda step: (round(step[1] / step[0], 2), -step[1]))
    growth = sizes[large].estimate(column) / sizes[small].estimate(column)
    return replace(growth, value=growth.value ** (1 / math.log10(large / small)))


def at_least(measure: str, limit: float, measured: Estimate) -> list[Cell]:
    met = measured.value >= limit
    in_doubt = measured.maybe_lower if met else measured.maybe_higher
    return [measure, f"at least {limit:g}{TIMES}", measured, _verdict(measured, met, in_doubt)]


def at_most(measure: str, limit: float, measured: Estimate) -> list[Cell]:
    return [measure, f"at most {limit:g}{TIMES}", measured, verdict_at_most(measured, limit)]


def verdict_at_most(measured: Estimate, limit: float) -> str:
    met = measured.value <= limit
    return _verdict(measured, met, measured.maybe_higher if met else measured.maybe_lower)


def _verdict(measured: Estimate, met: bool, in_doubt: bool) -> str:
    if not measured.known or in_doubt or (met and measured.coverage):
        return "unknown"
    return "yes" if met else "no"

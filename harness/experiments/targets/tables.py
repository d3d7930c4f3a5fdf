"""Our method against its performance targets."""

import math
from dataclasses import replace
from itertools import combinations

from harness.experiments.reducers.tables import PROBE_LIMIT, probe_limit
from harness.methods import ROLES
from harness.tables import published
from harness.tables.inputs import mean_by_subject
from harness.tables.measures import answer_caption, means_caption
from harness.tables.runs import ANSWER, ANSWER_ALONE, Runs
from harness.tables.statistics import Statistic, largest, smallest
from harness.tables.table import ResultTable
from harness.tables.targets import TARGET_COLUMNS_WITH_INTERVAL, at_least, at_most

_TENFOLD = 9.99  # Sizes are rounded to whole records, so their quotient may fall just short of ten.


def targets(debugging: Runs, scaling: Runs, reducers: Runs) -> ResultTable:
    runs = debugging.of_the_paper()
    subjects = runs.by_name()
    speedups = {
        subject: own.mean_speedup(ROLES.ours, "debug_s") for subject, own in subjects.items()
    }
    over_paper = [
        speedup / published.figure(subject, "speedup")
        for subject, speedup in speedups.items()
        if subject in published.subjects()
    ]
    capture, debug, total = (
        {name: own.mean_per_job(ROLES.ours, column) for name, own in subjects.items()}
        for column in ("capture_s", ANSWER_ALONE, ANSWER)
    )
    probes = [
        Statistic(trial.probes / probe_limit(trial.bound, trial.k))
        for trial in reducers.where(reducer="bisect").rows.itertuples()
    ]
    sizes = scaling.where(sweep="size", method=ROLES.ours)
    time, memory = (
        [_tenfold_growth(sizes.where(subject=name), column) for name in sizes.distinct("subject")]
        for column in ("total_s", "driver_peak_mb")
    )
    scales = ", ".join(f"{scale:g}" for scale in runs.distinct("scale"))
    return ResultTable(
        f"The targets are set for inputs of scale 1 on the cluster local; this run has scale"
        f" {scales}. The first three depend on that, as {ROLES.ours}'s search costs about one small"
        f" Spark job at any size. {answer_caption(runs)} {means_caption(runs)} A target is unknown"
        " if a time-out or a missing measurement leaves it open. Where no two input sizes are"
        " exactly tenfold apart, growth over the next wider step is scaled to tenfold as a power"
        " law.",
        TARGET_COLUMNS_WITH_INTERVAL,
        [
            at_least(
                f"{ROLES.baseline} / {ROLES.ours} debug time, geometric mean",
                66,
                mean_by_subject(speedups),
            ),
            at_least("That speed-up / the paper's, worst subject", 1, smallest(over_paper)),
            at_most(
                "Answer after the first run / job, worst subject", 0.1, largest([*debug.values()])
            ),
            at_most("Capture / job, geometric mean", 1.1, mean_by_subject(capture)),
            at_most("Capture / job, worst subject", 1.3, largest([*capture.values()])),
            at_most("Answer / job, geometric mean", 1.2, mean_by_subject(total)),
            at_most(f"Probes / ({PROBE_LIMIT}), worst trial", 1, largest(probes)),
            at_most("Ten times the input: total time, worst subject", 12, largest(time)),
            at_most("Ten times the input: driver memory, worst subject", 1.5, largest(memory)),
        ],
    )


def _tenfold_growth(runs: Runs, column: str) -> Statistic:
    sizes = runs.by_records()
    steps = [(a, b) for a, b in combinations(sizes, 2) if b / a >= _TENFOLD]
    if not steps:
        return Statistic()
    # The narrowest step, and of those the one on most data, where fixed costs flatter least.
    small, large = min(steps, key=lambda step: (round(step[1] / step[0], 2), -step[1]))
    growth = sizes[large].estimate(column) / sizes[small].estimate(column)
    return replace(growth, value=growth.value ** (1 / math.log10(large / small)))

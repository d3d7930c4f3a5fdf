"""The tables of approximate debugging: time to a first cause, and how often one is found."""

from collections.abc import Iterator
from math import comb
from statistics import fmean

from harness.methods import ROLES
from harness.tables.measures import medians_caption
from harness.tables.runs import Runs, title
from harness.tables.statistics import CONFIDENCE, Statistic, mean_of_seeds
from harness.tables.table import Cell, ResultTable, TableColumn, count, ratio, seconds
from harness.tables.targets import TARGET_COLUMNS_WITH_INTERVAL, at_most

EVERYWHERE = "transit_analysis"
"""The subject whose fault is in every block."""

_SEEDS = (
    "Each repeat reads the blocks in another order. Times run from a warm Spark, with no earlier"
    " run of the job to use, up to the first confirmed cause, and leave out runs that found none."
)


def sampling(runs: Runs) -> ResultTable:
    runs = runs.of_the_paper()
    groups = {runs.title_of(name): runs.where(subject=name) for name in runs.distinct("subject")}
    return _times(runs, "Subject", groups)


def sampling_clusters(runs: Runs) -> ResultTable:
    groups = {
        f"{title(subject)}, {cluster}": runs.where(subject=subject, cluster=cluster)
        for subject in runs.distinct("subject")
        for cluster in runs.distinct("cluster")
    }
    return _times(runs, "Subject and cluster", groups)


def sampling_targets(runs: Runs) -> ResultTable:
    runs = runs.of_the_paper()
    rare = [runs.where(subject=name) for name in runs.distinct("subject") if name != EVERYWHERE]
    # A run that had to fall back to the full job is counted too, which can only raise the mean.
    shares = [share for own in rare for share in _shares_of_job(own)]
    everywhere = runs.where(subject=EVERYWHERE).mean_per_job(ROLES.ours_sampled, "total_s")
    return ResultTable(
        f"The targets of {ROLES.ours_sampled}, which are set for inputs of scale 1. {_SEEDS} In a"
        " random order every position of a fault is equally likely, so a mean over seeds is one"
        f" over positions. Each mean has its {CONFIDENCE:.0%} interval.",
        TARGET_COLUMNS_WITH_INTERVAL,
        [
            at_most(f"Time to a cause / job, {runs.title_of(EVERYWHERE)}", 0.25, everywhere),
            at_most(
                "Time to a cause / job, mean over the other subjects and seeds",
                0.8,
                mean_of_seeds(shares),
            ),
        ],
    )


def detection(runs: Runs) -> ResultTable:
    rows: list[list[Cell]] = []
    for subject, faults, own in detection_groups(runs):
        for position in own.distinct("position"):
            for method in own.samplers():
                point = own.where(position=position, method=method)
                read = fractions_read(point)
                expected = fmean(chance_found(point, fraction) for fraction in _budgets(point))
                rows.append(
                    [
                        *(
                            title(subject),
                            Statistic(faults),
                            f"{position:g}",
                            method,
                            _found(point),
                        ),
                        *(Statistic(100 * expected), Statistic(100 * fmean(read))),
                        point.without_misses().estimate("total_s"),
                    ]
                )
    return ResultTable(
        f"How often a sampling method finds a cause. {_SEEDS} Theory is the chance that the blocks"
        " which the method may read hold a planted record, taking each to lie in a block of its"
        " own.",
        [
            *(
                TableColumn("Subject"),
                count("Faults"),
                TableColumn("Position"),
                TableColumn("Method"),
            ),
            *(count("Found"), TableColumn("Theory", "%"), TableColumn("Mean read", "%")),
            seconds("To first cause"),
        ],
        rows,
    )


def detection_groups(runs: Runs) -> Iterator[tuple[str, int, Runs]]:
    for subject in runs.distinct("subject"):
        for faults in runs.where(subject=subject).distinct("faults"):
            yield subject, faults, runs.where(subject=subject, faults=faults)


def fractions_read(runs: Runs) -> list[float]:
    """The share of the input that each run read. One that did not sample read it all."""
    return list(runs.rows["fraction_read"].fillna(1.0))


def count_blocks(runs: Runs) -> int:
    return int(runs.rows["blocks"].fillna(1).max())


def chance_found(runs: Runs, fraction: float) -> float:
    """The chance that this share of the blocks holds a fault, worked out without the library."""
    blocks = count_blocks(runs)
    faulty, read = min(int(runs.rows["planted_records"].max()), blocks), round(fraction * blocks)
    return 1 - comb(blocks - read, faulty) / comb(blocks, faulty)


def _budgets(runs: Runs) -> list[float]:
    return fractions_read(runs) if runs.samplers() == [ROLES.published_sampled] else [1.0]


def _found(runs: Runs) -> str:
    return f"{int((runs.rows['found_records'] > 0).sum())} of {len(runs.rows)}"


def _shares_of_job(runs: Runs) -> list[float]:
    times = runs.where(method=ROLES.ours_sampled).rows["total_s"].dropna()
    return list(times / runs.job().value) if runs.job().known else []


def _times(runs: Runs, label: str, groups: dict[str, Runs]) -> ResultTable:
    rows: list[list[Cell]] = []
    for name, own in groups.items():
        for method in own.samplers():
            all_runs = own.where(method=method)
            time = all_runs.without_misses().estimate("total_s")
            read = Statistic(100 * fmean(fractions_read(all_runs)))
            shares = time / own.job(), time / own.of(ROLES.ours, "total_s")
            rows.append([name, method, _found(all_runs), read, own.job(), time, *shares])
    return ResultTable(
        f"Debugging on a sample. {_SEEDS} {ROLES.ours}'s time includes its first run."
        f" {medians_caption(runs)}",
        [
            *(
                TableColumn(label),
                TableColumn("Method"),
                count("Found"),
                TableColumn("Mean read", "%"),
            ),
            *(TableColumn("Job", " s"), seconds("To first cause")),
            *(ratio("That / job"), ratio(f"That / {ROLES.ours}")),
        ],
        rows,
    )

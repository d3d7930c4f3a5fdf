"""The tables of the experiments that vary one thing: cluster, optimisation, input or reducer."""

from harness.tables.debugging import BOTH_WAYS, MEDIANS, speedups, times
from harness.tables.estimates import Estimate
from harness.tables.runs import SWEPT, Runs, title
from harness.tables.table import Cell, Column, Table, count, ratio, seconds
from harness.tables.targets import PROBE_LIMIT, probe_limit


def clusters(runs: Runs) -> Table:
    measures = [*times(*runs.debuggers()), *speedups("bigsift"), *speedups("rowsift")]
    rows: list[list[Cell]] = []
    for subject in runs.distinct("subject"):
        for cluster in runs.where(subject=subject).distinct("cluster"):
            own = runs.where(subject=subject, cluster=cluster)
            rows.append([title(subject), cluster, *(fill(subject, own) for _, fill in measures)])
    return Table(
        f"Time of the job, and debug time of each method, by cluster. {MEDIANS} {BOTH_WAYS}",
        [Column("Subject"), Column("Cluster"), *(column for column, _ in measures)],
        rows,
    )


def ablation(runs: Runs) -> Table:
    measures = {
        "capture_s": seconds("First run"),
        "debug_s": seconds("To first cause"),
        "probes": count("Probes to first"),
        "spark_jobs": count("Spark jobs to first"),
        "explain_all_s": seconds("To all causes"),
        "explain_all_probes": count("Probes to all"),
    }
    rows: list[list[Cell]] = []
    for subject in runs.distinct("subject"):
        own = runs.where(subject=subject)
        for method, without in own.variants():
            variant = own.where(method=method, without=without)
            rows.append([title(subject), method, without, *map(variant.estimate, measures)])
    return Table(
        "Each optimisation turned off in turn. dd-fast is ddmin with the memo and in-process runs,"
        f" but no provenance. {MEDIANS}",
        [Column("Subject"), Column("Method"), Column("Without"), *measures.values()],
        rows,
    )


def scaling(runs: Runs) -> Table:
    measures = {
        "capture_s": seconds("First run"),
        "debug_s": seconds("Debug"),
        "probes": count("Probes"),
        "explain_all_s": seconds("Explain all"),
        "driver_peak_mb": Column("Driver peak", " MB"),
    }
    rows: list[list[Cell]] = []
    for sweep in runs.distinct("sweep"):
        for subject in runs.where(sweep=sweep).distinct("subject"):
            own = runs.where(sweep=sweep, subject=subject)
            for setting in own.distinct(SWEPT[sweep]):
                point = own.where(**{SWEPT[sweep]: setting})
                start: list[Cell] = [sweep, title(subject), f"{setting:g}", point.records()]
                for method in point.distinct("method"):
                    rows.append([*start, method, *(point.of(method, c) for c in measures)])
    labels = [Column("Sweep"), Column("Subject"), Column("Setting"), count("Input records")]
    return Table(
        "The setting is the input's size as a multiple of the standard size, the fault's position"
        f" from 0 (start of the input) to 1 (end), or the number of faults. {MEDIANS}",
        [*labels, Column("Method"), *measures.values()],
        rows,
    )


def reducers(trials: Runs) -> Table:
    names = list(trials.rows["reducer"].unique())
    rows: list[list[Cell]] = []
    for (n, k), group in trials.rows.groupby(["n", "k"]):
        bound = Runs(group).estimate("bound")
        limit = Estimate(probe_limit(bound.value, k))
        probes = [Runs(group).where(reducer=name).estimate("probes") for name in names]
        rows.append([Estimate(n), Estimate(k), bound, limit, *probes, *(p / bound for p in probes)])
    return Table(
        "Distinct subsets probed to find a random cause of k items among n under a monotone test:"
        f" median and range over trials. The bound is log2 C(n, k); the target is {PROBE_LIMIT}.",
        [
            *map(count, ["n", "k", "Bound", "Target"]),
            *(count(name, ranged=True) for name in names),
            *(ratio(f"{name} / bound") for name in names),
        ],
        rows,
    )

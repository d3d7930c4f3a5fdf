"""The tables of the anti-pattern and tuning experiments."""

import math

import pandas as pd

from harness.tables.measures import medians_caption
from harness.tables.paired import INTERVALS, paired_ratio
from harness.tables.runs import Runs
from harness.tables.statistics import Statistic
from harness.tables.table import DASH, Cell, ResultTable, TableColumn, count, mean_ratio, seconds

ADVICE = {
    "serializer": ("java", "kryo"),
    "lookup": ("closure", "broadcast"),
    "reuse": ("reread", "cached"),
}
"""For each pair, what is done without the advice, and with it."""
LABELS = {
    "distributed": "stay distributed",
    "round_trip": "collect, parallelize",
    "mistyped": "literal of another type",
    "typed": "typed literal",
    "java": "Java",
    "kryo": "Kryo",
    "reread": "re-read",
}

_SPREAD = f"{INTERVALS} A difference is within the spread if that interval holds 1."


def label(variant: str) -> str:
    return LABELS.get(variant, variant)


def megabytes(runs: Runs, column: str) -> Statistic:
    own = runs.estimate(column)
    return Statistic(own.value / 1e6, own.low / 1e6, own.high / 1e6)


def by_filter(runs: Runs) -> dict[tuple[str, bool], Runs]:
    groups = runs.rows.groupby(["pair", "ansi"], sort=False)
    return {key: Runs(rows) for key, rows in groups}


def difference(one: Runs, other: Runs) -> str:
    """Whether `one` is slower or faster than `other`, beyond the spread of their repeats."""
    quotient = paired_ratio(one, other)
    if not quotient.known:
        return DASH
    if math.isnan(quotient.low):
        return "one run: spread unknown"
    return "slower" if quotient.low > 1 else "faster" if quotient.high < 1 else "within the spread"


def _over(one: Runs, other: Runs) -> Cell:
    quotient = paired_ratio(one, other)
    return quotient if quotient.known else DASH


def _caps(runs: Runs) -> str:
    """The driver's limits, in words. The first release did not record them."""
    caps = runs.rows.reindex(columns=["jvm_heap", "python_cap_mb"]).iloc[0].dropna()
    words = {"jvm_heap": "a JVM heap of {}", "python_cap_mb": "{:g} MB for Python"}
    named = " and ".join(words[str(name)].format(cap) for name, cap in caps.items())
    return f", which has {named}" if named else ""


def _same_output(runs: Runs) -> str:
    checked = runs.rows["same_output"].dropna()
    return DASH if checked.empty else "yes" if checked.all() else "no"


def _megabytes(heading: str) -> TableColumn:
    return TableColumn(heading, " MB")


def tuning_round_trip(runs: Runs) -> ResultTable:
    rows: list[list[Cell]] = []
    for size in runs.distinct("input_mb"):
        own = runs.where(input_mb=size)
        stay, trip = own.where(variant="distributed"), own.where(variant="round_trip")
        rows.append(
            [
                Statistic(size),
                stay.estimate("total_s"),
                trip.estimate("total_s"),
                _over(trip, stay),
                ", ".join(trip.distinct("error")) or difference(trip, stay),
                *(each.estimate("driver_peak_mb") for each in (stay, trip.where(status="ok"))),
                *(megabytes(each, "result_bytes") for each in (stay, trip)),
                *(megabytes(each, "large_task_bytes") for each in (stay, trip)),
                _same_output(own),
            ]
        )
    return ResultTable(
        f"One job with and without a round trip through a small driver{_caps(runs)}. The round"
        f" trip is not tried beyond the size at which it fails. {medians_caption(runs)} {_SPREAD}"
        " Results are the bytes that tasks send to the driver. Spark gives the size of a task"
        " only from 1000 KiB on, so 0 means less than that.",
        [
            _megabytes("Input"),
            seconds("Distributed"),
            seconds("Round trip"),
            mean_ratio("Round trip / distributed"),
            TableColumn("Outcome of the round trip"),
            *map(_megabytes, ("Python's peak, distributed", "Python's peak, round trip")),
            *map(_megabytes, ("Results, distributed", "Results, round trip")),
            *map(_megabytes, ("Large task, distributed", "Large task, round trip")),
            TableColumn("Same output"),
        ],
        rows,
    )


def tuning_pushdown(runs: Runs) -> ResultTable:
    rows: list[list[Cell]] = []
    for (_, ansi), own in by_filter(runs).items():
        typed = own.where(variant="typed")
        for its in (own.where(variant="mistyped"), typed):
            first = its.rows.iloc[0]
            against = [_over(its, typed), difference(its, typed), _same_output(own)]
            rows.append(
                [
                    first["condition"],
                    "on" if ansi else "off",
                    first["pushed_filters"],
                    its.estimate("records_read"),
                    megabytes(its, "input_bytes"),
                    its.estimate("total_s"),
                    *(["", "", ""] if its is typed else against),
                ]
            )
    return ResultTable(
        "Filters on Parquet, each followed by its twin with a literal of the column's type. The"
        " first is the talk's example, a date column against a string. Other pairs are shown with"
        f" ANSI mode off only if that changes the pushed filters. {medians_caption(runs)}"
        f" {_SPREAD}",
        [
            *map(TableColumn, ("Filter", "ANSI", "PushedFilters")),
            count("Rows read"),
            _megabytes("Read"),
            seconds("Time"),
            mean_ratio("Time / typed"),
            TableColumn("Against typed"),
            TableColumn("Same output"),
        ],
        rows,
    )


def tuning_variants(runs: Runs) -> ResultTable:
    rows: list[list[Cell]] = []
    for pair, names in ADVICE.items():
        plain, advised = (runs.where(pair=pair, variant=name) for name in names)
        against = [_over(advised, plain), difference(advised, plain), _same_output(advised)]
        for name, its in zip(names, (plain, advised), strict=True):
            sizes = ("input_bytes", "shuffle_bytes", "result_bytes", "large_task_bytes")
            rows.append(
                [
                    pair,
                    label(name),
                    its.estimate("total_s"),
                    *(megabytes(its, column) for column in sizes),
                    *(against if its is advised else ["", "", ""]),
                ]
            )
    return ResultTable(
        f"Each job without a piece of common advice, and then with it. {medians_caption(runs)}"
        f" {_SPREAD} Spark"
        " counts cached blocks as bytes read, and gives a task's size only from 1000 KiB on.",
        [
            *map(TableColumn, ("Pair", "Variant")),
            seconds("Time"),
            *map(_megabytes, ("Read", "Shuffled", "Results", "Large task")),
            mean_ratio("With / without"),
            TableColumn("With the advice"),
            TableColumn("Same output"),
        ],
        rows,
    )


def tuning_targets(trips: Runs, filters: Runs, advice: Runs) -> ResultTable:
    rows = pd.concat([runs.rows.astype(object) for runs in (trips, filters, advice)])
    finished = rows[rows["status"] == "ok"]
    failed = trips.rows[(trips.rows["status"] == "error") & trips.rows["problem"].isna()]
    unfinished = trips.where(variant="distributed").rows["status"] != "ok"
    finishing = trips.where(variant="distributed", status="ok").rows
    went_on = finishing[finishing["input_mb"] >= failed["input_mb"].min()]
    mistyped = filters.where(variant="mistyped").rows
    metrics = finished[["input_bytes", "shuffle_bytes", "result_bytes", "large_task_bytes"]]
    none = {
        "Runs whose output differs from their pair's": finished["same_output"].eq(False).sum(),
        "Runs of the distributed job that fail": unfinished.sum(),
        "Typed literals that are not pushed": len(
            filters.where(variant="typed", pushed=False).rows
        ),
        "Finished runs that lack one of Spark's metrics": metrics.isna().any(axis=1).sum(),
    }
    some = {
        "Input sizes at which the round trip exhausts the driver": failed["input_mb"].nunique(),
        "Sizes from there on at which the distributed job finishes": went_on["input_mb"].nunique(),
        "Type pairs that block pushdown": mistyped[~mistyped["pushed"]]["pair"].nunique(),
    }
    return ResultTable(
        "What the experiments must show. They have no target for speed: no difference is a result.",
        [TableColumn("Measure"), TableColumn("Target"), count("Measured"), TableColumn("Met")],
        [
            *([name, "0", Statistic(float(n)), "no" if n else "yes"] for name, n in none.items()),
            *([name, "at least 1", Statistic(n), "yes" if n else "no"] for name, n in some.items()),
        ],
    )

"""The table of the reducers' probes."""

from harness.tables.runs import Runs
from harness.tables.statistics import Statistic
from harness.tables.table import Cell, ResultTable, count, ratio

PROBE_LIMIT = "1.5 log2 C(n, k) + 2k + 5"


def probe_limit(bound: float, k: int) -> float:
    return 1.5 * bound + 2 * k + 5


def reducers(trials: Runs) -> ResultTable:
    names = list(trials.rows["reducer"].unique())
    rows: list[list[Cell]] = []
    for (n, k), group in trials.rows.groupby(["n", "k"]):
        bound = Runs(group).estimate("bound")
        limit = Statistic(probe_limit(bound.value, k))
        probes = [Runs(group).where(reducer=name).estimate("probes") for name in names]
        rows.append(
            [Statistic(n), Statistic(k), bound, limit, *probes, *(p / bound for p in probes)]
        )
    return ResultTable(
        "Distinct subsets probed to find a random cause of k items among n under a monotone test:"
        f" median and range over trials. The bound is log2 C(n, k); the target is {PROBE_LIMIT}.",
        [
            *map(count, ["n", "k", "Bound", "Target"]),
            *(count(name, ranged=True) for name in names),
            *(ratio(f"{name} / bound") for name in names),
        ],
        rows,
    )

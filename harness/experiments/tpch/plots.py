"""The figure of the TPC-H experiment."""

from matplotlib.figure import Figure

from harness.experiments.tpch.tables import MOST_ACTIONS, by_query
from harness.plots.marks import groups, target_line
from harness.plots.style import legend, page
from harness.tables.runs import Runs
from harness.tables.statistics import Statistic


def tpch(runs: Runs) -> Figure:
    """Debug time and Spark actions for one fault in each TPC-H query, beside the time of
    the plain query."""
    queries = by_query(runs)
    figure = page(4.2)
    times, actions = figure.subplots(2, sharex=True, height_ratios=[3, 2])

    def series(column: str) -> dict[str, list[Statistic]]:
        return {m: [own.of(m, column) for own in queries.values()] for m in runs.debuggers()}

    plain = {"original": [own.job() for own in queries.values()]}
    groups(times, list(queries), plain | series("debug_s"))
    times.set_ylabel("Query or debug time (s)")
    target_line(actions, MOST_ACTIONS)
    # The empty slot of the plain query keeps each method under its mark above.
    groups(actions, list(queries), {"original": []} | series("actions"))
    actions.set_ylabel("Spark actions")
    figure.align_ylabels()
    legend(figure)
    return figure

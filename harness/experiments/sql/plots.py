"""The figure of the SQL experiment."""

from matplotlib.figure import Figure

from harness.experiments.sql.tables import MOST_EACH, MOST_MEAN
from harness.methods import ROLES
from harness.plots.marks import groups, target_line
from harness.plots.style import legend, page
from harness.queries.results import answer_per_query, by_query
from harness.tables.runs import Runs


def sql(runs: Runs) -> Figure:
    """The time to an answer, with guilt decided, over the time of the plain query, for each TPC-H
    (h) and TPC-DS (ds) query."""
    queries = by_query(runs)
    figure = page(2.8)
    axes = figure.subplots()
    target_line(axes, MOST_MEAN, "target for the mean")
    target_line(axes, MOST_EACH, "target for each", ":")
    groups(axes, list(queries), {ROLES.ours: list(map(answer_per_query, queries.values()))})
    axes.tick_params(axis="x", labelrotation=90, labelsize=6)
    axes.set_ylabel("After the first run / query")
    legend(figure)
    return figure

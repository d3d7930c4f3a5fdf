"""The figure of the experiment on SQL at a larger scale."""

from matplotlib.figure import Figure

from harness.experiments.sql_scaling.tables import MOST_MEAN, memory
from harness.plots.marks import curve, target_line
from harness.plots.style import Look, legend, log_scale, page
from harness.queries.results import answer_per_query, by_query
from harness.tables.runs import Runs


def sql_scaling(runs: Runs) -> Figure:
    """The time to an answer over that of the plain query, and the Python driver's peak memory, by
    scale factor."""
    figure = page(2.6)
    times, peaks = figure.subplots(1, 2)
    target_line(times, MOST_MEAN, "target for the mean")
    for axes, measure, label in (
        (times, answer_per_query, "After the first run / query"),
        (peaks, memory, "Driver memory (MB)"),
    ):
        for number, (name, own) in enumerate(by_query(runs).items()):
            points = {scale: measure(own.where(scale=scale)) for scale in own.distinct("scale")}
            curve(axes, Look(name, f"C{number}", "o"), points)
        axes.set(xlabel="Scale factor", ylabel=label)
        log_scale(axes, "x")
        log_scale(axes, "y")
    legend(figure)
    return figure

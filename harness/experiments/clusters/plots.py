"""The figure of the cluster sweep."""

from matplotlib.figure import Figure

from harness.plots.marks import groups
from harness.plots.style import legend, panels
from harness.tables.runs import Runs


def clusters(runs: Runs) -> Figure:
    """Debug time of each method, beside the plain job's time, on each cluster configuration:
    median and range over repeats."""
    runs = runs.with_inputs_apart()
    subjects, names = runs.distinct("subject"), runs.distinct("cluster")
    figure, grid = panels(len(subjects), across=2 if len(subjects) == 4 else 3, height=1.9)
    for axes, subject in zip(grid, subjects, strict=True):
        own = [runs.where(subject=subject, cluster=name) for name in names]
        series = {method: [its.of(method, "debug_s") for its in own] for method in runs.debuggers()}
        groups(axes, names, {"original": [its.job() for its in own]} | series)
        axes.set_title(runs.title_of(subject))
    figure.supxlabel("Cluster")
    figure.supylabel("Debug time only (s)")
    legend(figure)
    return figure

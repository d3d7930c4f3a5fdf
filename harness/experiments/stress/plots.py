"""The figure of the experiment on awkward jobs."""

from matplotlib.figure import Figure

from harness.experiments.stress.tables import by_case
from harness.methods import ROLES
from harness.plots.marks import mark
from harness.plots.style import legend, log_scale, look, page
from harness.tables.runs import Runs


def stress(runs: Runs) -> Figure:
    """The cost of each awkward job beside its target: in Spark jobs after the first run, or for a
    large plan in runs of the plain job."""
    cases = by_case(runs)
    figure = page(0.9 + 0.25 * len(cases))
    axes = figure.subplots()
    for place, case in enumerate(cases):
        axes.plot(case.target, place, "|", color="#777777", markersize=12, label="target")
        mark(axes, look(ROLES.ours), place, case.measure, sideways=True)
    axes.set_yticks(range(len(cases)), [f"{case.label} ({case.unit})" for case in cases])
    axes.set(ylim=(len(cases) - 0.5, -0.5), xlabel="Spark jobs, or runs of the plain job")
    log_scale(axes, "x")
    legend(figure)
    return figure

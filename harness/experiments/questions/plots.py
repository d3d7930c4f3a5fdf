"""The figure of the experiment on what each question costs."""

from matplotlib.figure import Figure

from harness.experiments.questions.tables import MOST_RUNS, by_question
from harness.methods import ROLES
from harness.plots.marks import mark
from harness.plots.style import legend, log_scale, look, page
from harness.tables.runs import Runs


def questions(runs: Runs) -> Figure:
    """The time to each answer after the first run, in runs of the plain job."""
    results = by_question(runs)
    figure = page(0.9 + 0.22 * len(results))
    axes = figure.subplots()
    axes.axvline(MOST_RUNS, color="#777777", linestyle="--", linewidth=0.8, label="target")
    for place, each in enumerate(results):
        mark(axes, look(ROLES.ours), place, each.per_job("answer_s"), sideways=True)
    axes.set_yticks(range(len(results)), [each.label for each in results])
    axes.set(ylim=(len(results) - 0.5, -0.5), xlabel="After the first run / job")
    log_scale(axes, "x")
    legend(figure)
    return figure

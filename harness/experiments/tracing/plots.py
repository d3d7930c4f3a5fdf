"""The figure of the tracing experiment."""

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from harness.experiments.tracing.tables import by_outcome
from harness.methods import ROLES
from harness.plots.style import look, page
from harness.tables.runs import Runs


def tracing(runs: Runs) -> Figure:
    """How many queries are traced through every operator, and what becomes of the others."""
    counts = {label: len(names) for label, names in by_outcome(runs).items()}
    figure = page(1.8)
    axes = figure.subplots()
    bars = axes.barh(list(counts), list(counts.values()), color=look(ROLES.ours).colour)
    axes.bar_label(bars, padding=3)
    axes.invert_yaxis()
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_xlabel("Queries")
    return figure

"""The figure of the ablation."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from harness.plots.marks import mark
from harness.plots.style import legend, log_scale, look, page
from harness.tables.runs import Runs


def ablation(runs: Runs) -> Figure:
    """The methods with each optimisation turned off in turn: the first run, the debug
    time and the probes."""
    runs = runs.with_inputs_apart()
    subjects, variants = runs.distinct("subject"), runs.variants()
    down = max(len(subjects), 1)
    figure = page(0.5 + down * (0.5 + 0.15 * len(variants)))
    grid = figure.subplots(down, 3, sharex="col", sharey=True, squeeze=False)
    columns = {
        "First run (s)": ["capture_s"],
        "Debug time (s)": ["explain_all_s", "debug_s"],
        "Probes": ["explain_all_probes", "probes"],
    }
    for row, subject in zip(grid, subjects, strict=False):
        row[1].set_title(runs.title_of(subject))
        for axes, measures in zip(row, columns.values(), strict=True):
            _variants(axes, runs.where(subject=subject), variants, measures)
    for axes in grid.flat:
        log_scale(axes, "x")
    for axes, label in zip(grid[-1], columns, strict=True):
        axes.set_xlabel(label)
    grid[0, 0].plot([], [], "o", color="black", label="to first cause")
    grid[0, 0].plot([], [], "o", color="black", markerfacecolor="white", label="to all causes")
    legend(figure)
    return figure


def _variants(axes: Axes, runs: Runs, variants: list[tuple[str, str]], columns: list[str]) -> None:
    for place, (method, without) in enumerate(variants):
        if place and method != variants[place - 1][0]:
            axes.axhline(place - 0.5, color="#BBBBBB", linewidth=0.5)
        for column in columns:
            estimate = runs.where(without=without).of(method, column)
            mark(axes, look(method), place, estimate, sideways=True, hollow="explain_all" in column)
    labels = [f"without {off}" if off else method for method, off in variants]
    axes.set_yticks(range(len(variants)), labels)
    for label, (_, without) in zip(axes.get_yticklabels(), variants, strict=False):
        label.set_fontweight("normal" if without else "bold")
    axes.set_ylim(len(variants) - 0.4, -0.6)
    axes.grid(axis="y", linestyle=":")

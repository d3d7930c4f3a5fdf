"""The figures of the experiments that vary the cluster, the optimisations or the input."""

import math

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from harness.plots.marks import curve, groups, mark
from harness.plots.style import legend, log_scale, page, panels
from harness.tables.runs import SWEPT, Runs, title

# (sweep, column, label of the y axis)
_SCALING_PANELS = [
    ("size", "total_s", "With the first run (s)"),
    ("size", "debug_s", "Debug time only (s)"),
    ("size", "driver_peak_mb", "Driver's peak (MB)"),
    ("position", "debug_s", "Debug time only (s)"),
    ("faults", "debug_s", "To the first cause (s)"),
    ("faults", "explain_all_s", "To all causes (s)"),
]
_SWEEP_LABELS = {
    "size": "Input records",
    "position": "Fault's position (0: start, 1: end)",
    "faults": "Planted faults",
}


def clusters(runs: Runs) -> Figure:
    """Debug time of each method, beside the plain job's time, on each cluster configuration:
    median and range over repeats."""
    subjects, names = runs.distinct("subject"), runs.distinct("cluster")
    figure, grid = panels(len(subjects), across=2 if len(subjects) == 4 else 3, height=1.9)
    for axes, subject in zip(grid, subjects, strict=True):
        own = [runs.where(subject=subject, cluster=name) for name in names]
        series = {method: [its.of(method, "debug_s") for its in own] for method in runs.debuggers()}
        groups(axes, names, {"original": [its.job() for its in own]} | series)
        axes.set_title(title(subject))
    figure.supxlabel("Cluster")
    figure.supylabel("Debug time only (s)")
    legend(figure)
    return figure


def ablation(runs: Runs) -> Figure:
    """BigSift and rowsift with each optimisation turned off in turn: the first run, the debug
    time and the probes."""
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
        row[1].set_title(title(subject))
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


def scaling(runs: Runs) -> Figure:
    """Time and driver memory as the input grows, as the fault moves through it, and as faults
    are added."""
    shown = [
        (subject, *panel)
        for subject in runs.distinct("subject")
        for panel in _SCALING_PANELS
        if runs.where(subject=subject, sweep=panel[0]).rows[panel[1]].notna().any()
    ]
    down = max(math.ceil(len(shown) / 3), 1)
    figure = page(0.3 + 1.95 * down)
    for index, (subject, sweep, column, label) in enumerate(shown, start=1):
        axes = figure.add_subplot(down, 3, index)
        _sweep(axes, runs.where(subject=subject, sweep=sweep), sweep, column)
        axes.set(title=title(subject), xlabel=_SWEEP_LABELS[sweep], ylabel=label)
    figure.align_ylabels()
    legend(figure)
    return figure


def _variants(axes: Axes, runs: Runs, variants: list[tuple[str, str]], columns: list[str]) -> None:
    for place, (method, without) in enumerate(variants):
        if place and method != variants[place - 1][0]:
            axes.axhline(place - 0.5, color="#BBBBBB", linewidth=0.5)
        for column in columns:
            estimate = runs.where(without=without).of(method, column)
            mark(axes, method, place, estimate, sideways=True, hollow="explain_all" in column)
    labels = [f"without {off}" if off else method for method, off in variants]
    axes.set_yticks(range(len(variants)), labels)
    for label, (_, without) in zip(axes.get_yticklabels(), variants, strict=False):
        label.set_fontweight("normal" if without else "bold")
    axes.set_ylim(len(variants) - 0.4, -0.6)
    axes.grid(axis="y", linestyle=":")


def _sweep(axes: Axes, runs: Runs, sweep: str, column: str) -> None:
    points = {value: runs.where(**{SWEPT[sweep]: value}) for value in runs.distinct(SWEPT[sweep])}
    if sweep == "size":
        points = runs.by_records()
    for method in runs.distinct("method"):
        # The plain job has no debug time; its own time is the yardstick.
        own = "total_s" if method == "original" and column.endswith("_s") else column
        curve(axes, method, {place: point.of(method, own) for place, point in points.items()})
    if sweep == "size":
        log_scale(axes, "x")
    elif sweep == "faults":
        axes.set_xscale("symlog", base=2, linthresh=1)
        axes.set_xticks(list(points), [f"{faults:g}" for faults in points])
        axes.set_xticks([], minor=True)
    else:
        axes.set_xlim(-0.05, 1.05)
    if column == "driver_peak_mb":
        axes.set_ylim(0, 1.1 * runs.rows[column].max())
        axes.grid(axis="y")
    else:
        log_scale(axes, "y")

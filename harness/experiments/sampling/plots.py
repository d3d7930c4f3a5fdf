"""The figures of approximate debugging."""

from statistics import fmean

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from harness.experiments.sampling.tables import (
    chance_found,
    count_blocks,
    detection_groups,
    fractions_read,
)
from harness.methods import ROLES
from harness.plots.marks import groups
from harness.plots.style import legend, look, page, panels
from harness.tables.runs import Runs, title


def sampling(runs: Runs) -> Figure:
    """Time to a first cause with no earlier run of the job: median and range over seeds. A
    sampling method has no mark where it found none."""
    runs = runs.headline().without_misses()
    subjects = runs.distinct("subject")
    own = [runs.where(subject=subject) for subject in subjects]
    methods = ["original", ROLES.ours, *runs.samplers()]
    figure = page(2.9)
    axes = figure.subplots()
    series = {method: [its.of(method, "total_s") for its in own] for method in methods}
    groups(axes, list(map(title, subjects)), series)
    axes.set_ylabel("Time to a first cause (s)")
    legend(figure)
    return figure


def detection(runs: Runs) -> Figure:
    """The share of seeds that found a cause, against the fraction of the input read, beside the
    chance that this fraction holds a planted record. rowsift-approx tests after each wave, so its
    line moves in steps."""
    found = list(detection_groups(runs))
    figure, grid = panels(len(found), across=3, height=2.2)
    for axes, (subject, faults, own) in zip(grid, found, strict=True):
        blocks = count_blocks(own)
        fractions = [read / blocks for read in [*range(0, blocks, blocks // 200 + 1), blocks]]
        theory = [chance_found(own, fraction) for fraction in fractions]
        axes.plot(fractions, theory, "--", color="#777777", label="theory")
        for method in own.samplers():
            _rates(axes, method, own.where(method=method))
        seeds = len(own.rows) // max(len(own.samplers()), 1)
        axes.set_title(f"{title(subject)}, {faults} planted, {seeds} runs each")
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.03, 1.03))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1))
        axes.grid()
    figure.supxlabel("Fraction of the input read")
    figure.supylabel("Runs that found a cause")
    legend(figure)
    return figure


def _rates(axes: Axes, method: str, runs: Runs) -> None:
    label, colour, marker = look(method)
    results = list(zip(fractions_read(runs), runs.rows["found_records"] > 0, strict=True))
    stops = sorted({read for read, _ in results})
    rates = [fmean(found and read <= stop for read, found in results) for stop in stops]
    if method == ROLES.ours_sampled:
        axes.step([0, *stops, 1], [0, *rates, rates[-1]], where="post", color=colour)
    axes.plot(stops, rates, marker, color=colour, label=label)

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
from harness.methods import PLAIN_JOB, ROLES
from harness.plots.marks import bands, mark, note, shifts
from harness.plots.style import legend, look, page, panels
from harness.tables.runs import Runs, title


def sampling(runs: Runs) -> Figure:
    """Time to a first cause with no earlier run of the job: a mark for each seed. A hollow mark is
    a run that found nothing, at the time when it gave up. The counts are of the runs that found a
    cause."""
    runs = runs.of_the_paper()
    subjects = runs.by_name()
    methods = [PLAIN_JOB, ROLES.ours, *runs.samplers()]
    figure = page(3.1)
    axes = figure.subplots()
    for method, shift in zip(methods, shifts(len(methods)), strict=True):
        for band, own in enumerate(subjects.values()):
            _each_seed(axes, method, band + shift, own.where(method=method))
    bands(axes, list(map(runs.title_of, subjects)))
    axes.set_ylim(bottom=axes.get_ylim()[0] / 1.5)  # Room for the counts.
    axes.plot([], [], "o", color="black", markerfacecolor="white", label="found nothing")
    axes.set_ylabel("Time to a first cause (s)")
    legend(figure)
    return figure


def _each_seed(axes: Axes, method: str, place: float, runs: Runs) -> None:
    misses = runs.rows["found_records"] == 0
    for time, missed in zip(runs.by_repeat(method, "total_s").values(), misses, strict=True):
        mark(axes, look(method), place, time, hollow=missed)
    if runs.samplers():
        found = (runs.rows["found_records"] > 0).sum()
        note(axes, f"{found} of {len(misses)}", place, look(method).colour)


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

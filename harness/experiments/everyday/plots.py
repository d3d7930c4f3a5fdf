"""The figure of the everyday suite."""

from matplotlib.figure import Figure

from harness.experiments.everyday.tables import MOST_MEAN, by_subject, has_missed
from harness.plots.marks import groups, shifts, target_line
from harness.plots.style import legend, look, page
from harness.tables.runs import Runs


def everyday(runs: Runs) -> Figure:
    """Each method's time from the first run to an answer, over the job's time, and the mean
    precision and recall of what it blames. A hollow mark means that not every answer was right.
    A method that timed out blames nothing, and has no mark in the lower panels."""
    subjects, methods = by_subject(runs), runs.debuggers()
    figure = page(4.8)
    times, *shares = figure.subplots(3, sharex=True, height_ratios=[5, 2, 2])
    target_line(times, MOST_MEAN, "target for the mean")
    series = {m: [own.mean_per_job(m, "answer_s") for own in subjects.values()] for m in methods}
    missed = [(name, m) for name, own in subjects.items() for m in methods if has_missed(own, m)]
    groups(times, list(subjects), series, hollow=missed)
    if missed:
        times.plot(
            [], [], "o", color="black", markerfacecolor="white", label="hollow: not all right"
        )
    times.set_ylabel("After the first run / job")
    for axes, column in zip(shares, ("precision", "recall"), strict=True):
        for shift, method in zip(shifts(len(methods)), methods, strict=True):
            means = [own.where(method=method).rows[column].mean() for own in subjects.values()]
            _, colour, marker = look(method)
            axes.plot([band + shift for band in range(len(means))], means, marker, color=colour)
        for band in range(1, len(subjects)):
            axes.axvline(band - 0.5, color="#BBBBBB", linewidth=0.5)
        axes.set(ylabel=column.title(), ylim=(-0.1, 1.1), yticks=[0, 0.5, 1])
        axes.tick_params(axis="x", length=0)
        axes.grid(axis="y")
    figure.align_ylabels()
    legend(figure)
    return figure

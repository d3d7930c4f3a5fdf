"""The figure of the interactive experiment."""

import math
import textwrap
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from harness.experiments.interactive.tables import MOST_OVERHEAD, PRIMITIVES, by_subject
from harness.plots.style import legend, page
from harness.tables.runs import Runs

_COLOURS = dict(zip(PRIMITIVES, ("#0072B2", "#E69F00", "#CC79A7", "#009E73"), strict=True))
_HATCHES = dict(zip(PRIMITIVES, ("", "////", "....", "\\\\\\\\"), strict=True))


def interactive(runs: Runs) -> Figure:
    """What each interactive primitive costs, in runs of the plain job.

    Left: the job with the primitive in use, against the target. Right: what follows it, which is
    looking at the breakpoint, reading the matches or the crashes, or tracing a wrong output back to
    its lines. Bars are medians, and whiskers span the repeats.
    """
    figure = page(2.6)
    job, afterwards = figure.subplots(1, 2, sharey=True)
    _bars(job, runs, "total_s")
    _bars(afterwards, runs, "inspect_s")
    job.axhline(1, color="black", linewidth=0.8, label="plain job")
    job.axhline(MOST_OVERHEAD, color="#777777", linestyle="--", linewidth=0.8, label="target")
    job.set(title="Running the job", ylabel="Time / plain job")
    afterwards.set(title="Inspecting afterwards")
    legend(figure)
    return figure


def _bars(axes: Axes, runs: Runs, column: str) -> None:
    subjects = by_subject(runs)
    for slot, (method, name) in enumerate(PRIMITIVES.items()):
        for band, own in enumerate(subjects.values()):
            time, plain = own.of(method, column), own.job().value
            if math.isfinite(time.value / plain):
                place = band + 0.2 * (slot - 1.5)
                look: dict[str, Any] = {
                    "hatch": _HATCHES[method],
                    "edgecolor": "white",
                    "linewidth": 0,
                }
                axes.bar(
                    place, time.value / plain, 0.18, color=_COLOURS[method], label=name, **look
                )
                axes.vlines(place, time.low / plain, time.high / plain, "black", linewidth=0.8)
    axes.set_xticks(range(len(subjects)), [textwrap.fill(name, 10) for name in subjects])
    axes.tick_params(axis="x", length=0)
    axes.grid(axis="y")

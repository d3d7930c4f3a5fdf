"""Statistics on axes: a value as a mark, its spread as whiskers, a time-out as an arrowhead."""

import math
import textwrap
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes

from harness.plots.style import Look, log_scale, look
from harness.tables.statistics import Statistic

_LETTERS_ACROSS = 48
"""So many letters of the labels fit under the narrowest axes."""


def mark(
    axes: Axes,
    style: Look,
    place: float,
    estimate: Statistic,
    sideways: bool = False,
    hollow: bool = False,
) -> None:
    """Draw an estimate on a log axis: up at x = `place`, or sideways at y = `place`."""
    label, colour, marker = style
    if not estimate.known or estimate.value <= 0:
        if estimate.errors or estimate.value == 0:
            axes.plot([], [], marker, color=colour, label=label)
            note(axes, "error" if estimate.errors else "0", place, colour, sideways)
        return
    axes.plot([], [], marker, color=colour, label=label)
    if estimate.maybe_higher:
        marker = ">" if sideways else "^"
        axes.plot([], [], marker, color="black", label="time-out (bound)")
    span = [estimate.low or estimate.value, estimate.high], [place, place]
    point = [estimate.value], [place]
    if estimate.low < estimate.high:
        axes.plot(*(span if sideways else span[::-1]), color=colour, linewidth=0.8)
    # The usual edge would fill a narrow marker, such as a star.
    face: dict[str, Any] = {"markerfacecolor": "white", "markeredgewidth": 0.5} if hollow else {}
    axes.plot(*(point if sideways else point[::-1]), marker, color=colour, **face)


def curve(axes: Axes, style: Look, points: Mapping[float, Statistic]) -> None:
    values = [each.value if each.value > 0 else math.nan for each in points.values()]
    axes.plot(list(points), values, color=style.colour)
    for place, estimate in points.items():
        mark(axes, style, place, estimate)


def groups(
    axes: Axes,
    names: Sequence[str],
    series: Mapping[str, Sequence[Statistic]],
    hollow: Collection[tuple[str, str]] = (),
) -> None:
    """A band for each name, holding the methods side by side. `hollow` has (name, method) pairs."""
    for shift, (method, estimates) in zip(shifts(len(series)), series.items(), strict=True):
        for band, estimate in enumerate(estimates):
            mark(axes, look(method), band + shift, estimate, hollow=(names[band], method) in hollow)
    bands(axes, names)


def shifts(count: int) -> list[float]:
    """Where each of this many series lies, from the middle of a band."""
    return [0.8 * ((slot + 0.5) / count - 0.5) for slot in range(count)]


def bands(axes: Axes, names: Sequence[str]) -> None:
    for band in range(1, len(names)):
        axes.axvline(band - 0.5, color="#BBBBBB", linewidth=0.5)
    width = max(_LETTERS_ACROSS // max(len(names), 1), 10)
    labels = [textwrap.fill(name, width, break_long_words=False) for name in names]
    axes.set_xticks(range(len(names)), labels)
    axes.tick_params(axis="x", length=0)
    axes.set_xlim(-0.5, max(len(names), 1) - 0.5)
    log_scale(axes, "y")


def target_line(axes: Axes, value: float, label: str = "target", dashes: str = "--") -> None:
    axes.axhline(value, color="#777777", linestyle=dashes, linewidth=0.8, label=label)


def note(axes: Axes, text: str, place: float, colour: str, sideways: bool = False) -> None:
    """Say at the foot of the axis what has no place on it."""
    axes.annotate(
        text,
        (0.02, place) if sideways else (place, 0.02),
        xycoords=axes.get_yaxis_transform() if sideways else axes.get_xaxis_transform(),
        color=colour,
        fontsize=6,
        rotation=0 if sideways else 90,
        ha="left" if sideways else "center",
        va="center" if sideways else "bottom",
    )

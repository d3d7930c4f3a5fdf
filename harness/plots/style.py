"""The look that all figures share: page width, axes, legend, and a fixed mark for each method."""

import math
from pathlib import Path
from typing import Literal, NamedTuple

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

PAGE_WIDTH = 7.0  # inches: both columns of a paper


class Look(NamedTuple):
    label: str
    colour: str
    marker: str


# Okabe and Ito's colours, which stay apart under colour blindness; markers do so in grey print.
LOOKS = {
    "original": Look("plain job", "#000000", "x"),
    "input": Look("input", "#777777", "+"),
    "dd": Look("dd", "#D55E00", "s"),
    "dd-fast": Look("dd-fast", "#CC79A7", "P"),
    "titian": Look("titian", "#009E73", "p"),
    "bigsift": Look("bigsift", "#E69F00", "D"),
    "rowsift": Look("rowsift", "#0072B2", "o"),
    "bigsift-sampled": Look("bigsift-sampled", "#CC79A7", "d"),
    "rowsift-approx": Look("rowsift-approx", "#56B4E9", "X"),
    "ddmin": Look("ddmin", "#D55E00", "s"),
    "picire": Look("picire", "#56B4E9", "*"),
    "bisect": Look("bisect (rowsift)", "#0072B2", "o"),
}


def look(method: str) -> Look:
    return LOOKS.get(method, Look(method, "#777777", "h"))


def apply() -> None:
    mpl.rcdefaults()
    mpl.rcParams.update(
        {
            "font.size": 8,
            "axes.titlesize": 8,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.axisbelow": True,
            "figure.labelsize": 8,
            "grid.color": "#E2E2E2",
            "grid.linewidth": 0.5,
            "lines.linewidth": 1.1,
            "lines.markersize": 4,
            "legend.frameon": False,
            "legend.columnspacing": 1.2,
            "legend.handletextpad": 0.4,
            "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
            "savefig.dpi": 200,
        }
    )


def page(height: float, width: float = PAGE_WIDTH) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def panels(count: int, across: int, height: float) -> tuple[Figure, list[Axes]]:
    """A grid of `count` panels, each `height` inches high, with one scale on their y axes."""
    across = max(min(across, count), 1)
    down = max(math.ceil(count / across), 1)
    figure = page(down * height + 0.6, PAGE_WIDTH if across > 1 else 0.7 * PAGE_WIDTH)
    grid = list(figure.subplots(down, across, sharey=True, squeeze=False).flat)
    for spare in grid[count:]:
        spare.remove()
    return figure, grid[:count]


def log_scale(axes: Axes, which: Literal["x", "y"]) -> None:
    """Call after drawing. The axis spans a decade or more, so that noise looks like noise."""
    axis = axes.xaxis if which == "x" else axes.yaxis
    shared = axes.get_shared_x_axes() if which == "x" else axes.get_shared_y_axes()
    boxes = [sibling.dataLim for sibling in shared.get_siblings(axes)]
    low = min(box.minposx if which == "x" else box.minposy for box in boxes)
    high = max(box.x1 if which == "x" else box.y1 for box in boxes)
    if not low <= high < math.inf:
        low = high = 1
    decades = math.log10(high / low)
    margin = 10 ** max(0.07 * decades, (1.1 - decades) / 2)
    axes.set(**{f"{which}lim": (low / margin, high * margin)})
    axes.set(**{f"{which}scale": "log"})
    axis.set_major_locator(LogLocator(subs=(1, 3) if decades < 2.6 else (1,), numticks=12))
    axis.set_minor_formatter(NullFormatter())
    if high < 10_000 or decades < 2.6:
        axis.set_major_formatter(FuncFormatter(lambda value, _: _short(value)))
    axes.grid(axis=which)


def legend(figure: Figure) -> None:
    """One legend above all panels: the methods in their fixed order, then the other marks."""
    entries: dict[str, Artist] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    ranks = {each.label: rank for rank, each in enumerate(LOOKS.values())}
    labels = sorted(entries, key=lambda label: ranks.get(label, len(ranks)))
    if labels:
        most = int(figure.get_figwidth() / 0.85)
        across = math.ceil(len(labels) / math.ceil(len(labels) / most))
        handles = [entries[label] for label in labels]
        figure.legend(handles, labels, loc="outside upper center", ncols=across)


def save(figure: Figure, path: Path) -> None:
    # Without a date, the same results give the same bytes.
    figure.savefig(path, metadata={"CreationDate": None} if path.suffix == ".pdf" else None)


def _short(value: float) -> str:
    if value >= 1e6:
        return f"{value / 1e6:g}M"
    return f"{value / 1e3:g}k" if value >= 1e3 else f"{value:g}"

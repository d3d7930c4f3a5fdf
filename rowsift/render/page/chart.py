"""Candidates left against time, as inline SVG."""

from collections.abc import Iterator
from itertools import pairwise
from math import ceil, floor, log10

from rowsift.core.text import counted
from rowsift.render.page.markup import Markup, element

_WIDTH, _HEIGHT = 720, 250
_LEFT, _RIGHT, _TOP, _BOTTOM = 88, 690, 16, 204


def chart(timeline: list[tuple[float, int]]) -> Markup:
    """A step line on a logarithmic scale."""
    end = max(timeline[-1][0], 1e-3)
    decades = max(ceil(log10(max(1, *(left for _, left in timeline)))), 1)

    def x(seconds: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * seconds / end, 1)

    def y(left: int) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * log10(max(left, 1)) / decades, 1)

    parts = []
    for count in (10**power for power in range(0, decades + 1, ceil(decades / 7))):
        parts += [
            element("line", x1=_LEFT, x2=_RIGHT, y1=y(count), y2=y(count), class_="grid"),
            element("text", f"{count:,}", x=_LEFT - 8, y=y(count) + 4, text_anchor="end"),
        ]
    for seconds in _ticks(end):
        parts.append(element("text", f"{seconds:g}", x=x(seconds), y=_BOTTOM + 20))
    parts.append(element("text", "seconds since the first run", x=x(end / 2), y=_HEIGHT - 6))
    steps = "".join(f"H{x(seconds)}V{y(left)}" for seconds, left in timeline[1:])
    parts.append(element("path", d=f"M{x(timeline[0][0])} {y(timeline[0][1])}{steps}"))
    changes = [now for before, now in pairwise(timeline) if now[1] != before[1]]
    for seconds, left in [timeline[0], *changes, timeline[-1]]:
        hint = element("title", f"{counted(left, 'candidate')} after {seconds:.3f} s")
        parts.append(element("circle", hint, cx=x(seconds), cy=y(left), r=3.5))
    summary = f"From {counted(timeline[0][1], 'candidate')} to {timeline[-1][1]:,} in {end:.2f} s"
    box = f"0 0 {_WIDTH} {_HEIGHT}"
    return element("svg", *parts, viewBox=box, role="img", aria_label=summary, text_anchor="middle")


def _ticks(end: float) -> Iterator[float]:
    unit = 10.0 ** floor(log10(end / 3))
    step = next(unit * factor for factor in (1, 2, 5, 10) if end / (unit * factor) <= 7)
    return (round(number * step, 6) for number in range(int(end / step) + 1))

"""A table of statistics, written as CSV, Markdown, LaTeX or HTML."""

from __future__ import annotations

import html
import math
import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from harness.tables.statistics import Statistic

Cell = str | Statistic

TIMES = "\N{MULTIPLICATION SIGN}"
DASH = "\N{EN DASH}"
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "|": r"\textbar{}",
        "<": "$<$",
        ">": "$>$",
        "[": "{[}",  # At the start of a row it would be read as an option of the line break.
        TIMES: r"$\times$",
        DASH: "--",
    }
)
_LATEX_TABLE = r"""% Needs the packages booktabs and adjustbox.
\begin{{table}}
\centering
\caption{{{caption}}}
\begin{{adjustbox}}{{max width=\linewidth}}
{tabular}\end{{adjustbox}}
\end{{table}}
"""
_HTML_HEAD = """<!doctype html>
<meta charset="utf-8">
<style>
body { font: 14px/1.4 system-ui, sans-serif; margin: 1.5em; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { border-bottom: 1px solid #ccc; padding: .3em .8em; text-align: left; }
p { max-width: 50em; }
</style>
"""


@dataclass(frozen=True)
class TableColumn:
    """A column's heading, and how its numbers are written."""

    heading: str
    unit: str = ""  # follows each number
    ranged: bool = False
    count: bool = False
    ends: tuple[str, str] = ("min", "max")  # what a CSV file calls the ends of the range


def seconds(heading: str) -> TableColumn:
    return TableColumn(heading, " s", ranged=True)


def ratio(heading: str) -> TableColumn:
    return TableColumn(heading, TIMES)


def mean_ratio(heading: str) -> TableColumn:
    return TableColumn(heading, TIMES, ranged=True, ends=("low", "high"))


def count(heading: str, ranged: bool = False) -> TableColumn:
    return TableColumn(heading, ranged=ranged, count=True)


def number(value: float) -> str:
    """Three significant digits, or two below 1, and never an exponent."""
    if value == 0:
        return "0"
    rounded = float(f"{value:.3g}" if value >= 1 else f"{value:.2g}")
    decimals = (2 if rounded >= 1 else 1) - math.floor(math.log10(rounded))
    return f"{value:,.{max(decimals, 0)}f}"


def show(cell: Cell, column: TableColumn) -> str:
    if isinstance(cell, str):
        return cell
    if not cell.known:
        return _absent(cell) or DASH
    digits = _count if column.count else number
    remarks = []
    if column.ranged and cell.low < cell.high:
        high = ("> " if cell.high_is_bound else "") + digits(cell.high)
        remarks.append(digits(cell.low) + (" to " if cell.high_is_bound else DASH) + high)
    if cell.errors:
        remarks.append(f"{cell.errors} error" + "s" * (cell.errors > 1))
    if cell.coverage:
        remarks.append("{} of {}".format(*cell.coverage))
    text = _sign(cell) + digits(cell.value) + column.unit
    return f"{text} ({'; '.join(remarks)})" if remarks else text


@dataclass(frozen=True)
class ResultTable:
    """A table with its caption, ready to be written in any format."""

    caption: str
    columns: list[TableColumn]
    rows: list[list[Cell]]

    def write(self, path: Path) -> None:
        formats = {".csv": self.csv, ".md": self.markdown, ".tex": self.latex, ".html": self.html}
        path.write_text(formats[path.suffix](), encoding="utf-8")

    def csv(self) -> str:
        """Bare numbers, with a range in columns of its own. A bound keeps its sign."""
        data = {}
        for index, column in enumerate(self.columns):
            cells = [row[index] for row in self.rows]
            heading = column.heading + (" (s)" if column.unit == " s" else "")
            data[heading] = [_bare(cell) for cell in cells]
            if column.ranged:
                spans = [cell if isinstance(cell, Statistic) else Statistic() for cell in cells]
                data[f"{heading} {column.ends[0]}"] = [_bare(Statistic(span.low)) for span in spans]
                data[f"{heading} {column.ends[1]}"] = [
                    _bare(Statistic(span.high, maybe_higher=span.high_is_bound)) for span in spans
                ]
        return str(pd.DataFrame(data).to_csv(index=False))

    def markdown(self) -> str:
        shown = self._shown().map(_markdown).rename(columns=_markdown)
        sides = self._sides() if self.rows else None
        body = shown.to_markdown(index=False, disable_numparse=True, colalign=sides)
        return f"{body}\n\n{_markdown(self.caption)}\n"

    def latex(self) -> str:
        shown = self._shown().map(lambda text: text.translate(_LATEX))
        sides = "".join(side[0] for side in self._sides())
        shown.columns = list(map(_latex_heading, shown.columns, sides))
        tabular = shown.style.hide().to_latex(column_format=sides, hrules=True)
        return _LATEX_TABLE.format(caption=self.caption.translate(_LATEX), tabular=tabular)

    def html(self) -> str:
        table = self._shown().to_html(index=False, border=0)
        return f"{_HTML_HEAD}{table}\n<p>{html.escape(self.caption)}</p>\n"

    def _shown(self) -> pd.DataFrame:
        return pd.DataFrame(
            [[show(*pair) for pair in zip(row, self.columns, strict=True)] for row in self.rows],
            columns=[column.heading for column in self.columns],
        )

    def _sides(self) -> list[str]:
        return ["right" if column.unit or column.count else "left" for column in self.columns]


def _count(value: float) -> str:
    """A median may lie between two counts. That half matters only beside a small one."""
    return f"{value:,.{int(value < 1000)}f}".removesuffix(".0")


def _sign(estimate: Statistic) -> str:
    return "> " if estimate.maybe_higher else "< " if estimate.maybe_lower else ""


def _absent(estimate: Statistic) -> str:
    if math.isfinite(estimate.value):
        return "unknown"
    return "error" if estimate.errors else ""


def _bare(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    return f"{_sign(cell)}{round(cell.value, 5):.15g}" if cell.known else _absent(cell)


def _markdown(text: str) -> str:
    return re.sub(r"[\\|*_`\[\]$&~]|<(?! )", r"\\\g<0>", text)


def _latex_heading(heading: str, side: str) -> str:
    lines = textwrap.wrap(heading, 14, break_long_words=False, break_on_hyphens=False)
    return rf"\shortstack[{side}]{{" + r"\\".join(line.translate(_LATEX) for line in lines) + "}"

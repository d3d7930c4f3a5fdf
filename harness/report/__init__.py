"""What `snakemake --report` shows beside the tables and figures."""

import re
from dataclasses import dataclass
from inspect import getdoc
from pathlib import Path


@dataclass(frozen=True)
class TableCaption:
    """Read when the report is made: the table does not exist when the workflow is planned."""

    markdown: str

    def __str__(self) -> str:
        # A backslash escapes in reStructuredText as it does in Markdown.
        return Path(self.markdown).read_text("utf-8").splitlines()[-1]


@dataclass(frozen=True)
class FigureCaption:
    name: str

    def __str__(self) -> str:
        from harness.plots.__main__ import FIGURES  # Planning a run need not load Matplotlib.

        text = " ".join((getdoc(FIGURES[self.name]) or "").split())
        return re.sub(r"[\\|*_`]", r"\\\g<0>", text)

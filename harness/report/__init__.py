"""What `snakemake --report` shows beside the tables and figures."""

import re
from dataclasses import dataclass
from inspect import getdoc
from pathlib import Path

from harness import catalog


@dataclass(frozen=True)
class TableCaption:
    """A table's last line, read late: the table does not exist when the run is planned."""

    markdown: str

    def __str__(self) -> str:
        # A backslash escapes in reStructuredText as it does in Markdown.
        return Path(self.markdown).read_text("utf-8").splitlines()[-1]


@dataclass(frozen=True)
class FigureCaption:
    """The figure's docstring, read late so that planning a run need not load Matplotlib."""

    name: str

    def __str__(self) -> str:
        text = " ".join((getdoc(catalog.outputs("figures")[self.name].builder()) or "").split())
        return re.sub(r"[\\|*_`]", r"\\\g<0>", text)

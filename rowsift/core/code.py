"""Places in the user's code: a line of a file, or of a query's text."""

import linecache
import re
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Code:
    """Without a file, `line` counts within the text of the query."""

    file: str | None
    line: int
    operator: str
    text: str
    query_line: int | None = None
    """The line within the SQL text, if the code is part of one."""


class CallSite(NamedTuple):
    """A call of one of Spark's methods. Its arguments end in `last_line`."""

    file: str
    line: int
    last_line: int
    method: str


def in_file(file: str, line: int, operator: str) -> Code:
    return Code(file, line, operator, linecache.getline(file, line).strip())


def in_query(query: str, line: int, operator: str, site: CallSite | None) -> Code:
    """A line of a query. It is placed in the file that ran the query, if that spells it out."""
    lines = query.split("\n")
    text = lines[line - 1].strip()
    if site is None:
        return Code(None, line, operator, text, line)
    source = linecache.getlines(site.file)

    def likeness(number: int) -> tuple[int, int]:
        """How many of the query's lines are in their places, if this one is at `number`."""
        placed = enumerate(lines, number - line)
        same = sum(0 <= n < len(source) and own.strip() in source[n] for n, own in placed)
        return same, -abs(number - site.line)

    found = [number for number, written in enumerate(source, 1) if text and text in written]
    return Code(site.file, max(found, key=likeness, default=site.line), operator, text, line)


def mentions(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.IGNORECASE))


def is_installed(file: str) -> bool:
    return "site-packages" in file or "dist-packages" in file

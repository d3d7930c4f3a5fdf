"""Short text for values, counts and paths, which reports and messages share."""

import reprlib
from pathlib import Path
from typing import Any


def summarize(value: Any) -> str:
    brief = reprlib.Repr()
    brief.maxstring = brief.maxother = 200
    brief.maxtuple = brief.maxlist = brief.maxdict = 12
    return brief.repr(value)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + "s" * (number != 1)


def short_path(file: str) -> str:
    path = Path(file)
    return str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else file

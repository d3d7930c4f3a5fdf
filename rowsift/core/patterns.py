"""The braces of Hadoop's path patterns."""

import re
from collections.abc import Iterator

OUTSIDE_BRACES = re.compile(r",(?![^{]*})")
"""`textFile` takes several paths, separated by commas, and `{a,b}` within one."""

_INNERMOST_BRACES = re.compile(r"(?<!\\){([^{}]*)}")


def without_braces(pattern: str) -> Iterator[str]:
    """One pattern for each choice among the alternatives."""
    if found := _INNERMOST_BRACES.search(pattern):
        for choice in found[1].split(","):
            yield from without_braces(pattern[: found.start()] + choice + pattern[found.end() :])
    else:
        yield pattern

"""The programs under test. Every module here whose name has no leading underscore is one."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any

from datagen import Spec

if TYPE_CHECKING:
    from pyspark import RDD

_REQUIRED: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "TITLE": ("a string", lambda value: isinstance(value, str)),
    "LINES": ("a positive number", lambda value: isinstance(value, int | float) and value > 0),
    "DATA": ("a datagen.Spec", lambda value: isinstance(value, Spec)),
    **dict.fromkeys(("job", "corrected", "faulty"), ("a function", callable)),
}


class MalformedSubject(ValueError):
    """A module in `subjects/` that does not load, or lacks what a subject needs."""

    def __init__(self, name: str, problem: str) -> None:
        super().__init__(f"subjects/{name}.py {problem}")


@dataclass(frozen=True)
class Subject:
    """A job with a bug, its corrected form, its oracle, and the data that shows the bug."""

    name: str
    title: str
    job: Callable[[RDD[str]], RDD[Any]]
    corrected: Callable[[RDD[str]], RDD[Any]]
    faulty: Callable[[Any], bool]
    lines: int  # input lines at standard size
    data: Spec


def names() -> list[str]:
    return sorted(found.name for found in iter_modules(__path__) if not found.name.startswith("_"))


def load(name: str) -> Subject:
    if name not in names():
        raise ValueError(f"unknown subject {name!r}; choose from {', '.join(names())}")
    if not name.isidentifier():
        raise MalformedSubject(name, "needs a name of letters, digits and underscores")
    try:
        module = import_module(f"{__name__}.{name}")
    except (Exception, SystemExit) as error:
        problem = " ".join(f"cannot be imported: {type(error).__name__}: {error}".split())
        raise MalformedSubject(name, problem) from error
    if missing := [member for member in _REQUIRED if not hasattr(module, member)]:
        raise MalformedSubject(name, f"does not define {', '.join(missing)}")
    for member, (kind, is_right) in _REQUIRED.items():
        if not is_right(getattr(module, member)):
            raise MalformedSubject(name, f"must define {member} as {kind}")
    return Subject(
        name=name,
        title=module.TITLE,
        job=module.job,
        corrected=module.corrected,
        faulty=module.faulty,
        lines=module.LINES,
        data=module.DATA,
    )


def malformed(among: Iterable[str]) -> dict[str, str]:
    """What is wrong with each of these subjects that does not load."""
    problems = {}
    for name in among:
        try:
            load(name)
        except MalformedSubject as error:
            problems[name] = str(error)
    return problems

"""The programs under test. Every module here whose name has no leading underscore is one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from importlib import import_module
from inspect import signature
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any, ClassVar

from datagen import Generated, Input, Spec

if TYPE_CHECKING:
    from pyspark import RDD

CLASSIC, EVERYDAY = "classic", "everyday"
"""The suites. A subject's form decides which one it is in."""


def _is_inputs(value: Any) -> bool:
    is_filled = isinstance(value, Mapping) and len(value) > 0
    return is_filled and all(
        str(k).isidentifier() and isinstance(v, Input) for k, v in value.items()
    )


def _is_names(value: Any) -> bool:
    return isinstance(value, list | tuple) and {type(name) for name in value} == {str}


_Kind = tuple[str, Callable[[Any], bool]]
_TEXT: _Kind = "a string", lambda value: isinstance(value, str)
_SIZE: _Kind = "a positive number", lambda value: isinstance(value, int | float) and value > 0
_FUNCTION: _Kind = "a function", callable
_CODE: _Kind = "a function or SQL", lambda value: callable(value) or isinstance(value, str)
_OF_A_SUBJECT: dict[str, _Kind] = {
    "TITLE": _TEXT,
    "LINES": _SIZE,
    "DATA": ("a datagen.Spec", lambda value: isinstance(value, Spec)),
    **dict.fromkeys(("job", "corrected", "faulty"), _FUNCTION),
}
_OF_A_PIPELINE: dict[str, _Kind] = {
    "TITLE": _TEXT,
    "INPUTS": ("a dict from the job's arguments to datagen.Input", _is_inputs),
    "job": _CODE,
}
_OF_GENERATED_INPUTS: dict[str, _Kind] = {
    "LINES": _SIZE,
    "DATA": ("a datagen.Generated", lambda value: isinstance(value, Generated)),
}
_OF_AN_ORACLE_ON_ROWS: dict[str, _Kind] = {
    "faulty": _CODE,
    "KEY": ("a list of the columns that name an output", _is_names),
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
    lines: int  # input lines at scale 1
    data: Spec
    suite: ClassVar[str] = CLASSIC


@dataclass(frozen=True)
class Pipeline:
    """A job of any kind with its inputs, which are generated or are files of your own."""

    name: str
    title: str
    inputs: Mapping[str, Input]
    job: Callable[..., Any] | str
    faulty: Callable[[Any], bool] | str | None  # None if the job crashes
    key: tuple[str, ...]  # the columns that name an output of a DataFrame
    lines: int
    data: Generated | None  # None if nothing is generated, and so nothing planted
    suite: ClassVar[str] = EVERYDAY

    @property
    def reads_tables(self) -> bool:
        return any(given.format != "lines" for given in self.inputs.values())


def names() -> list[str]:
    return sorted(found.name for found in iter_modules(__path__) if not found.name.startswith("_"))


def names_in(suite: str) -> list[str]:
    """Those of one suite that load."""
    broken = malformed(names())
    return [name for name in names() if name not in broken and find(name).suite == suite]


def find(name: str) -> Subject | Pipeline:
    """A subject of either form. One that defines `INPUTS` is a pipeline."""
    if name not in names():
        raise ValueError(f"unknown subject {name!r}; choose from {', '.join(names())}")
    if not name.isidentifier():
        raise MalformedSubject(name, "needs a name of letters, digits and underscores")
    try:
        members = vars(import_module(f"{__name__}.{name}"))
    except (Exception, SystemExit) as error:
        problem = " ".join(f"cannot be imported: {type(error).__name__}: {error}".split())
        raise MalformedSubject(name, problem) from error
    if "INPUTS" in members:
        return _pipeline(name, members)
    _require(name, members, _OF_A_SUBJECT, " (or INPUTS, for a subject of another kind)")
    return Subject(
        name=name,
        title=members["TITLE"],
        job=members["job"],
        corrected=members["corrected"],
        faulty=members["faulty"],
        lines=members["LINES"],
        data=members["DATA"],
    )


def load(name: str) -> Subject:
    """For the techniques that need a job on one RDD of lines."""
    subject = find(name)
    if isinstance(subject, Pipeline):
        raise ValueError(f"{name} declares INPUTS, and this takes a job on one RDD of lines")
    return subject


def _pipeline(name: str, members: Mapping[str, Any]) -> Pipeline:
    _require(name, members, _OF_A_PIPELINE)
    inputs: Mapping[str, Input] = members["INPUTS"]
    has_tables = any(given.format != "lines" for given in inputs.values())
    if any(given.path is None for given in inputs.values()):
        _require(name, members, _OF_GENERATED_INPUTS)
    elif "DATA" in members:
        raise MalformedSubject(name, "defines DATA, but each of its inputs has a path")
    if not has_tables:
        _require(name, members, dict.fromkeys({"job", "faulty"} & members.keys(), _FUNCTION))
    elif "faulty" in members:
        _require(name, members, _OF_AN_ORACLE_ON_ROWS)
    if callable(job := members["job"]):
        try:
            signature(job).bind(**inputs)
        except TypeError as error:
            raise MalformedSubject(name, f"has a job that does not fit INPUTS: {error}") from None
    return Pipeline(
        name=name,
        title=members["TITLE"],
        inputs=inputs,
        job=job,
        faulty=members.get("faulty"),
        key=tuple(members.get("KEY", ())) if has_tables and "faulty" in members else (),
        lines=members.get("LINES", 0),
        data=members.get("DATA"),
    )


def _require(
    name: str, members: Mapping[str, Any], required: Mapping[str, _Kind], hint: str = ""
) -> None:
    if missing := [member for member in required if member not in members]:
        raise MalformedSubject(name, f"does not define {', '.join(missing)}{hint}")
    for member, (kind, is_right) in required.items():
        if not is_right(members[member]):
            raise MalformedSubject(name, f"must define {member} as {kind}")


def malformed(among: Iterable[str]) -> dict[str, str]:
    """What is wrong with each of these subjects that does not load."""
    problems = {}
    for name in among:
        try:
            find(name)
        except MalformedSubject as error:
            problems[name] = str(error)
    return problems

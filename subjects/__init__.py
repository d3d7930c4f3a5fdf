"""The programs under test. Every module here whose name has no leading underscore is one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from inspect import getfile, getmodule
from pathlib import Path
from pkgutil import iter_modules
from types import ModuleType
from typing import TYPE_CHECKING, Any

from datagen import Spec

if TYPE_CHECKING:
    from pyspark import RDD

_REQUIRED = ("TITLE", "LINES", "DATA", "job", "corrected", "faulty")


@dataclass(frozen=True)
class Subject:
    name: str
    title: str
    job: Callable[[RDD[str]], RDD[Any]]
    corrected: Callable[[RDD[str]], RDD[Any]]
    faulty: Callable[[Any], bool]
    lines: int  # input lines at standard size
    data: Spec
    sources: list[Path]  # the subject's module, then its generators and helpers


def names() -> list[str]:
    return sorted(found.name for found in iter_modules(__path__) if not found.name.startswith("_"))


def load(name: str) -> Subject:
    if name not in names():
        raise ValueError(f"unknown subject {name!r}; choose from {', '.join(names())}")
    module = import_module(f"{__name__}.{name}")
    if missing := [member for member in _REQUIRED if not hasattr(module, member)]:
        raise ValueError(f"subjects/{name}.py does not define {', '.join(missing)}")
    return Subject(
        name=name,
        title=module.TITLE,
        job=module.job,
        corrected=module.corrected,
        faulty=module.faulty,
        lines=module.LINES,
        data=module.DATA,
        sources=[Path(getfile(module)).resolve(), *module.DATA.sources, *_helpers(module)],
    )


def _helpers(module: ModuleType) -> list[Path]:
    """The files of the underscored modules here that a subject imports from."""
    origins = filter(None, map(getmodule, vars(module).values()))
    helpers = (origin for origin in origins if origin.__name__.startswith(f"{__name__}._"))
    return sorted({Path(getfile(helper)).resolve() for helper in helpers})

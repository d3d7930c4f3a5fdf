"""The debugging methods. Each is one file here, named after it, with `_` for `-`."""

from collections.abc import Callable
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, NamedTuple

from rowsift.debugger.problem import Problem


class Method(NamedTuple):
    """What a method's file declares. The file writes all but `solve` in capitals, or omits them."""

    solve: Callable[[Problem], None]
    switches: tuple[str, ...] = ()
    """The optimisations that it can be run without."""
    samples: bool = False
    """It may stop before it has run the job on all of the input."""
    blames: bool = False
    """It tells culprits from witnesses, so the debugger can go on without the culprits."""
    only_traces: bool = False
    """It answers with traces and not with causes, so the command line does not offer it."""


def discover() -> dict[str, Method]:
    """All methods that load, by name, in alphabetical order."""
    return {name: found for name, found in _load_all().items() if isinstance(found, Method)}


def malformed() -> dict[str, str]:
    """What is wrong with each file here that is no method yet, by the name that it would have."""
    return {name: found for name, found in _load_all().items() if isinstance(found, str)}


def _load_all() -> dict[str, Method | str]:
    files = sorted(found.name for found in iter_modules(__path__) if found.name[0] != "_")
    return {file.replace("_", "-"): _load(file) for file in files}


def _load(file: str) -> Method | str:
    """The file's method, or what is wrong with the file."""
    path = f"{__name__.replace('.', '/')}/{file}.py"
    try:
        module = import_module(f"{__name__}.{file}")
    except (Exception, SystemExit) as error:
        return " ".join(f"{path} cannot be imported: {type(error).__name__}: {error}".split())
    if not callable(getattr(module, "solve", None)):
        return f"{path} does not define the function solve"
    declared: dict[str, Any] = {
        field: getattr(module, field.upper(), default)
        for field, default in Method._field_defaults.items()
    }
    if not isinstance(declared["switches"], tuple | list):
        return f"{path} must define SWITCHES as a tuple of names"
    return Method(module.solve, **declared)


METHODS: dict[str, Callable[[Problem], None]] = {name: m.solve for name, m in discover().items()}

SAMPLING = tuple(name for name, method in discover().items() if method.samples)
"""The methods that stop before they have run the job on all of its input."""

SWITCHES = {name: method.switches for name, method in discover().items() if method.switches}
"""The optimisations that each method can be run without."""

"""Weigh what the functions of a task capture, as PySpark pickles them."""

import dis
import io
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial, reduce
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from pyspark import cloudpickle

from rowsift.antipatterns import places
from rowsift.antipatterns.findings import CodeLine, Finding, at
from rowsift.spark.classic import Broadcast


class Handover(NamedTuple):
    """Where a function was handed to Spark, and what objects were called there."""

    place: CodeLine | None
    names: Mapping[int, str]

    @staticmethod
    def here() -> "Handover":
        frame = places.users_frame()
        variables = {**frame.f_globals, **frame.f_locals} if frame else {}
        return Handover(places.here(), {id(value): name for name, value in variables.items()})


class Closure(NamedTuple):
    place: CodeLine | None
    variables: dict[str, int]
    """Their pickled bytes, by name."""

    @property
    def size(self) -> int:
        return sum(self.variables.values())

    @property
    def largest(self) -> str:
        return max(self.variables, key=self.variables.__getitem__)

    def finding(self) -> Finding:
        name = self.largest
        return Finding(
            "oversized_closure",
            *at(self.place),
            f"A function captures {self.size / 1e6:.2f} MB, of which `{name}` is"
            f" {self.variables[name] / 1e6:.2f} MB. Every task unpickles that again.",
            f"Broadcast it once, with `shared = sc.broadcast({name})`, and read `shared.value`"
            " inside the function. If the function needs only a part, capture that part alone.",
            {"variable": name, "variable_bytes": self.variables[name], "bytes": self.size},
        )


def closures(command: Any, sites: Mapping[Any, Handover]) -> list[Closure]:
    """One for each of the user's functions in a command. `sites` knows PySpark's wrappers."""
    found: defaultdict[CodeLine | None, dict[str, int]] = defaultdict(dict)
    weighed: set[int] = set()
    pending: list[tuple[Any, Handover]] = []

    def weigh(name: str, value: Any, place: CodeLine | None, site: Handover) -> None:
        if id(value) not in weighed:  # A pickle holds each object once.
            weighed.add(id(value))
            size, functions = _weight(value)
            found[place][name] = max(size, found[place].get(name, 0))
            pending.extend((function, sites.get(function, site)) for function in functions)

    now = Handover.here()
    for part in command if isinstance(command, tuple) else (command,):
        weigh(_name(part, now), part, now.place, now)
    while pending:
        function, site = pending.pop()
        own = CodeLine(function.__code__.co_filename, function.__code__.co_firstlineno)
        for name, value in _captured(function):
            if places.is_users(function.__globals__):
                weigh(name, value, own, site)
            else:
                weigh(_name(value, site), value, site.place, site)
    return [Closure(*entry) for entry in found.items()]


def _name(value: Any, site: Handover) -> str:
    """For a bound method, a partial or a callable object, that of the data behind it."""
    if isinstance(value, partial):
        parts = [value.func, *value.args, *value.keywords.values()]
        return _name(max(parts, key=lambda part: _weight(part)[0]), site)
    owner = getattr(value, "__self__", value) if callable(value) else value
    return site.names.get(id(owner), f"<{type(owner).__name__}>")


def _captured(function: FunctionType) -> Iterator[tuple[str, Any]]:
    code = function.__code__
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # It is not yet assigned.
            yield name, cell.cell_contents
    for name in sorted(_global_names(code) & function.__globals__.keys()):
        yield name, function.__globals__[name]
    parameters = code.co_varnames[: code.co_argcount]
    yield from zip(reversed(parameters), reversed(function.__defaults__ or ()), strict=False)
    yield from (function.__kwdefaults__ or {}).items()
    yield from vars(function).items()


def _global_names(code: CodeType) -> set[str]:
    own = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    return own.union(*(_global_names(c) for c in code.co_consts if isinstance(c, CodeType)))


def _is_importable(definition: Any) -> bool:
    """Whether only its name is pickled, since the executors can import it."""
    with suppress(AttributeError, KeyError):
        module = sys.modules[definition.__module__]
        found = reduce(getattr, definition.__qualname__.split("."), module)
        return found is definition and definition.__module__ != "__main__"
    return False


def _weight(value: Any) -> tuple[int, list[FunctionType]]:
    """The pickled size, without the functions within, which are listed."""
    functions: list[FunctionType] = []

    class Scales(cloudpickle.Pickler):
        def reducer_override(self, obj: Any) -> Any:
            if obj is tuple:
                return NotImplemented
            is_named = isinstance(obj, type | FunctionType) and _is_importable(obj)
            if isinstance(obj, FunctionType) and not is_named:
                functions.append(obj)
            if isinstance(obj, Broadcast | FunctionType | ModuleType) or is_named:
                return tuple, ()
            return super().reducer_override(obj)  # type: ignore[no-untyped-call]

    file = io.BytesIO()
    Scales(file).dump(value)  # type: ignore[no-untyped-call]
    return file.tell(), functions

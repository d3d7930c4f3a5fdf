"""Which call in the user's code made each operator of a plan."""

import sys
from collections.abc import Iterable
from types import FrameType
from typing import Any, NamedTuple

_RECORDERS = {__name__, "rowsift.rdd.plan.recording", "pyspark.join"}


class Call(NamedTuple):
    """A call of an RDD method in the user's code."""

    method: str
    arguments: dict[str, Any]
    file: str
    line: int
    part: int
    """From 0. One call may make several operators, as a join does."""
    origin: int | None
    """Of the stage, if the operator is one."""


class CallLog:
    """Numbers the operators of a plan as it is recorded, and keeps the call behind each."""

    def __init__(self, first_number: int) -> None:
        self.calls: dict[int, Call] = {}
        """By the operator's number."""
        self._next = first_number
        self._last: FrameType | None = None

    def note(self, origin: int | None = None) -> int:
        """Log the stand-in's method that is being called, and give the new operator's number."""
        called: Any = sys._getframe()
        while called.f_back.f_globals.get("__name__") in _RECORDERS:
            called = called.f_back
        code, caller, number = called.f_code, called.f_back, self._next
        arguments = {name: called.f_locals[name] for name in code.co_varnames[1 : code.co_argcount]}
        part = self.calls[number - 1].part + 1 if called is self._last else 0
        place = caller.f_code.co_filename, caller.f_lineno
        self.calls[number] = Call(code.co_name, arguments, *place, part, origin)
        self._next, self._last = number + 1, called
        return number


def operator_name(method: str, functions: Iterable[Any]) -> str:
    """Name an operator, such as `map(parse)`. Functions without a name are left out."""
    names = (getattr(function, "__name__", "<lambda>") for function in functions)
    listed = ", ".join(dict.fromkeys(name for name in names if name != "<lambda>"))
    return f"{method}({listed})" if listed else method

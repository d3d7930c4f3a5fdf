"""Tell the user's code from the libraries', and see which of its lines run."""

import ast
import linecache
import sys
import traceback
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from types import CodeType, FrameType
from typing import Any

from rowsift.antipatterns.findings import CodeLine

_LIBRARIES = sys.stdlib_module_names | {"numpy", "pandas", "py4j", "pyarrow", "pyspark", "rowsift"}
_REMARKS = {"print", "debug", "info", "warn", "warning", "error", "exception"}


def _package(names: Mapping[str, Any]) -> str:
    return str(names.get("__name__")).partition(".")[0]


def is_users(module_names: Mapping[str, Any]) -> bool:
    return _package(module_names) not in _LIBRARIES


def users_frame() -> FrameType | None:
    """The innermost frame of the job's own code. Whoever called `lint` is not part of it."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        if frame.f_globals.get("__name__") == f"{__package__}.linting":
            break
        if is_users(frame.f_globals):
            return frame
    return None


def here() -> CodeLine | None:
    frame = users_frame()
    return CodeLine(frame.f_code.co_filename, frame.f_lineno) if frame else None


def is_called_by_user() -> bool:
    """Whether the job made this call. PySpark calls its own methods too, as when it sorts."""
    packages = (frame.f_globals for frame, _ in traceback.walk_stack(sys._getframe()))
    return is_users(next(names for names in packages if _package(names) != "rowsift"))


class Coverage:
    def __init__(self) -> None:
        self._ran: defaultdict[CodeType, set[int]] = defaultdict(set)
        self._home: str | None = None

    def _is_of_the_job(self, frame: FrameType) -> bool:
        """Whether this is the job's own code, and not an import or another installed package."""
        if not is_users(frame.f_globals) or frame.f_code.co_name == "<module>":
            return False
        package, file = _package(frame.f_globals), frame.f_code.co_filename
        self._home = self._home or package
        return package == self._home or not ("site-packages" in file or "dist-packages" in file)

    @contextmanager
    def watching(self) -> Iterator[None]:
        def on_call(frame: FrameType, *_: Any) -> Any:
            if not self._is_of_the_job(frame):
                return None
            lines = self._ran[frame.f_code]

            def on_line(frame: FrameType, *_: Any) -> Any:
                lines.add(frame.f_lineno)
                return on_line

            return on_line

        earlier = sys.gettrace()
        sys.settrace(on_call)
        try:
            yield
        finally:
            sys.settrace(earlier)

    def skipped(self) -> list[CodeLine]:
        """In the functions that ran, the calls that did not."""
        places = set()
        for code, ran in self._ran.items():
            missed = {line for *_, line in code.co_lines() if line} - ran - {code.co_firstlineno}
            if missed:
                with suppress(SyntaxError):
                    if source := "".join(linecache.getlines(code.co_filename)):
                        missed &= set(_calling_lines(ast.parse(source)))
                places |= {CodeLine(code.co_filename, line) for line in missed}
        return sorted(places)


def _calling_lines(node: ast.AST) -> Iterator[int]:
    """Error handling and logging hide no data flow."""
    if isinstance(node, ast.Raise | ast.ExceptHandler | ast.Assert):
        return
    if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] not in _REMARKS:
        yield node.lineno
    for child in ast.iter_child_nodes(node):
        yield from _calling_lines(child)

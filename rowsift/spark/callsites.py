"""Note on each DataFrame's plan which call in the user's code made it.

Spark keeps a plan's tags through every copy, so the note is still there once the inputs have been
replaced. Operators without a tag belong to the nearest tagged one above them.
"""

import inspect
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, wraps
from itertools import islice
from types import FrameType
from typing import Any

from rowsift.core.code import CallSite, is_installed
from rowsift.spark.bridge import java
from rowsift.spark.classic import ClassicFrame, SparkContext
from rowsift.spark.errors import SPARK_ERRORS

TAG = "rowsift_call_site"

_WRAPPER = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS
_given: ContextVar[CallSite | None] = ContextVar("call site", default=None)


@contextmanager
def noting() -> Iterator[None]:
    """Around code that builds DataFrames."""
    original = ClassicFrame.__init__

    @wraps(original)
    def noted(frame: Any, *args: Any, **kwargs: Any) -> None:
        original(frame, *args, **kwargs)
        if site := _given.get() or _call_site(sys._getframe(1)):
            with suppress(*SPARK_ERRORS):
                plan, tag = frame._jdf.logicalPlan(), _tag(SparkContext._jvm)
                if plan.getTagValue(tag).isEmpty():  # A call may give back the plan that it got.
                    plan.setTagValue(tag, json.dumps(site))

    ClassicFrame.__init__ = noted  # type: ignore[method-assign,assignment]
    try:
        yield
    finally:
        ClassicFrame.__init__ = original  # type: ignore[method-assign]


@contextmanager
def statement_at(file: str, line: int) -> Iterator[None]:
    """Within `noting`, around a call of `spark.sql` whose text comes from a file."""
    token = _given.set(CallSite(file, line, line, "sql"))
    try:
        yield
    finally:
        _given.reset(token)


@cache
def _tag(jvm: Any) -> Any:
    return java("org.apache.spark.sql.catalyst.trees.TreeNodeTag")(TAG)


def _call_site(frame: FrameType | None) -> CallSite | None:
    """None if rowsift made the call for itself, and not as a wrapper of one of the job's."""
    method, found = "", None
    while frame is not None:
        code, package = frame.f_code, str(frame.f_globals.get("__name__")).partition(".")[0]
        if package == "pyspark":
            method = method if found or code.co_name == "wrapper" else code.co_name
        elif package == "rowsift":
            if code.co_flags & _WRAPPER != _WRAPPER:
                break
        elif package not in sys.stdlib_module_names:
            _, last, _, _ = next(islice(code.co_positions(), frame.f_lasti // 2, None))
            site = CallSite(code.co_filename, frame.f_lineno, last or frame.f_lineno, method)
            if not is_installed(site.file):
                return site
            found = found or site  # A library's line, unless the user's own code called it.
        frame = frame.f_back
    return found

"""The Python functions that the JVM holds, each with the environment of its workers."""

from collections.abc import Callable, Mapping
from typing import Any

from rowsift.spark.bridge import find, helper, java

CLASS = "org.apache.spark.api.python.SimplePythonFunction"


def held_by(holder: Any) -> list[Any]:
    return find(holder, CLASS.removeprefix("org.apache.spark."))


def environment(variables: Mapping[str, str]) -> Any:
    """A map in the JVM. A change to it reaches every function that was made with it."""
    return java("java.util.HashMap")(dict(variables))


def rewrite(
    function: Any, wrap: Callable[[bytes], bytes], variables: Mapping[str, str]
) -> Callable[[], None]:
    """Change a function in place, since plans and RDDs refer to it. Gives the way to undo that."""
    as_bytes = java("scala.reflect.ClassTag").Byte()
    command = wrap(bytes(function.command().toArray(as_bytes)))
    own = java("java.util.HashMap")(function.envVars())
    own.putAll(dict(variables))
    others = (getattr(function, field)() for field in _OTHER_FIELDS)
    wrapped = java(CLASS)(bytearray(command), own, *others)
    fields = {"command": wrapped.command(), "envVars": own}
    earlier = {name: helper().swap(function, name, value) for name, value in fields.items()}

    def undo() -> None:
        for name, value in earlier.items():
            helper().swap(function, name, value)

    return undo


_OTHER_FIELDS = ("pythonIncludes", "pythonExec", "pythonVer", "broadcastVars", "accumulator")

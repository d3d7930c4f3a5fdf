"""The errors that Spark's calls raise. Those of Py4J exist only where the driver has a JVM."""

import re
from traceback import walk_tb

import pyspark
from pyspark.errors import PySparkException

from rowsift.spark.classic import Py4JError, Py4JJavaError

__all__ = [
    "SPARK_ERRORS",
    "PrivateCallFailed",
    "Py4JJavaError",
    "black_box_note",
    "is_private_failure",
    "what_is_lacking",
]


class PrivateCallFailed(Py4JError):  # type: ignore[misc]
    """This version of Spark lacks something that we use. It is never the job's fault."""


SPARK_ERRORS = (Py4JError, PySparkException)
"""Whatever a call into Spark raises, on Python's side or the JVM's."""

_LACKING = re.compile(
    r"java\.lang\.(\w*(NoSuch(Field|Method)|ClassNotFound|NoClassDefFound|IllegalAccess)\w+"
    r"|(AbstractMethod|IncompatibleClassChange|Instantiation|Linkage|Verify)Error"
    r"|ClassCastException)"
)
_OWN = __name__.rpartition(".")[0] + "."
# What stands between a call and the JVM. The guard has the same modules under another name.
_PASSING_ON = re.compile(r"py4j\.|pyspark\.errors\.|\w+\.dryrun\.(gateway|patching)$")


def is_private_failure(error: BaseException) -> bool:
    """Whether a call of this package's found no such class, method or field in this Spark."""
    if isinstance(error, PrivateCallFailed):
        return True
    modules = (str(frame.f_globals.get("__name__")) for frame, _ in walk_tb(error.__traceback__))
    callers = [module for module in modules if not _PASSING_ON.match(module)]
    if not callers or not callers[-1].startswith(_OWN):
        return False
    if isinstance(error, Py4JJavaError):
        return bool(_LACKING.fullmatch(error.java_exception.getClass().getName()))
    if isinstance(error, Py4JError):
        return "does not exist" in str(error)
    return isinstance(error, AttributeError | ImportError)


def what_is_lacking(error: BaseException) -> str:
    """In one line, for a private failure."""
    text = error.java_exception.toString() if isinstance(error, Py4JJavaError) else str(error)
    own = re.search(r"(Method|Constructor) .* does not exist", text)
    reason = own[0] if own else text.strip().partition("\n")[0]
    return f"rowsift does not know PySpark {pyspark.__version__} well enough ({reason[:200]})"


def black_box_note(error: BaseException) -> str:
    return f"The job was searched as a black box, since {what_is_lacking(error)}."

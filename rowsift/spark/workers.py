"""Private calls within a Python worker."""

import os
import sys
import traceback
from collections.abc import Callable
from typing import Any

from pyspark import TaskContext
from pyspark.serializers import CloudPickleSerializer


def spill_folders() -> list[str]:
    """Where the worker itself writes. Spark removes them."""
    listed = (os.environ.get(name, "") for name in ("SPARK_LOCAL_DIRS", "PYTHON_FAULTHANDLER_DIR"))
    return [folder for folders in listed for folder in folders.split(",") if folder]


def current_task() -> tuple[int, int] | None:
    """Its stage, and the number that Spark calls its TID. None in a worker that only plans."""
    task = TaskContext.get()
    return (task.stageId(), task.taskAttemptId()) if task else None


def after_each_task(function: Callable[[], None]) -> None:
    """For the rest of the worker's life. What the function raises is the task's error."""
    worker = (
        vars(sys.modules["pyspark.worker"])
        if "pyspark.worker" in sys.modules
        else vars(sys.modules["__main__"])
    )
    report_error = worker.get("handle_worker_exception")

    def handle_error(error: BaseException, /, *args: Any) -> None:
        assert report_error
        try:
            function()
        except BaseException as own:
            report_error(own, *args)
        else:
            report_error(error, *args)

    if report_error:
        worker["handle_worker_exception"] = handle_error
    elif write := worker.get("write_with_length"):  # PySpark 3.5 uses it for the error alone.

        def write_error(text: bytes, stream: Any) -> None:
            try:
                function()
            except BaseException:
                text = traceback.format_exc().encode()
            write(text, stream)

        worker["write_with_length"] = write_error
    original = vars(TaskContext)["_setTaskContext"].__func__

    def set_context(cls: type, context: Any) -> None:
        original(cls, context)
        if context is None:
            function()

    TaskContext._setTaskContext = classmethod(set_context)  # type: ignore[assignment,method-assign]


def wrap_planned_reads(wrap: Callable[[bytes], bytes]) -> None:
    """The worker that plans a Python data source pickles the function that is to read it."""
    for name in ("pyspark.sql.worker.plan_data_source_read", "__main__"):
        names = vars(sys.modules.get(name, sys))
        if "records_to_arrow_batches" in names:
            names["pickleSer"] = _Wrapping(wrap)


class _Wrapping(CloudPickleSerializer):
    def __init__(self, wrap: Callable[[bytes], bytes]) -> None:
        self._wrap = wrap

    def dumps(self, obj: Any) -> bytes:
        return self._wrap(super().dumps(obj))  # type: ignore[no-untyped-call]

"""A job that is the whole script, with a probe's rows in place of what it reads.

It is for what no plan shows: a check on the driver, or data that passes through it.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from rowsift.core.scratch import is_in_scratch
from rowsift.debugger.failed_actions import FailedAction
from rowsift.debugger.outputs import OutputName
from rowsift.debugger.scripts.inputs import ScriptInputs, lines_of
from rowsift.debugger.scripts.journal import Journal
from rowsift.debugger.scripts.older_files import add_older_files, with_older_rows
from rowsift.debugger.scripts.script import Script, as_crash, ending_of, quietly
from rowsift.dryrun.own_reads import intercepted
from rowsift.dryrun.patching import replaced
from rowsift.dryrun.readback import Output, Written
from rowsift.dryrun.run import DryRun
from rowsift.dryrun.state import thread, under
from rowsift.inputs.own_tables import with_leaves_replaced
from rowsift.inputs.spec import Lines
from rowsift.spark.catalyst import Node
from rowsift.spark.classic import RDD, SparkContext
from rowsift.spark.errors import SPARK_ERRORS


def outputs_of(journal: Journal, written: Written) -> list[Output]:
    return [*written.outputs, *(shown.output for shown in journal.shown)]


def inputs_of(journal: Journal, written: Written, spark: SparkSession) -> ScriptInputs:
    """All the files and tables that a dry run of the script has read, and had not written."""
    inputs = ScriptInputs()
    # A statement that writes has read its tables in the same call.
    has_statements = any(write.call.name == "sql" for write in journal.writes)
    selected = [o.data for o in written.outputs if has_statements and isinstance(o.data, DataFrame)]
    for data in (*journal.reads, *selected):
        with suppress(*SPARK_ERRORS):  # `textFile` takes a path that does not exist.
            if isinstance(data, RDD) and lines_of(data):
                inputs.add_rdd(data)
            for leaf in Node.of(data).stored_leaves() if isinstance(data, DataFrame) else ():
                if (stored := leaf.stored()) and not is_in_scratch(stored.location):
                    inputs.add_table(leaf, spark)
    with under(thread.guard, is_trusted=True):
        for data in journal.reads:
            with suppress(*SPARK_ERRORS):
                if isinstance(data, DataFrame):
                    add_older_files(inputs, data)
    return inputs


class Rerun:
    def __init__(
        self, script: Script, dry: DryRun, inputs: ScriptInputs, output: OutputName | None = None
    ) -> None:
        """The job gives that output of the script's. Without one, it fails as the script does."""
        self._script, self._dry, self.inputs, self._output = script, dry, inputs, output

    def job(self, /, **inputs: Any) -> Any:
        journal = Journal(self._dry)
        with self._reading(inputs), journal.recording(), quietly():
            ending = ending_of(self._script)
        writes = self._dry.writes
        if self._output and (output := self._output.among(outputs_of(journal, writes))):
            return output.data
        failure = journal.failure(ending)
        if isinstance(failure, FailedAction):
            if (rows := failure.rows()) is not None and writes.crashed is None:
                writes.crashed = failure.error, Output(failure.name, 0, rows)  # To be traced.
            raise failure.error
        if failure is not None:
            raise as_crash(failure)
        return []

    def without_records(self, spark: SparkSession) -> dict[str, Any]:
        return {
            name: spark.sparkContext.parallelize([], 1)
            if isinstance(given, Lines)
            else given.limit(0)  # type: ignore[union-attr]
            for name, given in self.inputs.given.items()
        }

    @contextmanager
    def _reading(self, inputs: Mapping[str, Any]) -> Iterator[None]:
        tables = [(leaf, inputs[name]) for name, leaf in self.inputs.tables.items()]
        original = SparkContext.textFile

        def text_file(context: SparkContext, /, *args: Any, **kwargs: Any) -> Any:
            lines = original(context, *args, **kwargs)
            with suppress(*SPARK_ERRORS):
                return inputs.get(self.inputs.name_of(lines_of(lines)) or "", lines)
            return lines

        def read(_: object, frame: DataFrame) -> DataFrame:
            frame = with_leaves_replaced(frame, tables)
            return with_older_rows(frame, self.inputs, inputs, self._dry.writes)

        with (
            intercepted(read),
            replaced(SparkContext, "textFile", text_file),
        ):
            yield

"""After a search, look for tables that Spark misread. That can hide a failure, or cause one."""

from collections.abc import Iterator, Sequence

from pyspark.sql import SparkSession

from rowsift.core.errors import UsageError
from rowsift.inputs import quoting
from rowsift.inputs.dialect import not_utf8
from rowsift.inputs.options import advice
from rowsift.inputs.source import Source
from rowsift.inputs.table import TableSource
from rowsift.spark.catalyst import Files


def misreadings(spark: SparkSession, sources: Sequence[Source], has_cause: bool) -> Iterator[str]:
    """Warnings for the report. If no cause was found, a misread CSV file is an error."""
    for source in sources:
        if isinstance(source, TableSource) and source.files and source.files.format == "csv":
            problem = None if source.is_checked else _problem(spark, source.name, source.files)
            if problem and not has_cause:
                raise UsageError(problem)
            if problem:
                yield f"Mind that {problem}"
        elif isinstance(source, TableSource) and "_corrupt_record" in source.frame.columns:
            hint = advice(source.name, mode="FAILFAST")
            yield f"Malformed records of {source.name} are read as nulls: to find them, {hint}"


def _problem(spark: SparkSession, name: str, files: Files) -> str | None:
    signs = quoting.signs_throughout(spark, files)
    if quoting.NOT_UTF8 in signs:
        return not_utf8(name, signs[quoting.NOT_UTF8])
    if needed := quoting.options_for(signs, files.options):
        path = signs["opens" if "multiLine" in needed else "doubles"]
        return f"{path} has line breaks or doubled quotes inside quotes: {advice(name, **needed)}"
    return None

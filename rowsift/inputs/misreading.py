"""After a search, look for tables that Spark misread. That can hide a failure, or cause one."""

from collections.abc import Iterator, Sequence

from pyspark.sql import SparkSession

from rowsift.core.errors import UsageError
from rowsift.inputs import csvcheck
from rowsift.inputs.source import Source
from rowsift.inputs.table import TableSource


def misreadings(spark: SparkSession, sources: Sequence[Source], has_cause: bool) -> Iterator[str]:
    """Warnings for the report. If no cause was found, a misread CSV file is an error."""
    for source in sources:
        if isinstance(source, TableSource) and source.files and source.files.format == "csv":
            problem = csvcheck.body_problem(spark, source.name, source.files)
            if problem and not has_cause:
                raise UsageError(problem)
            if problem:
                yield f"Mind that {problem}"
        elif isinstance(source, TableSource) and "_corrupt_record" in source.frame.columns:
            hint = csvcheck.advice(source.name, mode="FAILFAST")
            yield f"Malformed records of {source.name} are read as nulls: to find them, {hint}"

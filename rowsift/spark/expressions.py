"""Put names and values into Spark expressions so that they stay names and values."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql.types import DataType, StructType

from rowsift.spark.bridge import java

EXACT_JSON = {
    "ignoreNullFields": "false",
    "timestampFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX",
    "timestampNTZFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSS",
}


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def named(name: str) -> Column:
    return F.col(quoted(name))


def as_json(columns: Iterable[Column]) -> Column:
    return F.to_json(F.struct(*columns), EXACT_JSON)


def as_json_of(names: Iterable[str]) -> Column:
    """In a few calls to the JVM, however many columns there are."""
    return F.to_json(F.expr(f"struct({', '.join(map(quoted, names))})"), EXACT_JSON)


def collation_key(column: Column) -> Column:
    """Bytes that are equal for texts that their collation takes for equal."""
    columns = java("org.apache.spark.sql.classic.ExpressionUtils")
    key = java("org.apache.spark.sql.catalyst.expressions.CollationKey")
    return Column(columns.column(key(columns.expression(column._jc))))


def parsed(text: Column, kind: str, schema: StructType, options: Mapping[str, str]) -> Column:
    """What the reader of CSV or JSON makes of one record."""
    if kind == "json":
        return F.from_json(text, schema, options)
    return F.from_csv(
        text, ", ".join(f"{quoted(f.name)} {f.dataType.simpleString()}" for f in schema), options
    )


def constant(value: Any, data_type: DataType | str) -> Column:
    """A large literal in one call to the JVM. Spark parses it once, while planning."""
    return F.from_json(F.lit(json.dumps(value)), data_type)  # type: ignore[arg-type]

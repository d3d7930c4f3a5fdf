"""Put names and values into Spark expressions so that they stay names and values."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql.types import DataType, StructType

from rowsift.spark.bridge import column_of, expression_of, java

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
    key = java("org.apache.spark.sql.catalyst.expressions.CollationKey")
    return Column(column_of(key(expression_of(column._jc))))


def is_utf8(text: Column) -> Column:
    if hasattr(F, "is_valid_utf8"):
        return F.is_valid_utf8(text)
    # Before Spark 4.0, decoding replaces what is not valid.
    return F.decode(text.cast("binary"), "UTF-8") == text


def cast_or_null(column: Column, data_type: DataType) -> Column:
    if hasattr(Column, "try_cast"):
        return column.try_cast(data_type)
    catalyst = "org.apache.spark.sql.catalyst.expressions."
    kind = java("org.apache.spark.sql.types.DataType").fromJson(data_type.json())
    no_zone, mode = java("scala.Option").empty(), java(catalyst + "EvalMode").TRY()
    return Column(
        column_of(java(catalyst + "Cast")(expression_of(column._jc), kind, no_zone, mode))
    )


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

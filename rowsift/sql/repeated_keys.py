"""Find the rows of an input that share a join key, where nearly all others have their own."""

from pyspark.sql import functions as F

from rowsift.core.subset import Subset
from rowsift.inputs.table import ADDRESS
from rowsift.spark.expressions import quoted
from rowsift.sql.bitmaps import addresses_by
from rowsift.sql.join_keys import multiplying_keys
from rowsift.sql.query import Query

_MOST_KEYS = 1_000
_UNIQUE_FOR_EACH = 3
"""With fewer unique keys for each repeated one, several rows a key are as it should be."""


def repeated_keys(query: Query, origin: int) -> list[Subset]:
    """The rows of each such key. It takes a pass over the key's columns, and one more if any do."""
    table = query.tables[origin]
    found: list[Subset] = []
    for key in dict.fromkeys(k for k in multiplying_keys(query.root) if k.origin == origin):
        columns = [quoted(table.frame.columns[position]) for position in key.positions]
        rows = query.addressed(origin).where(" AND ".join(f"{c} IS NOT NULL" for c in columns))
        rows = rows.selectExpr(f"xxhash64({', '.join(columns)}) AS hash", ADDRESS)
        with query.for_few_outputs():
            query.meter.acted()
            counts = rows.groupBy("hash").count().where("count > 1").limit(_MOST_KEYS + 1).collect()
            unique = table.count() - sum(count for _, count in counts)
            if not 0 < len(counts) <= min(_MOST_KEYS, unique // _UNIQUE_FOR_EACH):
                continue
            rows = rows.where(F.col("hash").isin([hashed for hashed, _ in counts]))
            query.meter.acted()
            found += addresses_by("hash", rows, ADDRESS).values()
    return sorted(found, key=lambda same: min(same[:1]))

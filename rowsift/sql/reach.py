"""Tell which of some rows gave the value that the oracle rejects."""

from rowsift.core.addresses import origin_of
from rowsift.core.subset import Subset
from rowsift.inputs.table import ADDRESS
from rowsift.search.ranking import oddest, oddness
from rowsift.spark import catalyst, settings
from rowsift.spark.expressions import named
from rowsift.sql.provenance import ProvenanceRewriter
from rowsift.sql.query import Query

_ORDINARY = 32


def likeliest_rows(query: Query, records: Subset) -> Subset:
    """The rows whose fields reach what the oracle reads. Of several, those odd there."""
    rewriter = ProvenanceRewriter(query)
    rewriter.rows(query.root)
    tested = {catalyst.id_of(query.root.output[n]) for n in query.oracle.tested_positions()}
    # What comes through a subquery may reach it too.
    origins = (rewriter.inputs_behind(tested) | rewriter.untraced) & set(map(origin_of, records))
    reaching, scores = sum(map(records.of_origin, origins), Subset()), dict[int, float]()
    for origin in origins if len(reaching) > 1 else ():
        ordinary = Subset(query.tables[origin].everything().spread(_ORDINARY))
        scores |= oddities(
            query, origin, rewriter.numbers_behind(tested, origin), records, ordinary
        )
    return Subset(oddest(scores)) or reaching


def oddities(
    query: Query, origin: int, positions: list[int], cause: Subset, ordinary: Subset
) -> dict[int, float]:
    """For one input's rows of the cause, how odd their oddest number in these columns is."""
    if not positions:
        return {}
    table, own = query.tables[origin], cause.of_origin(origin)
    others = ordinary.of_origin(origin) - own
    numbers = [named(table.frame.columns[position]).cast("double") for position in positions]
    held = table.held_in_use(own + others).select(ADDRESS, *numbers)
    with settings.using(query.spark, settings.TINY_QUERIES):
        rows = query.collect(held)
    usual = [[row[n] for row in rows if row[0] in others] for n in range(1, len(positions) + 1)]
    return {row[0]: max(map(oddness, row[1:], usual)) for row in rows if row[0] in own}

"""Leave out of a lineage what has no part in whether an output is there and wrong."""

from collections.abc import Iterable

from rowsift.sql.operators import (
    APPENDING,
    IDLE_WINDOW,
    LIMITS,
    ROW_WISE,
    TRANSPARENT,
    SqlOperator,
)

_COMPUTING = APPENDING | {"Aggregate", "Expand", "Project", "Union", "Window"}
"""What these read matters only as far as their results do."""


def mark_idle(root: SqlOperator, naming: Iterable[int]) -> None:
    """Mark the windows, scalar subqueries and totals that make other columns than these need."""
    relevant = root.behind([*naming, *_choosing(root)])
    unneeded: set[int] = set()
    for operator in root.walk():
        is_whole_table = operator.kind == "Aggregate" and not operator.keys
        keeps_rows = operator.combined and (is_whole_table or operator.kind == "Window")
        if keeps_rows and relevant.isdisjoint(operator.combined):
            unneeded |= operator.combined
            operator.is_idle = True
            operator.kind = IDLE_WINDOW if operator.kind == "Window" else operator.kind
        for subquery in operator.subqueries if operator.kind in _COMPUTING else ():
            subquery.is_idle = relevant.isdisjoint(subquery.output)
    unneeded = root.made_from(unneeded)
    for limit in (operator for operator in root.walk() if operator.kind in LIMITS):
        limit.keys = {column: column for column in limit.keys if column not in unneeded}


def _choosing(root: SqlOperator) -> set[int]:
    """The columns that decide which rows there are. The outputs' own order is not among them."""
    last, operator = set(), root
    while operator.kind in ROW_WISE | TRANSPARENT | LIMITS:
        last |= {operator.number} if operator.kind not in ROW_WISE else set()
        operator = operator.children[0]
    columns: set[int] = set()
    for operator in (each for each in root.walk() if each.number not in last):
        columns |= {*operator.keys.values()} if operator.kind in _COMPUTING else operator.reads
        if operator.kind not in _COMPUTING:
            columns |= {column for subquery in operator.subqueries for column in subquery.output}
    return columns

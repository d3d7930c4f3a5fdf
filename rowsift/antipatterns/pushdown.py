"""Find the filters that a scan would take, but for a cast around their column."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pyspark.sql import DataFrame

from rowsift.antipatterns.findings import CodeLine, Finding, at
from rowsift.spark.scans import Term, scans

# Only these keep statistics to skip by. The others are read in full whatever is pushed.
_SWITCHES = {"parquet": "spark.sql.parquet.filterPushdown", "orc": "spark.sql.orc.filterPushdown"}
_EQUALITIES = {"EqualTo": "=", "EqualNullSafe": "<=>", "In": "IN", "InSet": "IN"}
_ORDERS = {"LessThan": "<", "LessThanOrEqual": "<=", "GreaterThan": ">", "GreaterThanOrEqual": ">="}
_COMPARISONS = _EQUALITIES | _ORDERS
_OTHER_TESTS = {"IsNull", "IsNotNull", "StartsWith", "EndsWith", "Contains"}
_WHOLE = ("TINYINT", "SMALLINT", "INT", "BIGINT")
_SKIPPABLE = re.compile(
    rf"({'|'.join(_WHOLE)}|BOOLEAN|DATE|DOUBLE|FLOAT|STRING|DECIMAL.*|TIMEST.*)"
)


class Blocked(NamedTuple):
    column: str
    stored_as: str
    cast_to: str
    operator: str
    literals: tuple[str, ...]
    column_ids: frozenset[int]

    def finding(self, place: CodeLine | None, pushed: str) -> Finding:
        return Finding(
            "blocked_pushdown",
            *at(place),
            f"A filter casts the {self.stored_as} column `{self.column}` to {self.cast_to}, so the"
            f" scan cannot skip by it. PushedFilters: {pushed}.",
            self._fix(),
            {
                "column": self.column,
                "column_type": self.stored_as,
                "cast_to": self.cast_to,
                "pushed_filters": pushed,
            },
        )

    def _fix(self) -> str:
        """A typed literal is offered only where it selects the same rows."""
        store = f"store `{self.column}` as {self.cast_to}"
        if self.stored_as == "STRING" and self.operator in _ORDERS.values() and not self._is_date():
            return f"Text sorts in another order, so no literal can stand in: {store}."
        if self.cast_to in _WHOLE and self.stored_as not in (*_WHOLE, "STRING"):
            return f"The cast rounds: write the condition as a range on the bare `{self.column}`."
        fix = f"Compare the bare column with a {self.stored_as} literal{self._example()}."
        if self.stored_as == "STRING":
            return f"{fix} That needs each value to have one spelling; otherwise {store}."
        if self.cast_to == "STRING" and self.operator in _ORDERS.values() and not self._is_date():
            return f"{fix} That compares values, where the cast compares their text."
        return fix

    def _is_date(self) -> bool:
        return "DATE" in (self.stored_as, self.cast_to)

    def _example(self) -> str:
        typed = [self._typed(literal) for literal in self.literals]
        if not typed or not all(typed):
            return ""
        value = f"({', '.join(typed)})" if self.operator == "IN" else typed[0]
        return f": `{self.column} {self.operator} {value}`"

    def _typed(self, literal: str) -> str:
        bare = re.fullmatch(r"(?:\w+ )?'([^'\\]*)'|(-?[\d.]+)[A-Z]*", literal)
        if not bare:
            return ""
        text = bare[1] if bare[2] is None else bare[2].removesuffix(".0")
        if self.stored_as == "STRING":
            return f"'{text}'"
        if self.stored_as == "DATE":
            return f"DATE '{text}'" if re.fullmatch(r"\d{4}-\d\d-\d\d", text) else ""
        if self.stored_as in _WHOLE:
            return text if re.fullmatch(r"-?\d+", text) else ""
        if self.stored_as.startswith("DECIMAL"):
            return f"{text}BD" if re.fullmatch(r"-?[\d.]+", text) else ""
        return f"CAST('{text}' AS {self.stored_as})"


def blocked_filters(frame: DataFrame) -> dict[Blocked, str]:
    """Each with what its scan does push. The plan is final: Spark has unwrapped what it can."""
    found = {}
    for scan in scans(frame):
        switch = _SWITCHES.get(scan.format)
        if switch and str(frame.sparkSession.conf.get(switch)).lower() == "true":
            for blocked in (each for term in scan.filters() for each in _casts(term) or ()):
                is_time = scan.format == "parquet" and blocked.stored_as == "TIMESTAMP"
                if not (is_time and scan.has_int96(frame, blocked.column)):
                    found[blocked] = scan.pushed()
    return found


def _casts(term: Term) -> list[Blocked] | None:
    """The casts that keep a condition from the scan, or None if something else does too."""
    if term.kind in ("And", "Or", "Not"):
        parts = [_casts(operand) for operand in term.operands]
        return None if None in parts else [cast for part in parts for cast in part or ()]
    if _is_column(term):
        return []
    if term.kind not in _COMPARISONS.keys() | _OTHER_TESTS:
        return None
    variables = [operand for operand in term.operands if operand.kind != "Literal"]
    if len(variables) != 1:
        return None
    if _is_column(variables[0]):
        return []
    return list(_blocked(term, variables[0])) or None


def _blocked(test: Term, cast: Term) -> Iterator[Blocked]:
    column = cast
    while column.kind == "Cast":
        column = column.operands[0]
    if test.kind in _COMPARISONS and _is_column(column) and _SKIPPABLE.fullmatch(column.type):
        operator = _COMPARISONS[test.kind]
        if test.kind in _ORDERS and test.operands[0] is not cast:
            operator = operator.translate(str.maketrans("<>", "><"))
        literals = tuple(operand.sql for operand in test.operands if operand is not cast)
        yield Blocked(column.sql, column.type, cast.type, operator, literals, column.columns())


def _is_column(term: Term) -> bool:
    if term.kind == "GetStructField":
        return _is_column(term.operands[0])
    return term.kind == "AttributeReference"

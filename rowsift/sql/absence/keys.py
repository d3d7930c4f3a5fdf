"""The keys of a join, and its condition for texts that are spelt alike or otherwise."""

from collections.abc import Sequence
from typing import NamedTuple

from rowsift.spark.editing import PlanEditor, Scalar
from rowsift.sql.absence.rows import (
    JoinSide,
    Requirement,
)
from rowsift.sql.spelling import tidied

_EQUALITIES = {"EqualTo": "=", "EqualNullSafe": "<=>"}


class JoinKey(NamedTuple):
    own: Scalar
    other: Scalar
    test: Scalar

    @property
    def is_text(self) -> bool:
        return self.own.is_text


def keys_of(tests: Sequence[Scalar], own: JoinSide, other: JoinSide) -> list[JoinKey]:
    return [
        JoinKey(one, two, test)
        for test in tests
        if test.kind in _EQUALITIES
        for one, two in (test.children, test.children[::-1])
        if set() < one.reads <= own.columns and set() < two.reads <= other.columns
    ]


def safely(edit: PlanEditor, tests: Sequence[Scalar]) -> Scalar:
    """Equalities must stay in sight, or Spark would compare every pair of rows."""
    sql = edit.sql
    return edit.all_of(
        [
            sql(f"_0 {_EQUALITIES[test.kind]} _1", *(side.safe() for side in test.children))
            if test.kind in _EQUALITIES
            else test.safe()
            for test in tests
        ]
    )


def loosely(edit: PlanEditor, tests: Sequence[Scalar], keys: list[JoinKey]) -> Scalar:
    sql = edit.sql
    loose = {
        test: sql(f"{tidied('_0')} {_EQUALITIES[test.kind]} {tidied('_1')}", own, other)
        for own, other, test in keys
        if own.is_text
    }
    return safely(edit, [loose.get(test, test) for test in tests])


def exactly(edit: PlanEditor, keys: list[JoinKey]) -> Scalar:
    return safely(edit, [key.test for key in keys if key.is_text])


def in_any_spelling(
    edit: PlanEditor, wanted: Requirement, keys: list[JoinKey]
) -> Requirement | None:
    """A key that the expectation spells out is looked for in other spellings too."""
    if wanted.use == "hint" or wanted.test.kind != "EqualTo":
        return None
    columns = {side.id for key in keys if key.is_text for side in key[:2]} - {None}
    for column, value in (wanted.test.children, wanted.test.children[::-1]):
        if column.id in columns and not value.reads:
            test = edit.sql(f"{tidied('_0')} = {tidied('_1')}", column, value)
            return wanted._replace(test=test)
    return None

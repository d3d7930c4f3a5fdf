"""Rewrite joins so that a row without a partner goes on, marked as lost."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from rowsift.spark.editing import Scalar, blanks
from rowsift.spark.flow import WrittenOperator
from rowsift.sql.absence.keys import (
    JoinKey,
    exactly,
    in_any_spelling,
    keys_of,
    loosely,
    safely,
)
from rowsift.sql.absence.rows import (
    FITS,
    MAY_FIT,
    NO_RECORDS,
    UNFIT,
    CarryingRows,
    DroppingStep,
    JoinSide,
    Marking,
    Requirement,
    conditions,
    parted,
)
from rowsift.sql.spelling import TRIMMED

_FEW_PAIRS_BYTES = 1 << 16


@dataclass
class JoinRewriter:
    marks: Marking
    crosses_keys: bool
    """Whether a condition on one side's key is put on the other side's instead."""
    could_cross_keys: bool = False
    equal_keys: dict[WrittenOperator, dict[int, int]] = field(default_factory=dict)
    """By inner join: for a key of its smaller side, the column that equals it on the larger."""
    outer_joins: list[DroppingStep] = field(default_factory=list)
    """They drop no row, but a later step may drop one for the nulls that they gave it."""

    def inner(
        self,
        operator: WrittenOperator,
        sides: tuple[JoinSide, JoinSide],
        tests: Sequence[Scalar],
        wanted: list[Requirement],
    ) -> CarryingRows:
        """The side that the expectation is about leads: its rows go on without a partner.

        Texts that differ only in their spelling are joined too, and marked.
        """
        marks, sql = self.marks, self.marks.edit.sql
        wanted = self._crossed(wanted, sides, tests)
        own, other = sorted(sides, key=lambda side: _claim(side, wanted), reverse=True)
        keys = keys_of(tests, own, other)
        pairs = [(k.other.id, k.own.id)[:: 1 if own.size >= other.size else -1] for k in keys]
        known = self.equal_keys.setdefault(operator, {})
        known |= {one: two for one, two in pairs if one is not None and two is not None}
        of_own, rest = parted(wanted, own.columns)
        of_other, of_both = parted(rest, other.columns)
        spelt = {
            id(each): loose for each in wanted if (loose := in_any_spelling(marks.edit, each, keys))
        }
        rows = own.rewritten([spelt.get(id(each), each) for each in of_own])
        partners = other.rewritten(
            [spelt.get(id(each), each).kept() for each in of_other]
            + [Requirement(key.other, "hint") for key in keys]
        )
        if not keys and not conditions(of_own) and other.size > _FEW_PAIRS_BYTES:
            partners = marks.kept(partners)  # Each dropped row would meet every row.
        node = marks.edit.join(
            rows.node, partners.node, "leftouter", loosely(marks.edit, tests, keys)
        )
        is_alone, own_records = sql("_0 IS NULL", partners.fit), rows.records
        is_near = sql("NOT _0 AND NOT _1", is_alone, exactly(marks.edit, keys))
        needs_partner = conditions(of_other + of_both)
        alone = FITS if not needs_partner else MAY_FIT if conditions(of_own) else UNFIT
        spelling = [each.test.safe() for each in wanted if id(each) in spelt]
        fit = sql(
            f"least(_0, CASE WHEN _1 THEN {alone} WHEN _2 AND (_3 OR _4) THEN _5 ELSE {UNFIT} END)",
            *(rows.fit, is_alone, marks.edit.all_of([e.test.safe() for e in conditions(of_both)])),
            *(is_near, marks.edit.all_of(spelling), partners.fit),
        )
        rows = CarryingRows(node, own_records, rows.loss, rows.fit)
        rows = marks.setting(rows, loss=sql("coalesce(_0, _1)", rows.loss, partners.loss), fit=fit)
        step = _without_partner(operator, tests, keys, marks.kept(partners))
        if not keys:
            read = {each.path: each for test in tests for each in test.operands()}.values()
            step = replace(step, shown=[each for each in read if each.reads <= own.columns])
        rows = marks.dropping(rows, step, is_alone)
        rows = self._misspelt(rows, partners, step, keys, is_near, own.size >= other.size)
        return self._with_records_of(rows, partners)

    def _misspelt(
        self,
        rows: CarryingRows,
        partners: CarryingRows,
        step: DroppingStep,
        keys: list[JoinKey],
        is_near: Scalar,
        is_larger: bool,
    ) -> CarryingRows:
        """The key with stray spaces is at fault, or else that of the larger side."""
        if not (texts := [key for key in keys if key.is_text]):
            return rows
        sql = self.marks.edit.sql
        own, other = [key.own for key in texts], [key.other for key in texts]
        stray = " OR ".join(f"{b} <> {TRIMMED.format(b)}" for b in blanks(len(texts)))
        has_spaces = [sql(stray, *(key.safe() for key in side)) for side in (own, other)]
        is_own = sql(f"_0 AND if(_1 <=> _2, {is_larger}, _1)", is_near, *has_spaces)
        step = replace(step, kind="near key", tests=[key.test for key in texts], other_side=None)
        rows = self.marks.dropping(rows, replace(step, shown=own, other_keys=other), is_own)
        step = replace(step, shown=other, other_keys=own)
        return self.marks.dropping(rows, step, is_near, partners.records)

    def outer(
        self,
        operator: WrittenOperator,
        sides: tuple[JoinSide, JoinSide],
        tests: Sequence[Scalar],
        wanted: list[Requirement],
    ) -> CarryingRows:
        """The first side's rows all stay. The join drops them if a partner's value is expected."""
        own, other = sides
        if _needs_partner(wanted, other):
            return self.inner(operator, sides, tests, wanted)
        marks, (of_own, rest) = self.marks, parted(wanted, own.columns)
        rows, partners = own.rewritten(of_own), marks.kept(other.rewritten([]))
        node = marks.edit.join(rows.node, partners.node, "leftouter", safely(marks.edit, tests))
        self.outer_joins.append(_without_partner(operator, tests, keys_of(tests, *sides), partners))
        return marks.requiring(self._with_records_of(replace(rows, node=node), partners), rest)

    def full(
        self,
        operator: WrittenOperator,
        sides: tuple[JoinSide, JoinSide],
        tests: Sequence[Scalar],
        wanted: list[Requirement],
    ) -> CarryingRows:
        for own, other in (sides, sides[::-1]):
            if _needs_partner(wanted, own):
                return self.outer(operator, (own, other), tests, wanted)
        marks, sql = self.marks, self.marks.edit.sql
        left, right = (side.rewritten([]) for side in sides)
        test = safely(marks.edit, [*tests, marks.is_kept(left), marks.is_kept(right)])
        rows = marks.setting(
            replace(left, node=marks.edit.join(left.node, right.node, "fullouter", test)),
            sql(
                f"concat(coalesce(_0, {NO_RECORDS}), coalesce(_1, {NO_RECORDS}))",
                left.records,
                right.records,
            ),
            sql("coalesce(_0, _1)", left.loss, right.loss),
            sql("least(_0, _1)", left.fit, right.fit),
        )
        return marks.requiring(rows, wanted)

    def semi(
        self,
        operator: WrittenOperator,
        rows: CarryingRows,
        sides: tuple[JoinSide, JoinSide],
        tests: Sequence[Scalar],
        is_found: Scalar,
    ) -> CarryingRows:
        """Only the rows that it drops look for a partner: a dropped one, or one spelt otherwise."""
        marks, sql, keys = self.marks, self.marks.edit.sql, keys_of(tests, *sides)
        partners = sides[1].rewritten([Requirement(key.other, "hint") for key in keys])
        is_dropped = sql("_0 IS NULL AND NOT _1", rows.loss, is_found)
        test = sql("_0 AND _1", is_dropped, loosely(marks.edit, tests, keys))
        rows = replace(rows, node=marks.edit.join(rows.node, partners.node, "leftouter", test))
        rows = marks.setting(rows, loss=sql("coalesce(_0, _1)", rows.loss, partners.loss))
        step = _without_partner(operator, tests, keys, marks.kept(partners))
        rows = marks.dropping(rows, step, sql("NOT _0 AND _1 IS NULL", is_found, partners.fit))
        rows = self._misspelt(rows, partners, step, keys, sql("NOT _0", is_found), is_larger=True)
        return self._with_records_of(rows, partners)

    def anti(
        self,
        operator: WrittenOperator,
        rows: CarryingRows,
        sides: tuple[JoinSide, JoinSide],
        tests: Sequence[Scalar],
    ) -> CarryingRows:
        """A row with several partners is dropped, so it does no harm that it is repeated."""
        marks, keys = self.marks, keys_of(tests, *sides)
        partners = marks.kept(sides[1].rewritten([]))
        node = marks.edit.join(rows.node, partners.node, "leftouter", safely(marks.edit, tests))
        step = DroppingStep("anti join", operator, tests, [key.own for key in keys])
        has_partner = marks.edit.sql("_0 IS NOT NULL", partners.fit)
        rows = marks.dropping(replace(rows, node=node), step, has_partner)
        return self._with_records_of(rows, partners)

    def not_in(
        self,
        operator: WrittenOperator,
        rows: CarryingRows,
        sides: tuple[JoinSide, JoinSide],
        pair: tuple[Scalar, Scalar],
    ) -> CarryingRows:
        """One null in the list drops every row, and that null is then at fault."""
        marks, sql, (value, listed) = self.marks, self.marks.edit.sql, pair
        rows = self.anti(operator, rows, sides, [sql("_0 = _1", value, listed)])
        others = marks.kept(sides[1].rewritten([]))
        summary = [
            sql("min(if(_0 IS NULL, _1, NULL))", listed, others.records).named(),
            sql("count(1) > 0").named(),
        ]
        null, has_any = (each.column for each in summary)
        totals = marks.edit.grouped(others.node, [], summary)
        rows = replace(rows, node=marks.edit.join(rows.node, totals, "leftouter", sql("true")))
        step = DroppingStep("filter", operator, shown=[value])
        rows = marks.dropping(rows, step, sql("_0 IS NULL AND _1", value.safe(), has_any))
        step = DroppingStep("null in list", operator, other_keys=[listed])
        return marks.dropping(rows, step, sql("_0 IS NOT NULL", null), null, beside=null)

    def _with_records_of(self, rows: CarryingRows, partners: CarryingRows) -> CarryingRows:
        both = f"concat(_0, coalesce(_1, {NO_RECORDS}))"
        return self.marks.setting(rows, self.marks.edit.sql(both, rows.records, partners.records))

    def _crossed(
        self, wanted: list[Requirement], sides: tuple[JoinSide, JoinSide], tests: Sequence[Scalar]
    ) -> list[Requirement]:
        """An expected key that one side lacks altogether may be on the other."""
        for own, other in (sides, sides[::-1]):
            keys = [key for key in keys_of(tests, own, other) if key.own.id is not None]
            of_own, rest = parted(conditions(wanted), own.columns)
            if of_own and not parted(of_own, {key.own.id or 0 for key in keys})[1]:
                self.could_cross_keys = True
                if self.crosses_keys:
                    pairs = [(key.own, key.other) for key in keys]
                    return rest + [w._replace(test=w.test.replacing(pairs)) for w in of_own]
        return wanted


def _claim(side: JoinSide, wanted: list[Requirement]) -> tuple[bool, bool, int]:
    own = parted(wanted, side.columns)[0]
    return bool(conditions(own)), bool(own), side.size


def _needs_partner(wanted: list[Requirement], side: JoinSide) -> bool:
    """Not where a step above counts or ranks the other rows too."""
    own = parted(wanted, side.columns)[0]
    return any(use == "filter" and test.rejects_nulls() for test, use in own)


def _without_partner(
    operator: WrittenOperator, tests: Sequence[Scalar], keys: list[JoinKey], partners: CarryingRows
) -> DroppingStep:
    own, other = [key.own for key in keys], [key.other for key in keys]
    return DroppingStep("join", operator, tests, own, other, partners)

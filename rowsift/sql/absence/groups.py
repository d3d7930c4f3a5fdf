"""Rewrite the operators that look at several rows, so that lost rows do not disturb the others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from rowsift.spark.catalyst import Node
from rowsift.spark.editing import Scalar, blanks
from rowsift.spark.flow import WrittenOperator
from rowsift.sql.absence.rows import (
    FITS,
    LOSS_TYPE,
    MAY_FIT,
    UNFIT,
    CarryingRows,
    DroppingStep,
    JoinSide,
    Marking,
    Requirement,
    conditions,
    parted,
)

_ALL_LISTED_BYTES, _SOME_LISTED_BYTES = 4 << 20, 1 << 30
_RANKS = {"DenseRank", "Rank", "RowNumber"}
_LISTED = "array_distinct(flatten(collect_list(if(_1, _0, NULL))))"
_ONE_LISTED = "array_compact(array(min(if(_1, get(_0, 0), NULL))))"


@dataclass
class GroupRewriter:
    marks: Marking
    loses_ties: bool
    """Whether the expected row comes last among rows whose order Spark is free to choose."""
    has_ties: bool = False
    unlisted: list[tuple[range, CarryingRows]] = field(default_factory=list)
    """Where one record stands for each group of a large input: the steps below, and their rows."""

    def aggregate(
        self,
        below: JoinSide,
        keys: Sequence[Scalar],
        results: Sequence[Scalar],
        wanted: list[Requirement],
    ) -> CarryingRows:
        """Lost rows form groups of their own, by step.

        If a computed value is expected, they are grouped with the job's own rows instead, which
        tells what the value would be without that step.
        """
        marks, sql = self.marks, self.marks.edit.sql
        plain = [result for result in results if keys and not result.aggregates]
        of_keys, of_values = parted(wanted, {result.id or 0 for result in plain})
        renames = [(result.column, result.value) for result in plain]
        of_keys = [each._replace(test=each.test.replacing(renames)) for each in of_keys]
        earlier, of_values = len(marks.steps), conditions(of_values)
        rows = below.rewritten(of_keys)
        rows = replace(
            rows, node=marks.edit.where(rows.node, sql("_0 IS NULL OR _1 > 0", rows.loss, rows.fit))
        )
        tested = {column for each in of_values for column in each.test.reads}
        arguments = [c for r in results if r.aggregates and r.id in tested for c in r.columns]
        columns = []
        for key in keys:
            rows, column = marks.computing(rows, key)
            columns.append(column)
        computed = [pair for pair in zip(keys, columns, strict=True) if pair[0] is not pair[1]]
        results = [result.replacing(computed).safe() for result in results]
        is_narrow = any(each.use == "filter" for each in of_keys)
        is_listed = below.size <= (_SOME_LISTED_BYTES if is_narrow else _ALL_LISTED_BYTES)
        grouping = _Grouping(marks, columns, results, _LISTED if is_listed else _ONE_LISTED)
        steps = range(earlier + 1, len(marks.steps) + 1)
        self.unlisted += [] if is_listed else [(steps, rows)]
        if not (of_values and steps):
            return marks.requiring(grouping.apart(rows), of_values)
        is_named = bool(conditions(of_keys))
        restored = grouping.restoring(rows, steps, of_values, arguments, is_named)
        if keys:
            return restored
        # Without keys there is a result even for no rows.
        lost = replace(
            restored, node=marks.edit.where(restored.node, sql("_0 IS NOT NULL", restored.loss))
        )
        output = [result.column for result in results]
        whole = marks.requiring(grouping.apart(rows), of_values)
        return marks.united([(whole, output), (lost, output)], output)

    def window(self, node: Node, below: JoinSide, wanted: list[Requirement]) -> CarryingRows:
        marks, edit = self.marks, self.marks.edit
        keys, order = edit.parts(node, "partitionSpec"), edit.parts(node, "orderSpec")
        of_rows, of_results = parted(wanted, below.columns)
        rows = below.rewritten(_within_groups(of_rows, keys))
        rows, is_kept = marks.computing(rows, marks.is_kept(rows))
        results = edit.parts(node, "windowExpressions")
        functions = [(r.id or 0, r.value.children[0].kind) for r in results if r.value.children]
        if all(kind == "RowNumber" for _, kind in functions):
            self.has_ties = True
            order += [rows.fit.ascending()] * self.loses_ties
        keys.append(is_kept)
        rows = replace(
            rows, node=edit.changed(node, rows.node, partitionSpec=keys, orderSpec=order)
        )
        if ranks := frozenset(column for column, kind in functions if kind in _RANKS):
            rows, first = self._over(rows, "first(_0)", keys, order)
            rows = replace(rows, ranks=ranks, first=first)
        if tests := [each.test.safe() for each in conditions(of_results)]:
            unknown = MAY_FIT if conditions(of_rows) else UNFIT
            fit = f"least(_0, CASE WHEN _1 THEN if(_2, {FITS}, {UNFIT}) ELSE {unknown} END)"
            rows = marks.setting(rows, fit=edit.sql(fit, rows.fit, is_kept, edit.all_of(tests)))
        return rows

    def deduplicate(
        self,
        operator: WrittenOperator,
        below: JoinSide,
        keys: list[Scalar],
        wanted: list[Requirement],
    ) -> CarryingRows:
        rows, order = self._ordered(below.rewritten(_within_groups(wanted, keys)), [])
        rows, is_kept = self.marks.computing(rows, self.marks.is_kept(rows))
        rows, place = self._over(rows, "row_number()", [*keys, is_kept], order)
        rows, first = self._over(rows, "first(_0)", [*keys, is_kept], order)
        step = DroppingStep("duplicate", operator, shown=keys)
        return self.marks.dropping(rows, step, self.marks.edit.sql("_0 > 1", place), beside=first)

    def cut(
        self,
        below: JoinSide,
        order: list[Scalar],
        wanted: list[Requirement],
        dropping: Callable[[CarryingRows, Scalar], CarryingRows],
    ) -> CarryingRows:
        """For a limit or an offset. `dropping` gets the rows, and each one's place in the order."""
        rows, order = self._ordered(below.rewritten([each.kept() for each in wanted]), order)
        rows, is_kept = self.marks.computing(rows, self.marks.is_kept(rows))
        return dropping(*self._over(rows, "row_number()", [is_kept], order))

    def _ordered(
        self, rows: CarryingRows, order: list[Scalar]
    ) -> tuple[CarryingRows, list[Scalar]]:
        """Ties go to the row that comes first, as they mostly do in Spark."""
        self.has_ties = True
        rows, arrival = self.marks.computing(
            rows, self.marks.edit.sql("monotonically_increasing_id()")
        )
        return rows, [*order, *[rows.fit.ascending()] * self.loses_ties, arrival.ascending()]

    def _over(
        self, rows: CarryingRows, function: str, keys: list[Scalar], order: list[Scalar]
    ) -> tuple[CarryingRows, Scalar]:
        """`_0` in the function stands for the records."""
        columns = []
        for key in order:
            rows, column = self.marks.computing(rows, key.children[0])
            columns.append(column)
        places = zip(blanks(len(order), 1 + len(keys)), order, strict=True)
        template = (
            f"{function} OVER (PARTITION BY {', '.join(blanks(len(keys), 1))} "
            f"ORDER BY {', '.join(f'{blank} {key.direction}' for blank, key in places)} "
            "ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)"
        )
        node, column = self.marks.edit.extended(rows.node, template, rows.records, *keys, *columns)
        return replace(rows, node=node), column


def _within_groups(wanted: list[Requirement], keys: Sequence[Scalar]) -> list[Requirement]:
    """Whole groups may be left out, but no row of a group that stays."""
    of_keys, others = parted(wanted, {key.id or 0 for key in keys if key.id is not None})
    return of_keys + [each.kept() for each in others]


@dataclass
class _Grouping:
    marks: Marking
    keys: list[Scalar]
    results: list[Scalar]
    listed: str
    """SQL for the addresses in `_0` of a group's rows for which `_1` holds."""

    def apart(self, rows: CarryingRows) -> CarryingRows:
        marks, sql = self.marks, self.marks.edit.sql
        records, keys = sql(self.listed, rows.records, sql("true")), list(self.keys)
        if not keys:
            loss = sql(f"CAST(NULL AS {LOSS_TYPE})")
            return self._grouped(marks.kept(rows), [], records, loss, sql(str(FITS)))
        rows, step = marks.computing(rows, sql("_0.step", rows.loss))
        rows, shown = marks.computing(rows, sql("_0.shown", rows.loss))
        loss = self._loss(rows, step, shown)
        return self._grouped(rows, [*keys, step, shown, rows.fit], records, loss, rows.fit)

    def restoring(
        self,
        rows: CarryingRows,
        steps: range,
        wanted: list[Requirement],
        arguments: list[Scalar],
        is_named: bool,
    ) -> CarryingRows:
        """Each group once as the job has it, and once with the rows that each step has lost."""
        marks, edit, sql = self.marks, self.marks.edit, self.marks.edit.sql
        each_step = (
            f"explode(if(_0 IS NULL, array(0, {', '.join(map(str, steps))}), array(_0.step)))"
        )
        node, step = edit.extended(rows.node, each_step, rows.loss)
        rows = replace(rows, node=node)
        is_own = sql("_0 = 0 OR _1 IS NOT NULL", step, rows.loss)
        shown = sql("min(if(_0 IS NULL, NULL, struct(_0.records, _0.shown))).shown", rows.loss)
        # Restoring a row that lacks the value, or a whole group, may not give the expected value.
        lacks = " OR ".join(f"{blank} IS NULL" for blank in blanks(len(arguments), 1)) or "false"
        is_open = f"max(_0 IS NOT NULL AND ({lacks})) OR {is_named} AND min(_0 IS NOT NULL)"
        more = [sql("max(_0)", is_own).named(), sql(is_open, rows.loss, *arguments).named()]
        loss = self._loss(rows, sql("if(_0 = 0, NULL, _0)", step), shown)
        records, fit = sql(self.listed, rows.records, is_own), sql("min(_0)", rows.fit)
        rows = self._grouped(rows, [*self.keys, step], records, loss, fit, *more)
        rows = replace(rows, node=edit.where(rows.node, more[0].column))
        holds = edit.all_of([each.test.safe() for each in wanted])
        fit = sql(
            f"least(_0, CASE WHEN _1 THEN {FITS} WHEN _2 THEN {MAY_FIT} ELSE {UNFIT} END)",
            rows.fit,
            holds,
            more[1].column,
        )
        return marks.setting(rows, fit=fit)

    def _loss(self, rows: CarryingRows, step: Scalar, shown: Scalar) -> Scalar:
        sql = self.marks.edit.sql
        suspects = sql(self.listed, sql("_0.records", rows.loss), sql("true"))
        return sql(
            f"if(_0 IS NULL, NULL, CAST(struct(_0, _1, _2) AS {LOSS_TYPE}))", step, suspects, shown
        )

    def _grouped(
        self,
        rows: CarryingRows,
        keys: list[Scalar],
        records: Scalar,
        loss: Scalar,
        fit: Scalar,
        *more: Scalar,
    ) -> CarryingRows:
        carried = [value.named() for value in (records, loss, fit)]
        node = self.marks.edit.grouped(rows.node, keys, [*self.results, *carried, *more])
        records, loss, fit = (each.column for each in carried)
        return CarryingRows(node, records, loss, fit)

"""A DataFrame job's plan, together with the inputs that its leaves stand for."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from typing import Any

from pyspark.sql import DataFrame

from rowsift.core.meter import Meter
from rowsift.core.subset import Subset
from rowsift.inputs.table import TableSource
from rowsift.spark import settings
from rowsift.spark.catalyst import Node, as_deterministic
from rowsift.spark.crashes import crash_of
from rowsift.spark.errors import SPARK_ERRORS, is_private_failure
from rowsift.spark.plans import PlanTable
from rowsift.sql.operators import LIMITS, ROW_WISE, TRANSPARENT, SqlOperator
from rowsift.sql.oracle import FrameOracle

_TELLING = 6


class Query:
    """The plan's last two columns are the oracle's verdict and the output's key."""

    def __init__(
        self,
        result: DataFrame,
        tables: Mapping[int, TableSource],
        oracle: FrameOracle,
        meter: Meter,
        note: Callable[[str], None],
        excluded: Subset,
    ) -> None:
        self.spark, self.oracle, self.meter, self.note = result.sparkSession, oracle, meter, note
        self.excluded = excluded
        """The culprits of earlier rounds, which the job no longer gets."""
        self.plans = PlanTable(oracle.judged(result))
        self.root = SqlOperator(self.plans.description())
        self.leaves = {o.origin: o for o in self.root.walk() if o.origin is not None}
        self.tables = {origin: tables[origin] for origin in self.leaves}
        self.in_use: dict[int, set[int]] = defaultdict(set)
        """By input: the positions of the columns that the query reads."""
        for origin, position in self.root.columns_in_use():
            self.in_use[origin].add(position)
        for origin in self.tables:
            self.plans.use(origin, sorted(self.in_use[origin]))
            self._bind(origin, Subset())
        self.is_deterministic = Node.of(result).is_deterministic()
        self.listed_keys: dict[Hashable, dict[int, set[int]]] = {}
        """The join keys of a small table's demanded rows, once they are fetched."""
        self.held = Subset()
        """The rows that the driver's JVM has."""
        self.raising: tuple[Any, int] | None = None
        """The block in which a crash was traced to its rows, and the plan of all that raise."""

    def for_few_outputs(self) -> AbstractContextManager[None]:
        """Settings for a pass over the full input, of which little is left after the joins."""
        return settings.using(self.spark, self._tuning)

    @cached_property
    def _tuning(self) -> dict[str, str]:
        return settings.for_few_outputs(self.spark, sum(self.sizes.values()))

    @cached_property
    def sizes(self) -> dict[int, int]:
        """By input, in bytes."""
        return {origin: Node.of(t.frame).size_in_bytes() for origin, t in self.tables.items()}

    def addressed(self, origin: int) -> DataFrame:
        return self.tables[origin].addressed(without=self.excluded.of_origin(origin))

    @contextmanager
    def without(self, removed: Subset) -> Iterator[None]:
        """Plans that become frames meanwhile lack these rows."""
        origins = [origin for origin in self.tables if removed.of_origin(origin)]
        for origin in origins:
            self._bind(origin, removed)
        try:
            yield
        finally:
            for origin in origins:
                self._bind(origin, Subset())

    @contextmanager
    def reading(self, origin: int, rows: DataFrame) -> Iterator[None]:
        """Plans that become frames meanwhile have these rows as an input."""
        self._stand_in(origin, rows)
        try:
            yield
        finally:
            self._bind(origin, Subset())

    def _bind(self, origin: int, removed: Subset) -> None:
        gone = (self.excluded + removed).of_origin(origin)
        self._stand_in(origin, self.tables[origin].rows(without=gone))

    def _stand_in(self, origin: int, rows: DataFrame) -> None:
        self.plans.bind(origin, as_deterministic(rows) if origin in self._in_subqueries else rows)

    @cached_property
    def _in_subqueries(self) -> set[int]:
        """The inputs of subqueries in places where Spark refuses one that numbers its rows."""
        hosts = (o for o in self.root.walk() if o.kind not in ("Filter", "Project"))
        return {origin for host in hosts for each in host.subqueries for origin in each.origins}

    def hold(self, subset: Subset) -> None:
        """Bring the columns in use of these rows to the driver, unless they are there."""
        for origin, table in self.tables.items():
            if missing := subset.of_origin(origin) - self.held:
                self._fetch(origin, table.addressed_among(missing), len(missing))
                self.held += missing  # Also those that the reader drops as malformed.

    def hold_first(self, origin: int, count: int) -> Subset:
        """Some rows from the start of an input."""
        return self._fetch(origin, self.addressed(origin), count, in_one_pass=False)

    def _fetch(self, origin: int, rows: DataFrame, most: int, in_one_pass: bool = True) -> Subset:
        self.meter.acted()
        plan = self.plans.input(self.leaves[origin].number, rows, 0)
        found = self.plans.collect(plan, (), (), [0], (), most, in_one_pass=in_one_pass)
        fetched = Subset([addresses[0] for _, _, addresses, _ in found])
        self.held += fetched
        return fetched

    @cached_property
    def tested(self) -> set[int]:
        """The columns whose values reach what the oracle reads, and outputs made of just those."""
        tested = self.root.behind([self.root.output[-2]])
        sources = {column: self.root.sources_of(column) for column in self.root.output[:-2]}
        return tested | {column for column, read in sources.items() if set() < read <= tested}

    @cached_property
    def naming(self) -> list[int]:
        """The output columns by which a trace finds a wrong output again."""
        root = self.root
        columns = [root.output[position] for position in self.oracle.traced_positions]
        columns = [column for column in columns if root.categories[column] != "other"]
        columns = [column for column in columns if column not in self._levels] or columns
        if self.oracle.key is not None:
            return columns
        # A few tell a row. Each costs a filter, and one from several rows brings those along.
        combined = self.combined
        lasting = [c for c in columns if c not in combined or root.categories[c] != "float"]
        tested = [column for column in lasting if column in self.tested][:_TELLING]
        plain = root.identifying(column for column in columns if column not in combined)
        last_resort = root.identifying([c for c in columns if c in self.tested] or columns)
        return [*dict.fromkeys(plain[:_TELLING] + tested)] or last_resort[:_TELLING]

    @cached_property
    def _levels(self) -> set[int]:
        """Such as `grouping()` under a rollup, where the nulls in the other keys say as much."""
        operators = list(self.root.walk())
        levels = {c for o in operators if o.kind == "Expand" for c, read in o.made if not read}
        data = (c for o in operators for c in (o.combined if o.children else o.output))
        return self.root.made_from(levels) - self.root.made_from(data)

    @cached_property
    def tests_one_row(self) -> bool:
        """Whether the oracle's verdict is computed from the fields of one joined row alone."""
        return self.tested.isdisjoint(self.combined)

    @cached_property
    def combined(self) -> set[int]:
        """The columns that are computed from several rows."""
        return self.root.made_from(c for operator in self.root.walk() for c in operator.combined)

    @cached_property
    def heeds_order(self) -> bool:
        """Whether the order of an input's rows may matter, beyond a last limit."""
        top = self.root
        while top.kind in ROW_WISE | TRANSPARENT | LIMITS:
            top = top.children[0]
        return any(o.heeds_order or (o.is_grouping and o.kind != "Aggregate") for o in top.walk())

    def positions_among(self, origin: int, columns: set[int]) -> set[int]:
        """Which of an input's columns are among these, wherever the query reads the input."""
        leaves = (operator for operator in self.root.walk() if operator.origin == origin)
        return {n for leaf in leaves for n, column in enumerate(leaf.output) if column in columns}

    @contextmanager
    def or_black_box(self) -> Iterator[None]:
        """If Spark rejects a rewritten plan, note it and go on as a black box."""
        try:
            yield
        except SPARK_ERRORS as error:
            self.meter.check()
            if is_private_failure(error):  # The other rewritten plans are then in doubt too.
                raise
            self.note(
                f"The query could not be traced ({crash_of(error).summary.splitlines()[0][:200]})."
            )

"""The way to the classes in `jvm_code`, which rewrite and run a query's optimised plan.

They work on whole operators, so a query takes tens of calls and not thousands. Plans are numbers
here, columns are ids, and values are codes.
"""

import json
import pickle
from array import array
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from pyspark.sql import DataFrame, SparkSession

from rowsift.core.addresses import ORIGIN_SPAN
from rowsift.spark import catalyst, jvmcode, settings
from rowsift.spark.bridge import activated, dataset_of, frame_of, java_session
from rowsift.spark.catalyst import Node

_LOCAL = settings.TINY_QUERIES | {
    "spark.sql.exchange.reuse": "false",
    "spark.sql.execution.reuseSubquery": "false",
}
LAST_REAL_TASK = 1 << 50
"""`LocalRunner` numbers its own from here."""
_SLOT = "rowsift_slot_"
_ORDINARY_ROWS = 32


@cache
def _udf_wrapper() -> str:
    """A pickle that leaves `tolerant` on the stack, and has no end. Workers need no rowsift."""
    source = (files(__package__) / "tolerant_udf.py").read_text("utf-8")
    names = pickle.dumps(("exec(source) or tolerant", {"source": source}), protocol=0)
    return (b"cbuiltins\neval\n" + names.removesuffix(pickle.STOP) + pickle.REDUCE).decode(
        "latin-1"
    )


def active(spark: SparkSession) -> AbstractContextManager[None]:
    """Physical operators take their session from the JVM's thread, and a new thread has none."""
    return activated(java_session(spark))


def observed_count(frame: DataFrame, name: str) -> int | None:
    """The one metric of an observation, once this very frame has been collected."""
    metrics = dataset_of(frame).queryExecution().observedMetrics().get(name)
    return int(metrics.get().getLong(0)) if metrics.isDefined() else None


def _listed(numbers: Iterable[int]) -> str:
    return ",".join(map(str, numbers))


class Raising(NamedTuple):
    plan: int
    with_ordinary: int
    """The same, and a few rows that do not raise."""
    flag: int
    """The column that is true for those that do."""
    calls_python: bool
    is_at_place: bool
    """Whether it tests the part of the query that an error names."""


class PlanTable:
    """One query's optimised plan, and what is made from it."""

    def __init__(self, result: DataFrame) -> None:
        self._spark = result.sparkSession
        self._outline = jvmcode.new(
            "Outline", java_session(self._spark), Node.of(result)._plan, catalyst.INPUT_MARK
        )
        self._rewriter = jvmcode.new("Rewriter", self._outline)

    def description(self) -> dict[str, Any]:
        described: dict[str, Any] = json.loads(self._outline.description())
        return described

    def use(self, origin: int, positions: Iterable[int]) -> None:
        """Say which columns of an input its held rows need."""
        self._rewriter.use(origin, _listed(positions))

    def bind(self, origin: int, rows: DataFrame) -> None:
        """Say what an input is where it is not traced."""
        self._rewriter.bind(origin, dataset_of(rows))

    def input(self, leaf: int, addressed: DataFrame, slot: int) -> int:
        return int(self._rewriter.input(leaf, dataset_of(addressed), slot))

    def keyed(self, node: int, keys: Iterable[int], slot: int) -> int:
        return int(self._rewriter.keyed(node, _listed(keys), slot))

    def carrying(self, node: int, children: Iterable[int]) -> int:
        return int(self._rewriter.carrying(node, _listed(children)))

    def where(self, plan: int, column: int, codes: Iterable[int]) -> int:
        return int(self._rewriter.where(plan, column, _listed(codes)))

    def where_read(self, plan: int, column: int, codes: Iterable[int]) -> int:
        """For a column of an input, which the plan need not give."""
        return int(self._rewriter.whereRead(plan, column, _listed(codes)))

    def matching(self, codes: Mapping[int, Iterable[int]]) -> int:
        """A new column: whether each of these columns has one of its values."""
        return int(self._rewriter.matching(_listed(codes), ";".join(map(_listed, codes.values()))))

    def at_most(self, plan: int, rows_a_task: int) -> int:
        return int(self._rewriter.atMost(plan, rows_a_task))

    def hashed_to(self, plan: int, columns: Iterable[int], bits: int, value: int) -> int:
        return int(self._rewriter.hashedTo(plan, _listed(columns), bits, value))

    def raising(self, plan: int, parent: int | None, place: str | None) -> Raising | None:
        """The rows on which the plan's last operators raise, or its parent does in reading them."""
        tolerant = jvmcode.new("Tolerant", self._outline, _udf_wrapper())
        number = int(tolerant.raising(plan, -1 if parent is None else parent))
        if number < 0:
            return None
        return Raising(
            number,
            tolerant.withOrdinary(number, _ORDINARY_ROWS),
            tolerant.flag(number),
            tolerant.testsPython(),
            bool(place and tolerant.testsPlace(place)),
        )

    def codes(self, constant: DataFrame) -> list[list[int]]:
        """For a frame whose one value is an array of structs."""
        codes: list[list[int]] = json.loads(self._rewriter.codes(dataset_of(constant)))
        return codes

    def constant(self, node: int, column: int) -> int | None:
        """The code of a column that an operator makes of a literal."""
        code = int(self._rewriter.constant(node, column))
        return None if code < 0 else code

    def collect(
        self,
        plan: int,
        columns: Iterable[int],
        measures: Iterable[int],
        inputs: Iterable[int],
        groups: Iterable[int],
        limit: int,
        by_size: bool = False,
        in_one_pass: bool = True,
        last_with: Iterable[int] = (),
        first_if: Iterable[int] = (),
    ) -> list[list[Any]]:
        with settings.using(self._spark, settings.LIMIT_IN_ONE_PASS if in_one_pass else {}):
            lists = map(_listed, (columns, measures, inputs, groups, last_with, first_if))
            rows: list[list[Any]] = json.loads(self._rewriter.collect(plan, *lists, limit, by_size))
        return rows

    def numbers(
        self, leaf: int, addresses: Iterable[int], positions: Iterable[int]
    ) -> list[list[float | None]]:
        """Some columns of held rows."""
        text = self._rewriter.numbersOf(leaf, _listed(addresses), _listed(positions))
        rows: list[list[float | None]] = json.loads(text)
        return rows

    def content(self, leaf: int, address: int) -> str:
        """Equal for held rows with equal columns in use. Empty if that cannot be told."""
        return str(self._rewriter.contentOf(leaf, address))

    def frame(self, plan: int) -> DataFrame:
        return frame_of(self._rewriter.frame(plan), self._spark)

    @staticmethod
    def address_in(slot: int) -> str:
        """The column of a `frame` that has the address of an input's slot."""
        return f"{_SLOT}{slot}.f0"

    def local(self, plan: int) -> "LocalPlan":
        tuning = ",".join(f"{key}={value}" for key, value in _LOCAL.items())
        shift = ORIGIN_SPAN.bit_length() - 1
        return LocalPlan(jvmcode.new("LocalRunner", self._rewriter, plan, tuning, shift))


class LocalPlan:
    """A plan that runs on held rows, in the driver's JVM."""

    def __init__(self, runner: Any) -> None:
        self._runner = runner

    def know(self, keys: Iterable[str]) -> None:
        self._runner.know("\n".join(keys))

    def run(
        self, addresses: Iterable[int], as_job: bool
    ) -> tuple[int, int, Mapping[str, bool], str]:
        """The counts of all and of wrong outputs, which known keys are wrong, and one's numbers."""
        packed = array("Q", addresses).tobytes()
        counts, *keys = self._runner.outcome(packed, as_job).split("\n")
        outputs, failing, value = counts.split(" ", 2)
        return int(outputs), int(failing), {key[1:]: key[0] == "!" for key in sorted(keys)}, value

    def wrong_numbers(
        self, addresses: Iterable[int], positions: Iterable[int]
    ) -> list[list[float | None]]:
        """Some columns of each wrong output."""
        text = self._runner.wrongNumbers(array("Q", addresses).tobytes(), _listed(positions))
        rows: list[list[float | None]] = json.loads(text)
        return rows

    def alter(self, leaf: int, address: int, donor: int | None, positions: Iterable[int]) -> None:
        """Give a held row another's values in some columns, or nulls, for the next run alone."""
        self._runner.alter(leaf, address, -1 if donor is None else donor, _listed(positions))

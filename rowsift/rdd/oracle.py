"""Test the outputs of an RDD job. This runs on executors as well as on the driver."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NoReturn

from pyspark.sql import DataFrame

from rowsift.core.errors import OracleDoesNotApply, UsageError
from rowsift.core.failures import (
    MAX_FAILURES,
    UNKEYED,
    Identity,
    ObservedFailure,
    Outcome,
    WrongOutput,
)
from rowsift.core.oracle import Oracle, Test, compile_test
from rowsift.core.text import summarize
from rowsift.spark.classic import RDD

ORACLE_RAISED: Identity = ("oracle",)


class _Untouchable:
    """A value that raises when a test looks at it."""

    def _refuse(self, *_: Any) -> NoReturn:
        raise TypeError

    __bool__ = __eq__ = __ne__ = __repr__ = _refuse


@dataclass(frozen=True)
class RddOracle(Oracle):
    """Tests Python objects: the records of an RDD, or what a job that ends in an action returns."""

    faulty: Test | None
    key: Test | None = None

    @staticmethod
    def of(faulty: Test | str | None, key: Test | str | None) -> "RddOracle":
        return RddOracle(
            None if faulty is None else compile_test(faulty, "faulty"),
            None if key is None else compile_test(key, "key"),
        )

    @staticmethod
    def accepts(result: Any) -> bool:
        return not isinstance(result, DataFrame)

    def failures(self, result: Any) -> list[ObservedFailure]:
        if not isinstance(result, RDD):
            return list(checked(self.failures_among(_listed(result), MAX_FAILURES)))
        limit = MAX_FAILURES // max(result.getNumPartitions(), 1) + 1
        found = result.mapPartitions(lambda part: self.failures_among(part, limit))
        return list(checked(found.collect()))

    def outcome(self, result: Any, known: frozenset[Identity], survey: bool) -> Outcome:
        if not isinstance(result, RDD):
            return self.outcome_among(_listed(result), known, survey)
        parts = result.mapPartitions(lambda part: [self.outcome_among(part, known, survey)])
        return _merged(parts.collect())

    def identify(self, out: Any) -> tuple[Identity, Any]:
        """Give an output's identity across runs, and its key."""
        if self.key is not None:
            key = self.key(out)
        elif isinstance(out, tuple) and len(out) == 2:
            key = out[0]
        else:
            return UNKEYED, None
        try:
            hash(key)
        except TypeError:
            return ("output", repr(key)), key
        return ("output", key if key == key else repr(key)), key  # NaN is not equal to itself.

    def rejects_key(self, key: Any) -> bool:
        """Whether a pair with this key fails before the test looks at its value."""
        try:
            return self.key is None and bool(self.faulty and self.faulty((key, _Untouchable())))
        except Exception:
            return False

    def failures_among(
        self, outputs: Iterable[Any], limit: int, lineage: Callable[[], Any] = lambda: None
    ) -> list[ObservedFailure]:
        """Find up to `limit` failures of the full run. All outputs are computed: one may crash."""
        found: list[ObservedFailure] = []
        faulty = self.faulty or (lambda out: False)
        for out in outputs:
            try:
                if faulty(out) and len(found) < limit:
                    identity, key = self.identify(out)
                    found.append(WrongOutput(identity, summarize(out), key, lineage()))
            except Exception as error:
                return [WrongOutput(ORACLE_RAISED, f"{error!r} on the output {summarize(out)}")]
        return found

    def outcome_among(
        self, outputs: Iterable[Any], known: frozenset[Identity], survey: bool
    ) -> Outcome:
        """Tell which known failures the outputs show. A survey also notes those that pass."""
        shown, present = set(), set()
        count, failing, value = 0, 0, ""
        faulty = self.faulty or (lambda out: False)
        for count, out in enumerate(outputs, 1):  # noqa: B007
            try:
                fails = bool(faulty(out))
                identity = self.identify(out)[0] if fails or survey else None
            except Exception:
                continue  # An output that only a subset gives; it is no failure of the full run.
            failing += fails
            if identity in known:
                present.add(identity)
                if fails:
                    shown.add(identity)
                    value = value or summarize(out)
        return Outcome(frozenset(shown), frozenset(present), count, failing, value=value)


def _listed(result: Any) -> list[Any]:
    """The outputs of a job that ends in an action."""
    if isinstance(result, dict):
        return list(result.items())
    return result if isinstance(result, list) else [result]


def _merged(outcomes: list[Outcome]) -> Outcome:
    return Outcome(
        frozenset().union(*(outcome.shown for outcome in outcomes)),
        frozenset().union(*(outcome.present for outcome in outcomes)),
        sum(outcome.outputs for outcome in outcomes),
        sum(outcome.failing for outcome in outcomes),
        value=next((outcome.value for outcome in outcomes if outcome.value), ""),
    )


def checked(failures: Iterable[ObservedFailure]) -> Iterator[ObservedFailure]:
    """Pass the failures on, and raise if one is the oracle's own error from an executor."""
    for failure in failures:
        if failure.identity == ORACLE_RAISED:
            # A column's name in SQL is an unknown name to Python.
            kind = OracleDoesNotApply if failure.summary.startswith("NameError") else UsageError
            raise kind(f"the oracle raised {failure.summary}")
        yield failure

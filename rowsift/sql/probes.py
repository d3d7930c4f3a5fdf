"""Fast probes for a query: Spark's own operators, planned once, on rows that the driver holds."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from math import isclose
from typing import Any

from rowsift.core.addresses import origin_of
from rowsift.core.backend import Runner
from rowsift.core.failures import Identity, ObservedCrash, Outcome, WrongOutput
from rowsift.core.subset import Subset
from rowsift.spark.crashes import is_about_values
from rowsift.spark.errors import SPARK_ERRORS, PrivateCallFailed
from rowsift.sql.query import Query


class LocalProbes:
    def __init__(self, query: Query, runner: Runner, limit: int) -> None:
        self.limit, self._query, self._runner = limit, query, runner
        self._plan = query.plans.local(query.root.number)
        self._known: frozenset[Identity] | None = None

    def outcomes(
        self, subsets: Sequence[Subset], known: frozenset[Identity], survey: bool
    ) -> list[Outcome]:
        self._query.hold(sum(subsets, Subset()))
        return [self.outcome(subset, known) for subset in subsets]

    def outcome(self, subset: Subset, known: frozenset[Identity], as_job: bool = False) -> Outcome:
        result = self.result(subset, known, as_job)
        return result.as_outcome(known) if isinstance(result, ObservedCrash) else result

    def outcome_with(
        self,
        subset: Subset,
        known: frozenset[Identity],
        address: int,
        donor: int | None,
        positions: Iterable[int],
    ) -> Outcome:
        """With another row's values, or nulls, in some columns of one row."""
        self._query.hold(subset)
        self._plan.alter(self._query.leaves[origin_of(address)].number, address, donor, positions)
        self._query.meter.probed()
        return self.outcome(subset, known)

    def repeats(self, failure: WrongOutput, subset: Subset) -> bool:
        """Whether these rows give a wrong output with the tested numbers of the full run's."""
        query, root = self._query, self._query.root
        tested = (n for n, column in enumerate(root.output[:-2]) if column in query.tested)
        positions = [n for n in tested if root.is_numeric(root.output[n])]
        query.hold(subset)
        query.meter.probed()
        with suppress(*SPARK_ERRORS):
            return any(
                all(_is_close(seen, failure.row[n]) for seen, n in zip(row, positions, strict=True))
                for row in self._plan.wrong_numbers(subset, positions)
            )
        return False

    def result(
        self, subset: Subset, known: frozenset[Identity], as_job: bool = False
    ) -> Outcome | ObservedCrash:
        query = self._query
        query.meter.check()
        query.hold(subset)
        if known is not self._known:
            self._known = known
            self._plan.know(query.oracle.keys_of(known))
        if as_job:
            query.meter.acted()
        try:
            outputs, failing, keys, value = self._plan.run(subset, as_job)
        except SPARK_ERRORS as error:
            crash = self._runner.crash(error)
            # Taken for the job's crash, an error of our own would make every subset look sound.
            if crash.identity not in known and not is_about_values(error):
                raise PrivateCallFailed(f"a probe in process raised {crash.summary}") from error
            return crash
        return query.oracle.outcome_of(outputs, failing, keys)._replace(value=value)


def _is_close(seen: float | None, wanted: Any) -> bool:
    return seen is wanted if seen is None or wanted is None else isclose(seen, float(wanted))

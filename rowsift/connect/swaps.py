"""Give a row of a cause an ordinary row's values, and see whether the cause still fails."""

from collections.abc import Sequence
from dataclasses import dataclass

from rowsift.connect.job import RemoteJob
from rowsift.connect.joins import JoinGraph
from rowsift.connect.oddness import Oddness
from rowsift.connect.oracle import value_text
from rowsift.connect.table import Swap
from rowsift.core.failures import ObservedFailure, Outcome
from rowsift.core.fields import Field
from rowsift.core.subset import Subset

_DONORS = 3
_MOST_FIELDS = {False: 32, True: 6}
"""Of one cause, by whether each takes a query of its own, as it does for a crash."""


@dataclass
class FieldSwaps:
    job: RemoteJob
    graph: JoinGraph
    oddness: Oddness

    def at_fault(self, failure: ObservedFailure, cause: Subset) -> Subset:
        """The rows with most of whose swaps the failure is gone."""
        each = {a: self._swaps(a, self._columns(a), cause, _DONORS) for a in cause}
        if not failure.is_crash:
            swaps = [swap for own in each.values() for swap in own]
            outcomes = zip(swaps, self._outcomes(failure, cause, swaps), strict=True)
            passing = [swap.row for swap, outcome in outcomes if _passes(failure, outcome)]
            return Subset(a for a, own in each.items() if 2 * passing.count(a) > len(own))

        def passes(swap: Swap) -> bool:
            return _passes(failure, self._outcomes(failure, cause, [swap])[0])

        # A donor may also end a crash by not getting through a filter, so two must.
        found = Subset(a for a, own in each.items() if own and all(map(passes, own[:2])))
        told = set(map(str, failure.lineage or ()))
        return Subset(a for a in found if told & set(self._texts(a).values())) or found

    def fields(
        self, failure: ObservedFailure, failing: Subset, culprits: Subset, suspects: Subset
    ) -> dict[int, list[Field]]:
        """Those of the culprits with an ordinary value in which the failing rows pass."""
        most, beside = _MOST_FIELDS[failure.is_crash], suspects + failing
        columns = ((a, name) for a in (culprits & failing)[:most] for name in self._columns(a))
        swaps = [swap for a, name in columns for swap in self._swaps(a, [name], beside, 1)][:most]
        found: dict[int, list[Field]] = {}
        for swap, outcome in zip(swaps, self._outcomes(failure, failing, swaps), strict=True):
            if _passes(failure, outcome):
                table, [name] = self.graph.table_of(swap.row), swap.columns
                values = (value_text(table.values(a)[name]) for a in (swap.row, swap.donor))
                found.setdefault(swap.row, []).append(Field((name,), *values))
        return found

    def _columns(self, address: int) -> list[str]:
        """Another value in a key would part the row from its partners, or from its group."""
        table = self.graph.table_of(address)
        keys = self.graph.join_columns(table) | self.graph.grouping_columns(table)
        return [name for name in self.oddness.reaching[table] if name not in keys]

    def _swaps(self, row: int, columns: Sequence[str], beside: Subset, count: int) -> list[Swap]:
        if not columns:
            return []
        table = self.graph.table_of(row)
        table.prepare(Subset([row]))
        own = [self._texts(row)[name] for name in columns]
        others = self.oddness.usual(table, beside)
        donors = [a for a in others if [self._texts(a)[name] for name in columns] != own]
        return [Swap(row, columns, donor) for donor in Subset(donors).spread(count)]

    def _texts(self, address: int) -> dict[str, str]:
        values = self.graph.table_of(address).values(address)
        return {name: str(value) for name, value in values.items()}

    def _outcomes(
        self, failure: ObservedFailure, cause: Subset, swaps: Sequence[Swap]
    ) -> list[Outcome]:
        rows, each = self.job.selected(cause), []
        for swap in swaps:
            table = self.graph.table_of(swap.row)
            each.append({**rows, table.number: table.swapped(cause.of_origin(table.origin), swap)})
        return self.job.outcomes(each, frozenset([failure.identity]))


def _passes(failure: ObservedFailure, outcome: Outcome) -> bool:
    return not failure.is_shown_by(outcome) and not outcome.crashed

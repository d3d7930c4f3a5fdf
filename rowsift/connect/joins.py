"""The inputs of one plan, and the way from some rows of one to their partners in the others."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, reduce
from operator import and_
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from rowsift.connect.outline import PlanOutline
from rowsift.connect.table import RemoteTable
from rowsift.core.addresses import origin_of
from rowsift.core.subset import Subset
from rowsift.spark.connect_client import Relation
from rowsift.spark.expressions import named

Frames = Mapping[RemoteTable, DataFrame]
"""Some rows of some inputs, as queries."""
Held = Mapping[RemoteTable, Subset]

_MOST_PARTNERS = 32
_FEW_TWINS = 32


class JoinGraph:
    def __init__(self, plan: Relation, inputs: Sequence[RemoteTable], searched: list[RemoteTable]):
        self.outline = PlanOutline(plan, lambda number: inputs[number].schema.names)
        self.inputs, self.tables = inputs, searched
        links = self.outline.links().items()
        self._links = {(inputs[a], inputs[b]): pairs for (a, b), pairs in links}

    @cached_property
    def largest_first(self) -> list[RemoteTable]:
        return sorted(self.tables, key=lambda t: -t.count()) if self.tables[1:] else self.tables

    def table_of(self, address: int) -> RemoteTable:
        return self.tables[origin_of(address)]

    def join_columns(self, table: RemoteTable) -> set[str]:
        return {a for (one, _), pairs in self._links.items() if one is table for a, _ in pairs}

    def grouping_columns(self, table: RemoteTable) -> set[str]:
        plain = {c for column in self.outline.grouping for c in self.outline.behind(column, True)}
        return {name for number, name in plain if number == table.number}

    def with_partners(self, chosen: Frames) -> dict[RemoteTable, DataFrame]:
        """Inputs that no join leads to are left out."""
        frames = dict(chosen)
        for known, other, pairs in self._outward(list(chosen)):
            keys = frames[known].select(
                *(named(a).alias(f"k{n}_") for n, (a, _) in enumerate(pairs))
            )
            same = (named(b) == F.col(f"k{n}_") for n, (_, b) in enumerate(pairs))
            frames[other] = other.frame.join(keys, reduce(and_, same), "left_semi")
        return frames

    def units(self, main: RemoteTable, held: Held) -> list[list[int]]:
        """Each row of one input, in order, with its partners. Then the rows that have none."""
        steps = [
            (known, pairs, _by_key(other, held[other], [b for _, b in pairs]))
            for known, other, pairs in self._outward([main])
        ]
        joined = {main, *(other for _, other, _ in self._outward([main]))}
        loose = [a for t, own in held.items() if t not in joined for a in own[:_MOST_PARTNERS]]
        units = []
        for address in held[main]:
            unit = [address]
            for known, pairs, index in steps:
                own = [a for a in unit if origin_of(a) == known.origin]
                keys = {_key(known, a, [name for name, _ in pairs]) for a in own}
                unit += [a for key in keys for a in index.get(key, ())][:_MOST_PARTNERS]
            units.append(unit + loose)
        return units + [
            [address] for address in sum(held.values(), Subset()) - Subset.united(units)
        ]

    def twins(self, held: Held) -> Subset:
        """Rows that share a join key, in an input where few do."""
        found = Subset()
        for (table, other), pairs in self._links.items():
            if table.count() < other.count() and held.get(table):
                groups = _by_key(table, held[table], [name for name, _ in pairs]).values()
                shared = Subset.united(group for group in groups if group[1:])
                found += shared if len(shared) <= min(_FEW_TWINS, max(2, len(groups))) else Subset()
        return found

    def _outward(
        self, start: list[RemoteTable]
    ) -> Iterator[tuple[RemoteTable, RemoteTable, list[tuple[str, str]]]]:
        reached = list(start)
        for known in reached:
            for (one, other), pairs in self._links.items():
                if one is known and other not in reached:
                    reached.append(other)
                    yield known, other, pairs


def _key(table: RemoteTable, address: int, names: Sequence[str]) -> tuple[Any, ...]:
    """As text, since a join may compare a number with a string."""
    return tuple(str(table.values(address)[name]) for name in names)


def _by_key(table: RemoteTable, rows: Subset, names: Sequence[str]) -> dict[Any, list[int]]:
    groups = defaultdict(list)
    for address in rows:
        groups[_key(table, address, names)].append(address)
    return groups

"""Find rows that no row joins, while others lack a partner for a key that is spelt nearly alike."""

from ast import literal_eval
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from pyspark.sql import DataFrame, Row
from pyspark.sql import functions as F
from pyspark.sql.types import StringType, StructField

from rowsift.core.candidates import CandidateSet
from rowsift.core.failures import ObservedFailure
from rowsift.core.near_keys import NearKey
from rowsift.core.subset import Subset
from rowsift.inputs.table import ADDRESS
from rowsift.spark.cells import Cell, HeldCells
from rowsift.spark.expressions import quoted
from rowsift.sql.bitmaps import addresses_by
from rowsift.sql.join_keys import InputKey, OptionalJoin, optional_joins
from rowsift.sql.oracle import shown
from rowsift.sql.probes import LocalProbes
from rowsift.sql.query import Query
from rowsift.sql.spelling import TRIMMED, Convention, tidied

_FIRST_ROWS, _STAND_INS, _KEYS_TRIED = 32, 3, 3
_MOST_LISTED, _MOST_FOUND, _MOST_JOINED = 200, 1_000, 1_000

Key = tuple[Cell, ...]
"""The cells of one row that a join reads."""


@dataclass
class NearKeySearch:
    """No input is scanned unless held rows show that the failure goes once they have a partner."""

    query: Query
    probes: LocalProbes
    _first: dict[int, Subset] = field(default_factory=dict)
    _scanned: dict[OptionalJoin, list[Row]] = field(default_factory=dict)

    def behind(
        self, failure: ObservedFailure, candidates: CandidateSet, is_only_failure: bool
    ) -> list[NearKey]:
        """All of a join that is behind the failure, since a pattern would take in their rows."""
        pool = candidates.records & self.query.held
        for join in self._joins if len(pool) <= self.probes.limit else ():
            if not (alone := self._without_partner(join, pool)):
                continue
            # A sample may be too small to fail. If most of it lacks a partner, that must do.
            is_shown = failure.is_shown_by(self.probes.outcome(pool, frozenset([failure.identity])))
            if is_shown:
                is_needed = self._any_partner_mends(failure, join, pool, alone)
            else:
                is_most = 2 * sum(map(len, alone.values())) > len(pool.of_origin(join.own.origin))
                is_needed = is_most and not candidates.complete
            has_all_keys = is_only_failure and candidates.complete and not candidates.alike
            if not is_needed or (has_all_keys and not self._has_near_key(join, alone)):
                continue
            found = [*self._near_keys(join)]
            idle = [n for n in found if is_shown and self._is_idle(n, failure, join, pool, alone)]
            if found := [near for near in found if near not in idle]:
                return found
        return []

    @cached_property
    def _joins(self) -> list[OptionalJoin]:
        joins = dict.fromkeys(optional_joins(self.query.root))
        return [join for join in joins if self._texts(join.own)]

    def _without_partner(self, join: OptionalJoin, pool: Subset) -> dict[Key, Subset]:
        """By the key of one of them, the commonest first."""
        partners = {_spelt(key) for key in self._keys(join.other, pool)}
        alike: dict[tuple[str, ...], list[Key]] = defaultdict(list)
        for key in self._keys(join.own, pool):
            if _spelt(key) not in partners and all(cell.kind != "null" for cell in key):
                alike[_spelt(key)].append(key)
        groups = sorted(alike.values(), key=len, reverse=True)
        return {keys[0]: Subset([key[0].place[0] for key in keys]) for keys in groups}

    def _any_partner_mends(
        self, failure: ObservedFailure, join: OptionalJoin, pool: Subset, alone: dict[Key, Subset]
    ) -> bool:
        if (origin := join.other.origin) not in self._first:
            self._first[origin] = self.query.hold_first(origin, _FIRST_ROWS)
        first = self._first[origin]
        return any(
            self._mends(failure, join, pool, alone, key, stand_in)
            for key in list(alone)[:_KEYS_TRIED]
            for stand_in in (first - pool or first).spread(_STAND_INS)
        )

    def _is_idle(
        self,
        near: NearKey,
        failure: ObservedFailure,
        join: OptionalJoin,
        pool: Subset,
        alone: dict[Key, Subset],
    ) -> bool:
        """Whether its rows fail even with it for a partner, as where the query filters it out."""
        own = [key for key, rows in alone.items() if rows.overlaps(near.stranded)]
        return any(not self._mends(failure, join, pool, alone, key, near.address) for key in own)

    def _mends(
        self,
        failure: ObservedFailure,
        join: OptionalJoin,
        pool: Subset,
        alone: dict[Key, Subset],
        key: Key,
        partner: int,
    ) -> bool:
        """Whether the failure goes once a row has this key. Other orphans may keep it up."""
        known, row = frozenset([failure.identity]), Subset([partner])
        leaves, others = self.query.leaves, Subset.united(alone.values()) - alone[key]
        for rows in [pool + row] + [pool + row - others] * bool(others):
            if not failure.is_shown_by(before := self.probes.outcome(rows, known)):
                continue
            grafts = zip(self._keys(join.other, row)[0], key, strict=True)
            own, other = (leaves[side.origin].number for side in join)
            with self._cells.grafted(other, grafts, own):
                after = self.probes.outcome(rows, known)
            self.query.meter.probed(2)
            # A failure that moves to the partner's group is not gone.
            if not after.crashed and (failure.is_crash or after.failing < before.failing):
                return True
        return False

    def _has_near_key(self, join: OptionalJoin, keys: Iterable[Key]) -> bool:
        """Reads only the partners' input, which spares true orphans a pass over their own."""
        place = self._texts(join.own)[0]
        texts = {literal_eval(key[place].text) for key in keys}
        if len(texts) > _MOST_LISTED:
            return True
        wanted = F.array(*map(F.lit, texts)).alias("wanted")
        rows = self._keyed(join.other).select(f"k{place}", wanted)
        self.query.meter.acted()
        return not rows.where(
            f"exists(wanted, w -> {tidied('w')} = {tidied(f'k{place}')})"
        ).isEmpty()

    def _near_keys(self, join: OptionalJoin) -> Iterator[NearKey]:
        if join not in self._scanned:
            self._scanned[join] = self._misspelt(join)
        if not (found := self._scanned[join]):
            return
        rows = self._keyed(join.own).where(F.col("hash").isin([row.hash for row in found]))
        self.query.meter.acted()
        stranded = addresses_by("hash", rows, ADDRESS)
        for row in found:
            key, theirs = self._named(join.other, row.near.key), self._named(join.own, row.key)
            yield NearKey(row.near.address, row.near.other, key, stranded[row.hash], theirs)

    def _misspelt(self, join: OptionalJoin) -> list[Row]:
        """Each `key` that lacks a partner, with the `near` row that may be at fault."""
        names, texts = _names(join.own), self._texts(join.own)
        own, other = (
            self._keyed(side).withColumn("is_own", F.lit(side is join.own)) for side in join
        )
        # Without its zeros, '0' would be a near miss of a blank.
        filled = " AND ".join(f"{TRIMMED.format(names[n])} <> ''" for n in texts)
        counts = "count_if(is_own) AS own", "count_if(NOT is_own) AS other"
        keys = (
            own.union(other)
            .where(filled)
            .groupBy(*names)
            .agg(*map(F.expr, counts), *(F.min(c).alias(c) for c in (ADDRESS, "hash")))
        )
        key = f"struct({', '.join(names)})"
        alike = ", ".join(tidied(name) if n in texts else name for n, name in enumerate(names))
        unjoined = f"if(own = 0, struct(other, {ADDRESS} AS address, {key} AS key), NULL)"
        near = f"min({unjoined}) OVER (PARTITION BY {alike}) AS near"
        alone = keys.where("own = 0 OR other = 0").selectExpr(f"{key} AS key", "hash", "own", near)
        pairs = alone.where("own > 0 AND near IS NOT NULL").orderBy(F.desc("own"), "key")
        joined = keys.where("own > 0 AND other > 0").orderBy("hash").select(*names)
        with self.query.for_few_outputs():
            self.query.meter.acted()
            if not (found := pairs.limit(_MOST_FOUND).collect()):
                return []
            self.query.meter.acted()
            usual = joined.limit(_MOST_JOINED).collect()
        conventions = {n: Convention(key[n] for key in usual) for n in texts}
        return [pair for pair in found if _may_be_partners_fault(pair, conventions)]

    def _keyed(self, side: InputKey) -> DataFrame:
        """The whole input: its keys, their `hash`, and its addresses."""
        columns = [quoted(each.name) for each in self._fields(side)]
        keys = (f"{column} AS {name}" for column, name in zip(columns, _names(side), strict=True))
        hashed = f"xxhash64({', '.join(columns)}) AS hash"
        return self.query.addressed(side.origin).selectExpr(*keys, hashed, ADDRESS).dropna()

    def _keys(self, side: InputKey, held: Subset) -> list[Key]:
        in_use = sorted(self.query.in_use[side.origin])
        places = [in_use.index(position) for position in side.positions]
        rows = self._cells.rows(
            self.query.leaves[side.origin].number, held.of_origin(side.origin), 0
        )
        return [tuple(row.parts[place] for place in places) for row in rows]

    def _named(self, side: InputKey, key: Row) -> str:
        pairs = zip(self._fields(side), key, strict=True)
        return ", ".join(f"{column.name} = {shown(value)}" for column, value in pairs)

    def _fields(self, side: InputKey) -> list[StructField]:
        return [self.query.tables[side.origin].frame.schema[n] for n in side.positions]

    def _texts(self, side: InputKey) -> list[int]:
        """The places of the key's parts that can be misspelt."""
        return [n for n, f in enumerate(self._fields(side)) if isinstance(f.dataType, StringType)]

    @cached_property
    def _cells(self) -> HeldCells:
        return HeldCells(self.query.plans)


def _may_be_partners_fault(pair: Row, conventions: dict[int, Convention]) -> bool:
    """The side that spells unlike the keys that do join is wrong. Failing that, the fewer are."""
    own, near = pair.key, pair.near.key
    is_own_usual, is_near_usual = (
        all(usual.fits(key[n]) for n, usual in conventions.items() if own[n] != near[n])
        for key in (own, near)
    )
    return is_own_usual if is_own_usual != is_near_usual else bool(pair.own >= pair.near.other)


def _names(side: InputKey) -> list[str]:
    return [f"k{n}" for n in range(len(side.positions))]


def _spelt(key: Key) -> tuple[str, ...]:
    return tuple(cell.text for cell in key)

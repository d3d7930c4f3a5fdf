"""Find a cure: records whose removal from the full input makes the failure go away."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from math import inf

from rowsift.core.addresses import origin_of
from rowsift.core.candidates import CandidateSet
from rowsift.core.subset import Subset
from rowsift.debugger.removals import Effect, Removals
from rowsift.search import TooMany, bisect, even_spans
from rowsift.search.ranking import is_beyond_the_tail

FEW = 32

_MARGIN = 3
"""Just over a limit, the largest of the honest records are a cure, and as many others are not."""
_LONG_TAIL, _RUNNERS_UP = 24, 5
_WHOLE_POOL = {True: 128, False: 16}
_UNUSUAL = {True: 16, False: 3}
_PARTS = {True: 32, False: 6}
_CONTROLS = {True: 6, False: 3}
_CHECKED = {True: 1_000, False: 4}
"""All by whether probes are fast."""


@dataclass(frozen=True)
class CureSearch:
    """Looks among the candidates. A cure is 1-minimal, and as many ordinary records are none."""

    removals: Removals
    candidates: CandidateSet
    is_fast: bool
    odd_among: Callable[[Subset], Subset]
    rough: Removals | None = None
    """Where removals are dear: those from the candidates alone, if these are fast."""

    @property
    def worth_trying(self) -> Subset:
        """Alone: each record of a small, complete set, or else the most unusual."""
        pool = self.candidates.records
        if self.candidates.complete and len(pool) <= _WHOLE_POOL[self.is_fast]:
            return pool
        return Subset(self.candidates.unusual[: _UNUSUAL[self.is_fast]]) & pool

    def singles(self, tried: Subset) -> tuple[Subset, Subset]:
        """Those without which the output is right, and those without which it is gone."""
        effects = self.removals.effects([Subset([address]) for address in tried]) if tried else []
        pairs = list(zip(tried, effects, strict=True))
        right, gone = (
            Subset(address for address, effect in pairs if effect is wanted)
            for wanted in (Effect.RIGHT, Effect.VANISHES)
        )
        return right, gone

    def larger(self) -> Subset | None:
        """A cure that leaves the output right, from guesses of many records."""
        cures = (guess for guess in self._guesses() if self.removals.effect(guess) is Effect.RIGHT)
        # Taking out a part of the records may cure by chance, as it does under a ratio.
        for _, guess in zip(range(3), cures, strict=False):
            with suppress(TooMany):
                if self.stands_out(cure := bisect(self._prefix(guess), self._mends, FEW), False):
                    return cure
        return None

    def needed(self, cure: Subset) -> Subset:
        """Of records that each seem to spoil the output, those that do so in the full run."""
        wanted = {Effect.RIGHT, self.removals.effect(cure)}

        def cures(removed: Subset) -> bool:
            return self.removals.effect(removed) in wanted

        order = self._most_unusual_first(cure)
        checked = {order[-1], *cure.spread(max(_CHECKED[self.is_fast], FEW * (len(cure) <= FEW)))}
        kept_one = self.removals.effects([cure - Subset([address]) for address in checked])
        if not wanted.intersection(kept_one):
            return cure
        # Honest records among these may stand in for an unusual one that is not.
        own = (a for a in self.candidates.unusual[:FEW] if cure.of_origin(origin_of(a)))
        orders = [order, list(dict.fromkeys([*own, *order]))][: 1 + self.is_fast]
        start = min((_shortest_prefix(each, cures) or cure for each in orders), key=len)
        return bisect(start, cures, None if self.is_fast else 2 * FEW)

    def stands_out(self, cure: Subset, each_cures: bool, is_strict: bool = False) -> bool:
        """Whether most sets of as many other candidates, or if strict all, are no cure."""
        controls = self.controls(cure, 1 if each_cures else len(cure), is_strict)
        decisive = len(controls) if is_strict else (len(controls) + 1) // 2
        if controls and not self.is_fast:
            if self._fail_even_together(controls[:decisive], 1 if each_cures else len(cure)):
                return True
            self.removals.effects(controls[:decisive])  # In one go.
        cured = sum(map(self._mends, controls[:decisive]))
        if is_strict or not cured:
            return not cured
        return 2 * (cured + sum(map(self._mends, controls[decisive:]))) <= len(controls)

    def _fail_even_together(self, controls: list[Subset], size: int) -> bool:
        """Spares passes. Controls of the cure's own `size` stay apart, for an exact count."""
        if self.removals.are_batched or len(controls) < 2 or len(controls[0]) == size:
            return False
        return self.removals.effect(Subset.united(controls)) is Effect.STILL_FAILS

    def is_only_a_tail(self, cure: Subset, each_cures: bool) -> bool:
        """Whether these are merely the largest of honest values, and the next largest cure too."""
        scores, own = self.candidates.scores, self.candidates.records.of_largest_origin()
        others = [a for a in self.candidates.unusual if a in own and a not in cure]
        sizes = sorted((scores[a] for a in others if 0 < scores.get(a, 0) < inf), reverse=True)
        if cure - own or len(sizes) < _LONG_TAIL:
            return False
        least, count = min(scores.get(a, 0) for a in cure), 1 if each_cures else len(cure)
        if least < sizes[len(sizes) // 10] or is_beyond_the_tail(least, sizes, len(cure)):
            return False
        return self._mends(Subset(others[: min(_RUNNERS_UP * count, len(others) // 2)]))

    def has_fillers(self, cure: Subset) -> bool:
        """In a few blocks of a lineage, honest records may make up for bad ones elsewhere."""
        if self.candidates.complete or self.candidates.unusual:
            return False
        some = Subset(cure.spread(FEW))
        return 0 < sum(bool(self.odd_among(Subset([address]))) for address in some) < len(some)

    def controls(self, cure: Subset, size: int, is_strict: bool) -> list[Subset]:
        """Sets of other candidates. Where nothing in the cure is odd, they are larger than it."""
        others = self.candidates.records.of_origins(cure.origins()) - cure
        if (times := min(_MARGIN, len(others) // (4 * size))) > 1:
            size *= 1 if self.odd_among(Subset(cure.spread(FEW))) else times
        most = _CONTROLS[self.is_fast] * (2 if is_strict and self.is_fast else 1)
        count = min(most, len(others) // size)
        drawn = others.spread(count * size)
        return [Subset(drawn[n::count]) for n in range(count if count > 1 else 0)]

    def _mends(self, removed: Subset) -> bool:
        is_right = self.removals.effect(removed) is Effect.RIGHT
        return is_right and not self.removals.only_moves(removed)

    def _prefix(self, guess: Subset) -> Subset:
        """Its most unusual records, lest many honest ones stand in for a bad one."""
        order = self._most_unusual_first(guess)
        if len(order) > FEW or order[0] not in self.candidates.unusual:
            return guess
        return _shortest_prefix(order, self._mends) or guess

    def _most_unusual_first(self, records: Subset) -> list[int]:
        ranked = [address for address in self.candidates.unusual if address in records]
        if not ranked and len(records) <= _CHECKED[True]:
            ranked = list(self.odd_among(records))
        return list(dict.fromkeys([*ranked, *records]))

    def _guesses(self) -> Iterator[Subset]:
        pool, parts = self.candidates.records, _PARTS[self.is_fast]
        inputs = [pool.of_origin(origin) for origin in pool.origins()]
        for own in inputs:
            unusual = [address for address in self.candidates.unusual if address in own]
            powers = range(1, 6) if self.is_fast else (2, 5)
            sizes = {min(2**power, len(unusual), len(own) // 2) for power in powers}
            yield from (Subset(unusual[:size]) for size in sorted(sizes - {0, 1}))
        if not self.candidates.complete or len(pool) <= _WHOLE_POOL[self.is_fast]:
            return
        for own in (own for own in inputs if len(own) > 1):
            yield from (own[span] for span in even_spans(len(own), min(parts, len(own))))
            # Under `lag`, the gap that a run of records leaves is a failure of its own.
            if self.is_fast and len(own) > parts:
                listed = list(own)
                yield from (Subset(listed[start::parts]) for start in range(parts))


def _shortest_prefix(order: list[int], cures: Callable[[Subset], bool]) -> Subset:
    """Empty if the search ends at none that cures."""
    size = bisect_left(range(len(order)), True, lo=1, key=lambda n: cures(Subset(order[:n])))
    return Subset(order[:size]) if cures(Subset(order[:size])) else Subset()

"""Find a cure: a few records whose removal from the full input makes the failure go away."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rowsift.core.addresses import origin_of
from rowsift.core.subset import Subset
from rowsift.debugger.removals import Effect, Removals
from rowsift.search import TooMany, bisect, even_spans, in_rounds

FEW = 32

_SINGLES = {True: 128, False: 16}
_PARTS = {True: 32, False: 6}
"""Both by whether probes are fast."""
_CONTROLS = 6


@dataclass(frozen=True)
class CureSearch:
    """Looks among `pool`. A cure is 1-minimal, and as many ordinary records are no cure."""

    removals: Removals
    pool: Subset
    unusual: Sequence[int]
    is_fast: bool
    is_batched: bool

    @property
    def is_small(self) -> bool:
        """Whether each record of the pool can be tried."""
        return len(self.pool) <= _SINGLES[self.is_fast]

    def singles(self) -> dict[Effect, Subset]:
        """The records of a small pool, or else its most unusual, by the effect of each alone."""
        tried = list(self.pool if self.is_small else self.unusual[: 8 if self.is_fast else 2])
        effects = self.removals.effects([Subset([address]) for address in tried])
        pairs = list(zip(tried, effects, strict=True))
        return {kind: Subset(a for a, effect in pairs if effect is kind) for kind in Effect}

    def larger(self) -> Subset | None:
        """A cure that leaves the output right, from guesses of many records."""
        guesses = list(self._guesses())
        if self.is_batched:
            self.removals.effects(guesses)  # One round fills the memo.
        cures = (guess for guess in guesses if self.removals.effect(guess) is Effect.RIGHT)
        # Taking out a part of the records may cure by chance, as it does under a ratio.
        for _, guess in zip(range(3), cures, strict=False):
            if (cure := self.minimal(guess)) and self.stands_out(cure):
                return cure
        return None

    def minimal(self, cure: Subset) -> Subset | None:
        """None if the cure needs more than a few records."""
        wanted = {Effect.RIGHT, self.removals.effect(cure)}

        def cure_all(removed: Sequence[Subset]) -> list[bool]:
            return [effect in wanted for effect in self.removals.effects(removed)]

        try:
            if self.is_batched:
                return in_rounds(cure, cure_all, FEW)
            return bisect(cure, lambda removed: cure_all([removed])[0], FEW)
        except TooMany:
            return None

    def stands_out(self, cure: Subset) -> bool:
        """Whether most sets of as many other records of the pool leave the failure as it is."""
        others = sum((self.pool.of_origin(o) for o in set(map(origin_of, cure))), Subset()) - cure
        count = min(_CONTROLS if self.is_fast else 3, len(others) // len(cure))
        drawn = others.spread(count * len(cure))
        effects = self.removals.effects([Subset(drawn[n::count]) for n in range(count)])
        return count < 2 or 2 * effects.count(Effect.RIGHT) <= count

    def _guesses(self) -> Iterator[Subset]:
        sizes = {min(2**power, len(self.unusual), len(self.pool) // 2) for power in range(1, 6)}
        yield from (Subset(self.unusual[:size]) for size in sorted(sizes - {0, 1}))
        if self.is_small:
            return
        parts = _PARTS[self.is_fast]
        for origin in range(origin_of(max(self.pool[-1:])) + 1):
            own = self.pool.of_origin(origin)
            yield from (own[span] for span in even_spans(len(own), min(parts, len(own) or 1)))
            # Under `lag`, the gap that a run of records leaves is a failure of its own.
            if self.is_fast and len(own) > parts:
                listed = list(own)
                yield from (Subset(listed[start::parts]) for start in range(parts))

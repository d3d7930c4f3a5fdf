"""What becomes of a failure of the full run when some records are taken out of the input."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property

from rowsift.core.failures import ObservedFailure, Outcome
from rowsift.core.subset import Subset

OutcomesWithout = Callable[[Sequence[Subset]], list[Outcome]]


class Effect(Enum):
    STILL_FAILS = "the failure is still there"
    VANISHES = "the output is gone, or the job has another crash"
    RIGHT = "the output is there, and passes"


@dataclass(frozen=True)
class Removals:
    failure: ObservedFailure
    outcomes: OutcomesWithout
    sees_all_outputs: bool = True
    are_batched: bool = False
    """Whether several cost no more than one."""
    seen: set[Effect] = field(default_factory=set)

    def effects(self, removed: Sequence[Subset]) -> list[Effect]:
        effects = [self._effect(outcome) for outcome in self.outcomes(removed)]
        self.seen.update(effects)
        return effects

    def effect(self, removed: Subset) -> Effect:
        return self.effects([removed])[0]

    def only_moves(self, removed: Subset) -> bool:
        """Whether as many outputs are wrong as before, as where keys are positions."""
        if self.failure.is_crash or not self.sees_all_outputs:
            return False
        return self.harm(removed)[1] >= self._before.failing

    def without_moving(self, *cures: Subset) -> list[Subset]:
        """Those that leave fewer wrong outputs, if any do."""
        fewer = [Subset(a for a in own if not self.only_moves(Subset([a]))) for own in cures]
        return fewer if any(fewer) else list(cures)

    def changes_value(self, removed: Subset) -> bool:
        """False also where that cannot be told."""
        before, after = self.outcomes([Subset(), removed])
        return before.value != after.value

    def uncured_by(self, records: Subset) -> Subset:
        """Those without each of which the failure is still there."""
        return Subset(a for a in records if self.effect(Subset([a])) is Effect.STILL_FAILS)

    def harm(self, removed: Subset) -> tuple[int, int]:
        """How many right outputs go with the records, and how many wrong ones stay."""
        [outcome] = self.outcomes([removed])
        return outcome.failing - outcome.outputs, outcome.failing

    @cached_property
    def _before(self) -> Outcome:
        return self.outcomes([Subset()])[0]

    def _effect(self, outcome: Outcome) -> Effect:
        if outcome.crashed and not self.failure.is_crash:
            return Effect.STILL_FAILS  # No output was seen, so nothing is known to be cured.
        if self.failure.is_distinct:
            if self.failure.is_shown_by(outcome):
                return Effect.STILL_FAILS
            return Effect.RIGHT if self.failure.is_cured_in(outcome) else Effect.VANISHES
        # Outputs without a key cannot be told apart, so they are counted.
        before = self._before
        if outcome.failing >= before.failing:
            return Effect.STILL_FAILS
        passing, passed = outcome.outputs - outcome.failing, before.outputs - before.failing
        return Effect.RIGHT if passing > passed else Effect.VANISHES

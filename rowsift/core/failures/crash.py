"""A failure in which the job raises an error."""

from rowsift.core.failures.base import Identity, ObservedFailure, Outcome


class ObservedCrash(ObservedFailure):
    """Two crashes are the same if they are the same error at the same place."""

    kind = "crash"

    def is_cured_in(self, outcome: Outcome) -> bool:
        return not outcome.crashed and not self.is_shown_by(outcome)

    def as_outcome(self, known: frozenset[Identity]) -> Outcome:
        """The outcome of a probe that ended in this crash. `known` are the full run's failures."""
        return Outcome(shown=known & {self.identity}, crashed=True)

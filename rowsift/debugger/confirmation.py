"""Confirm causes on Spark: the first by itself, and further ones together, in one run."""

from dataclasses import dataclass, field

from rowsift.core.errors import Unconfirmed
from rowsift.core.failures import ObservedFailure
from rowsift.core.subset import Subset
from rowsift.debugger.prober import Prober
from rowsift.debugger.problem import Problem
from rowsift.debugger.results import Explanation

_REPEATS = 6
_MOST_WAITING = 500


@dataclass
class Confirmation:
    problem: Problem
    prober: Prober
    _confirmed: set[bytes] = field(default_factory=set)
    _waiting: list[Explanation] = field(default_factory=list)

    @property
    def is_needed_now(self) -> bool:
        is_exact = self.prober.fast_probes and self.problem.backend.has_exact_fast_probes()
        return not (self.problem.results.explanations and is_exact)

    def confirm(self, failure: ObservedFailure, cause: Subset) -> None:
        """Raises `Unconfirmed`. A job that may be random has to fail several times."""
        self.problem.meter.enter("confirm")
        if not failure.is_shown_by(self.prober.confirmed(cause)):
            raise Unconfirmed
        if cause.fingerprint() not in self._confirmed and self.problem.backend.may_be_random():
            is_exact = self.problem.backend.has_exact_fast_probes()
            probe = self.prober.fresh if is_exact else lambda _: [self.prober.on_spark(cause)]
            again = (probe([cause])[0] for _ in range(2 if failure.is_crash else _REPEATS))
            if not all(map(failure.is_shown_by, again)):
                raise Unconfirmed
        self._confirmed.add(cause.fingerprint())

    def submit(self, explanation: Explanation) -> None:
        """It reaches the results once it is confirmed."""
        if not self.is_needed_now:
            self._waiting.append(explanation)
            if len(self._waiting) >= _MOST_WAITING:
                self.finish()
            return
        if not explanation.by_removal:
            self.confirm(explanation.failure, explanation.records)
        self.problem.found(explanation)

    def finish(self) -> None:
        """A cause that does not show beside the others gets a run of its own."""
        waiting, self._waiting = self._waiting, []
        causes = [each.records for each in waiting if not each.by_removal]
        together = self.prober.confirmed(sum(causes, Subset())) if causes else None
        for each in waiting:
            shows = each.failure.is_shown_by
            is_shown = each.by_removal or (together is not None and shows(together))
            if is_shown or shows(self.prober.confirmed(each.records)):
                self.problem.found(each)
            else:
                self.problem.results.verdicts.append("flaky")

"""Explain one failure: search its candidate sets in turn, until Spark confirms a cause."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from rowsift.core.candidates import CandidateSet
from rowsift.core.failures import ObservedFailure, Outcome
from rowsift.core.subset import Subset
from rowsift.debugger.blame import Blame
from rowsift.debugger.cure import FEW, find_cure
from rowsift.debugger.prober import Prober
from rowsift.debugger.problem import Problem
from rowsift.debugger.results import Explanation
from rowsift.search import TooMany, bisect, ddmin, focus, in_rounds, shortest_prefix

_LARGEST_CHEAP_CAUSE = 200
_REPEATS = 6


class _Unconfirmed(Exception):
    """What the search saw did not happen again on Spark."""


class CauseSearch:
    """Reduces, blames and confirms for one failure, and puts the answer into the results."""

    def __init__(
        self, problem: Problem, prober: Prober, failure: ObservedFailure, may_be_random: bool
    ) -> None:
        self._problem, self._prober, self._failure = problem, prober, failure
        self._may_be_random = may_be_random
        self._show = problem.test(failure, prober)
        self._proves_nothing = False

    def solve(self, candidate_sets: Iterable[CandidateSet]) -> None:
        problem, prober = self._problem, self._prober
        for candidates in candidate_sets:
            while True:
                try:
                    if self._settles(candidates):
                        return
                    break
                except _Unconfirmed:
                    if prober.fast_probes is None:
                        self._flaky()
                        return
                    prober.fast_probes = problem.results.best = None  # Again, on Spark alone.
        self._flaky()

    def _flaky(self) -> None:
        self._problem.results.note(
            "The failure does not repeat on the same records. Is the job random?"
        )
        self._problem.results.verdicts.append("flaky")

    def _shows(self, subset: Subset) -> bool:
        return self._show([subset])[0]

    def _settles(self, candidates: CandidateSet) -> bool:
        """Search one candidate set. True if that ends the work on the failure, found or not."""
        problem, failure = self._problem, self._failure
        if self._proves_nothing and not candidates.complete:
            return False
        problem.meter.search_begins(len(candidates.records))
        if not self._proves_nothing:
            start = self._likeliest(candidates)
            if start is None:
                return False
            if explanation := self._cause(candidates, start):
                self._confirm(explanation.records, failure.is_shown_by)
                problem.found(explanation)
                return True
            self._proves_nothing = True
        if not problem.options.uses("cure"):
            problem.results.verdicts.append("unexplained")
            return True
        if not candidates.complete or not self._shows(candidates.records):
            return False
        problem.meter.enter("cure")
        problem.results.best = None
        if cure := find_cure(failure, candidates, self._prober):
            self._confirm(candidates.records - cure, failure.is_cured_in)
            problem.found(
                Explanation(failure, cure, dict.fromkeys(cure, "culprit"), by_removal=True)
            )
        else:
            problem.results.note(
                f"No few records explain {failure.summary.splitlines()[0]}: no small set of the "
                f"{len(candidates.records):,} behind it stands out, "
                "nor does taking a few out cure it."
            )
            problem.results.verdicts.append("unexplained")
        return True

    def _likeliest(self, candidates: CandidateSet) -> Subset | None:
        """A failing set to start from, as small as the candidate set's ranking allows."""
        if not candidates.records:
            return None

        def united(units: Sequence[Sequence[int]]) -> Subset:
            return Subset(list(chain.from_iterable(units)))

        ranked = list(candidates.ranked)
        if ranked and self._prober.is_batched_for(united(ranked)):
            prefix = shortest_prefix(ranked, lambda trials: self._show([*map(united, trials)]))
            if prefix is not None:
                return united(prefix)
        elif len(prefix := focus(ranked, lambda trial: self._shows(united(trial)))) < len(ranked):
            return united(prefix)
        if self._shows(candidates.records):
            return candidates.records
        if candidates.complete and self._prober.is_fast_for(candidates.records):
            raise _Unconfirmed  # The whole trace passes, so the fast probes may be wrong.
        return None

    def _cause(self, candidates: CandidateSet, start: Subset) -> Explanation | None:
        """Reduce and assign roles. None if no small set fails, or it would blame the innocent."""
        blame = Blame(self._problem, self._prober, self._failure, candidates)
        try:
            if self._failure.is_crash and candidates.peers is None:
                start = self._with_partners_whole(start)
            cause = self._reduce(start, self._show)
            if partners := blame.lost_partners(cause, start):
                cause = self._reduce(start, self._keeping(partners))
        except TooMany:
            # A random failure also makes record after record look needed.
            best = self._problem.results.best
            if best and self._may_be_random:
                self._confirm(best.records, self._failure.is_shown_by)
            return None
        roles = blame.roles(cause)
        return None if roles is None else Explanation(self._failure, cause, roles)

    def _reduce(self, start: Subset, show: Callable[[Sequence[Subset]], list[bool]]) -> Subset:
        def shows(subset: Subset) -> bool:
            return show([subset])[0]

        prober = self._prober
        if not self._problem.options.uses("bisection"):
            return ddmin(start, shows)
        if prober.is_batched_for(start):
            return in_rounds(start, show, _LARGEST_CHEAP_CAUSE)
        return bisect(start, shows, _LARGEST_CHEAP_CAUSE if prober.is_fast_for(start) else FEW)

    def _keeping(self, origins: list[int]) -> Callable[[Sequence[Subset]], list[bool]]:
        def show(subsets: Sequence[Subset]) -> list[bool]:
            return [all(map(s.of_origin, origins)) and self._shows(s) for s in subsets]

        return show

    def _with_partners_whole(self, candidates: Subset) -> Subset:
        """Reduce one input at a time, so that no record crashes because its partner is gone.

        An input that the crash does not need is left whole, since it may hold such partners.
        """
        for source in self._problem.sources:
            own = candidates.of_origin(source.origin)
            rest = candidates - own
            if own and rest and not self._shows(rest):
                candidates = rest + self._reduce_beside(own, rest)
        return candidates

    def _reduce_beside(self, own: Subset, rest: Subset) -> Subset:
        return bisect(own, lambda trial: self._shows(trial + rest), FEW)

    def _confirm(self, subset: Subset, holds: Callable[[Outcome], bool]) -> None:
        prober = self._prober
        self._problem.meter.enter("confirm")
        if not holds(prober.confirmed(subset)):
            raise _Unconfirmed
        for _ in range(_REPEATS if self._may_be_random else 0):
            again = prober.on_spark(subset) if prober.is_batched_for(subset) else None
            if not holds(again or prober.fresh([subset])[0]):
                raise _Unconfirmed

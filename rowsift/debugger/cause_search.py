"""Explain one failure: search its candidate sets in turn, until Spark confirms a cause."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, tee

from rowsift.core.candidates import CandidateSet
from rowsift.core.errors import Unconfirmed
from rowsift.core.failures import ObservedFailure
from rowsift.core.report import Role
from rowsift.core.subset import Subset
from rowsift.debugger.blame import Blame
from rowsift.debugger.cure import FEW
from rowsift.debugger.guilt import Guilt, GuiltDecision
from rowsift.debugger.prober import Prober
from rowsift.debugger.problem import Problem
from rowsift.debugger.results import Explanation
from rowsift.search import TooMany, bisect, ddmin, focus, in_rounds, shortest_prefix

_LARGEST_CHEAP_CAUSE = 200
_FEW_ON_SPARK = 4
_REPEATS = 6


class CauseSearch:
    """Reduces, blames and confirms for one failure, and puts the answer into the results."""

    def __init__(
        self, problem: Problem, prober: Prober, failure: ObservedFailure, may_be_random: bool
    ) -> None:
        self._problem, self._prober, self._failure = problem, prober, failure
        self._may_be_random = may_be_random
        self._show = problem.test(failure, prober)
        self._confirmed: set[bytes] = set()

    def solve(self, candidate_sets: Iterable[CandidateSet]) -> None:
        now, again = tee(candidate_sets)
        try:
            self._solve(now)
        except Unconfirmed:
            if self._prober.fast_probes is None:
                self._flaky()
            else:
                self._prober.fast_probes = self._problem.results.best = None
                self.solve(again)  # On Spark alone.

    def _solve(self, candidate_sets: Iterator[CandidateSet]) -> None:
        problem, failure = self._problem, self._failure
        for candidates in candidate_sets:
            problem.meter.search_begins(len(candidates.records))
            if (start := self._likeliest(candidates)) is not None:
                break
        else:
            self._flaky()
            return
        if suspect := self._cause(candidates, start):
            self._confirm(suspect.records)
            problem.meter.answered(len(suspect.records))
        answers = [suspect] if suspect else []
        if problem.options.uses("guilt"):
            problem.meter.enter("blame")
            problem.results.best = suspect and Explanation(failure, suspect.records)
            guilt = Guilt(problem, self._prober, failure, self._cause)
            verdict = guilt.decide(suspect, candidates, candidate_sets)
            answers = list(self._causes_holding(verdict, suspect)) if verdict else []
            if not answers:
                problem.results.note(
                    f"No few records explain {failure.summary.splitlines()[0]}: taking out a few "
                    "does not cure it, or taking out any others does too."
                )
        for answer in answers:
            problem.found(answer)
        if not answers:
            problem.results.best = None
            problem.results.verdicts.append("unexplained")

    def _causes_holding(
        self, verdict: GuiltDecision, suspect: Explanation | None
    ) -> Iterator[Explanation]:
        """Each culprit in a cause of its own. Those that no cause needs are given by removal."""
        culprits, left = verdict.culprits, verdict.culprits
        if suspect and len(culprits) > 2 and self._prober.is_batched_for(suspect.records):
            others = suspect.records - suspect.culprits
            causes = [others + Subset([address]) for address in culprits]
            self._prober.outcomes(  # One round fills the memo.
                [cause - Subset([a]) for cause in causes for a in cause] + causes
            )
        for address in culprits if suspect else ():
            if address in left and suspect and (cause := self._cause_of(address, verdict, suspect)):
                self._confirm(cause)
                roles: dict[int, Role] = dict.fromkeys(cause, "witness")
                roles |= dict.fromkeys(cause & culprits, "culprit")
                yield Explanation(self._failure, cause, roles, each_cures=verdict.each_cures)
                left -= cause
        if left:
            roles, context = dict.fromkeys(left, "culprit"), self._context(left, verdict, True)
            each_cures = verdict.each_cures and len(left) == len(culprits)
            yield Explanation(self._failure, left, roles, True, each_cures, context)

    def _cause_of(
        self, culprit: int, verdict: GuiltDecision, suspect: Explanation
    ) -> Subset | None:
        """A 1-minimal failing set that holds the culprit."""
        if culprit in suspect.records:
            return suspect.records
        own = Subset([culprit])
        if self._is_minimal(cause := suspect.records - suspect.culprits + own):
            return cause
        others = self._context(own, verdict, False)
        return others + own if others is not None and self._is_minimal(others + own) else None

    def _is_minimal(self, cause: Subset) -> bool:
        if len(cause) > FEW:
            return False
        smaller = [cause - Subset([address]) for address in cause]
        return self._show([cause, *smaller]) == [True] + [False] * len(smaller)

    def _context(
        self, culprits: Subset, verdict: GuiltDecision, keeps_output: bool
    ) -> Subset | None:
        """Records that pass alone, and fail together with the culprits. They are few if can be.

        With `keeps_output`, they pass by giving a right output, if the full input does.
        """
        prober, failure = self._prober, self._failure
        gone = culprits[:1] if verdict.each_cures else verdict.culprits
        culprits = gone & culprits
        others = (verdict.scope or self._problem.everything) - gone
        keeps_output = keeps_output and failure.is_cured_in(prober.outcome(others))

        def needs_culprits(subsets: Sequence[Subset]) -> list[bool]:
            outcomes = prober.outcomes([*subsets, *(subset + culprits for subset in subsets)])
            return [
                (failure.is_cured_in(alone) if keeps_output else not failure.is_shown_by(alone))
                and failure.is_shown_by(together)
                for alone, together in zip(outcomes, outcomes[len(subsets) :], strict=False)
            ]

        if (verdicts := needs_culprits([Subset(), others]))[0] or not verdicts[1]:
            return Subset() if verdicts[0] else None
        with suppress(TooMany):
            if prober.is_batched_for(others):
                return in_rounds(others, needs_culprits, FEW)
            limit = FEW if prober.is_fast_for(others) else _FEW_ON_SPARK
            return bisect(others, lambda subset: needs_culprits([subset])[0], limit)
        return others

    def _flaky(self) -> None:
        self._problem.results.note(
            "The failure does not repeat on the same records. Is the job random?"
        )
        self._problem.results.verdicts.append("flaky")

    def _shows(self, subset: Subset) -> bool:
        return self._show([subset])[0]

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
            raise Unconfirmed  # The whole trace passes, so the fast probes may be wrong.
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
                self._confirm(best.records)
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

    def _confirm(self, subset: Subset) -> None:
        prober, holds = self._prober, self._failure.is_shown_by
        if subset.fingerprint() in self._confirmed:
            return
        self._problem.meter.enter("confirm")
        if not holds(prober.confirmed(subset)):
            raise Unconfirmed
        for _ in range(_REPEATS if self._may_be_random else 0):
            again = prober.on_spark(subset) if prober.is_batched_for(subset) else None
            if not holds(again or prober.fresh([subset])[0]):
                raise Unconfirmed
        self._confirmed.add(subset.fingerprint())

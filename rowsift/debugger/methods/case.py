"""Explain one failure: follow leads until one yields a cause that Spark confirms."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from rowsift.core.failures import Outcome, Sighting
from rowsift.core.subset import Subset
from rowsift.debugger.methods.blame import Blame
from rowsift.debugger.methods.cure import FEW, find_cure, is_cured
from rowsift.debugger.methods.inquiry import Finding, Inquiry
from rowsift.debugger.prober import Prober
from rowsift.rdd.lineage.lead import Lead
from rowsift.search import TooMany, bisect, ddmin, focus, in_rounds, shortest_prefix

_LARGEST_CHEAP_CAUSE = 200
_REPEATS = 6


class _Unconfirmed(Exception):
    """What the search saw did not happen again on Spark."""


class Case:
    def __init__(
        self, inquiry: Inquiry, prober: Prober, failure: Sighting, may_be_random: bool
    ) -> None:
        self._inquiry, self._prober, self._failure = inquiry, prober, failure
        self._may_be_random = may_be_random
        self._show = inquiry.test(failure, prober)
        self._proves_nothing = False

    def solve(self, leads: Iterable[Lead]) -> None:
        inquiry, prober = self._inquiry, self._prober
        for lead in leads:
            while True:
                try:
                    if self._settles(lead):
                        return
                    break
                except _Unconfirmed:
                    if prober.shortcut is None:
                        self._flaky()
                        return
                    prober.shortcut, inquiry.best = None, None  # Spark is the judge.
        self._flaky()

    def _flaky(self) -> None:
        self._inquiry.note("The failure does not repeat on the same records. Is the job random?")
        self._inquiry.verdicts.append("flaky")

    def _shows(self, subset: Subset) -> bool:
        return self._show([subset])[0]

    def _settles(self, lead: Lead) -> bool:
        inquiry, failure = self._inquiry, self._failure
        if self._proves_nothing and not lead.complete:
            return False
        inquiry.ledger.search_begins(len(lead.candidates))
        if not self._proves_nothing:
            start = self._likeliest(lead)
            if start is None:
                return False
            if finding := self._cause(lead, start):
                self._confirm(finding.records, lambda seen: failure.identity in seen.shown)
                inquiry.found(finding)
                return True
            self._proves_nothing = True
        if not inquiry.uses("cure"):
            inquiry.verdicts.append("unexplained")
            return True
        if not lead.complete or not self._shows(lead.candidates):
            return False
        inquiry.ledger.enter("cure")
        inquiry.best = None
        if cure := find_cure(failure, lead, self._prober):
            self._confirm(lead.candidates - cure, lambda seen: is_cured(failure, seen))
            inquiry.found(Finding(failure, cure, dict.fromkeys(cure, "culprit"), by_removal=True))
        else:
            inquiry.note(
                f"No few records explain {failure.summary.splitlines()[0]}: no small set of the "
                f"{len(lead.candidates):,} behind it stands out, nor does taking a few out cure it."
            )
            inquiry.verdicts.append("unexplained")
        return True

    def _likeliest(self, lead: Lead) -> Subset | None:
        """A failing set to start from, as small as the lead's ranking allows."""
        if not lead.candidates:
            return None

        def united(units: Sequence[Sequence[int]]) -> Subset:
            return Subset(list(chain.from_iterable(units)))

        ranked = list(lead.ranked)
        if ranked and self._prober.is_batched_for(united(ranked)):
            prefix = shortest_prefix(ranked, lambda trials: self._show([*map(united, trials)]))
            if prefix is not None:
                return united(prefix)
        elif len(prefix := focus(ranked, lambda trial: self._shows(united(trial)))) < len(ranked):
            return united(prefix)
        if self._shows(lead.candidates):
            return lead.candidates
        if lead.complete and self._prober.has_shortcut_for(lead.candidates):
            raise _Unconfirmed  # All that fed the failure passes: perhaps only by the shortcut.
        return None

    def _cause(self, lead: Lead, start: Subset) -> Finding | None:
        """None where small failing sets are not to be had, or would blame the innocent."""
        blame = Blame(self._inquiry, self._prober, self._failure, lead)
        try:
            if self._failure.is_crash and lead.peers is None:
                start = self._with_partners_whole(start)
            cause = self._reduce(start, self._show)
            if partners := blame.lost_partners(cause, start):
                cause = self._reduce(start, self._keeping(partners))
        except TooMany:
            # A random failure also makes record after record look needed.
            best = self._inquiry.best
            if best and self._may_be_random:
                self._confirm(best.records, lambda seen: self._failure.identity in seen.shown)
            return None
        roles = blame.roles(cause)
        return None if roles is None else Finding(self._failure, cause, roles)

    def _reduce(self, start: Subset, show: Callable[[Sequence[Subset]], list[bool]]) -> Subset:
        def shows(subset: Subset) -> bool:
            return show([subset])[0]

        prober = self._prober
        if not self._inquiry.uses("bisection"):
            return ddmin(start, shows)
        if prober.is_batched_for(start):
            return in_rounds(start, show, _LARGEST_CHEAP_CAUSE)
        return bisect(start, shows, _LARGEST_CHEAP_CAUSE if prober.has_shortcut_for(start) else FEW)

    def _keeping(self, origins: list[int]) -> Callable[[Sequence[Subset]], list[bool]]:
        def show(subsets: Sequence[Subset]) -> list[bool]:
            return [all(map(s.of_origin, origins)) and self._shows(s) for s in subsets]

        return show

    def _with_partners_whole(self, candidates: Subset) -> Subset:
        """Reduce one input at a time, so that no record crashes for want of its join partner.

        An input that the crash does not need may hold such partners, and waits.
        """
        for source in self._inquiry.engine.sources:
            own = candidates.of_origin(source.origin)
            rest = candidates - own
            if own and rest and not self._shows(rest):
                candidates = rest + self._reduce_beside(own, rest)
        return candidates

    def _reduce_beside(self, own: Subset, rest: Subset) -> Subset:
        return bisect(own, lambda trial: self._shows(trial + rest), FEW)

    def _confirm(self, subset: Subset, holds: Callable[[Outcome], bool]) -> None:
        prober = self._prober
        self._inquiry.ledger.enter("confirm")
        if not holds(prober.confirmed(subset)):
            raise _Unconfirmed
        for _ in range(_REPEATS if self._may_be_random else 0):
            again = prober.on_spark(subset) if prober.is_batched_for(subset) else None
            if not holds(again or prober.fresh([subset])[0]):
                raise _Unconfirmed

"""Explain one failure: search its candidate sets in turn, until Spark confirms a cause."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, tee

from rowsift.core.candidates import CandidateSet
from rowsift.core.errors import Unconfirmed
from rowsift.core.failures import ObservedFailure
from rowsift.core.subset import Subset
from rowsift.debugger.blame import Blame, Suspect
from rowsift.debugger.common_crash import CommonCrash, Precedents
from rowsift.debugger.confirmation import Confirmation
from rowsift.debugger.cure import FEW
from rowsift.debugger.explaining import Explaining, explanation
from rowsift.debugger.guilt import Guilt
from rowsift.debugger.pattern_search import PatternSearch
from rowsift.debugger.prober import Prober
from rowsift.debugger.problem import Problem
from rowsift.debugger.results import Explanation
from rowsift.debugger.single_cures import GuiltDecision
from rowsift.debugger.stranded import spares_stranded_rows
from rowsift.search import TooMany, bisect, ddmin, focus

_LARGEST_CHEAP_CAUSE = 200
_SHORT_PREFIX = 32

Units = list[Sequence[int]]


class CauseSearch:
    """Reduces, blames and confirms for one failure, and puts the answer into the results."""

    def __init__(
        self, problem: Problem, prober: Prober, failure: ObservedFailure, confirmation: Confirmation
    ) -> None:
        self._problem, self._prober, self._failure = problem, prober, failure
        self._confirmation = confirmation
        self._show = problem.test(failure, prober)

    def solve(self, candidate_sets: Iterable[CandidateSet]) -> None:
        now, again = tee(candidate_sets)
        try:
            self._solve(now)
        except Unconfirmed:
            if self._prober.fast_probes is None:
                self._flaky()
            else:
                self._prober.give_up_fast_probes()
                self._problem.results.best = None
                self.solve(again)  # On Spark alone.

    def _solve(self, candidate_sets: Iterator[CandidateSet]) -> None:
        problem = self._problem
        guilt = Guilt(problem, self._prober, self._failure, self._suspect)
        for candidates in candidate_sets:
            problem.meter.search_begins(len(candidates.records))
            if spares_stranded_rows(problem, self._failure, candidates):
                return
            units = self._failing_prefix(candidates)
            is_dear = units is None and not self._prober.is_fast_for(candidates.records)
            if is_dear and self._answers_by_removal(guilt, candidates):
                return
            if units is None and self._patterns(candidates, None).spares_search():
                return
            units = units or self._failing_units(candidates)
            is_long = units is None or len(units) > _SHORT_PREFIX
            if is_long and not is_dear and self._answers_by_removal(guilt, candidates):
                return
            if units and self._patterns(candidates, None).spares_search(len(units)):
                return
            if units is not None:
                self._blame(
                    guilt, candidates, self._first_suspect(candidates, units), candidate_sets
                )
                return
        self._flaky()

    def _answers_by_removal(self, guilt: Guilt, candidates: CandidateSet) -> bool:
        """Where it takes many rows to fail, a cause is dear to find and says little."""
        if not candidates.most_needed or not (verdict := guilt.of_unusual(candidates)):
            return False
        self._submit(candidates, verdict, None, by_removal=True)
        self._patterns(candidates, None).widen(verdict.culprits)
        return True

    def _blame(
        self,
        guilt: Guilt,
        candidates: CandidateSet,
        suspect: Suspect | None,
        larger_sets: Iterator[CandidateSet],
    ) -> None:
        problem, failure = self._problem, self._failure
        if suspect and self._confirmation.is_needed_now:
            self._confirmation.confirm(failure, suspect.records)
            problem.meter.answered(len(suspect.records))
        problem.meter.enter("blame")
        problem.results.best = suspect and Explanation(failure, suspect.records)
        blame = Blame(problem, self._prober, failure, candidates)
        common = CommonCrash(problem, self._prober, failure, candidates)
        patterns = self._patterns(candidates, suspect)
        guilt.pattern_explains = patterns.spares_spoilers
        if patterns.spares_cures():
            return
        if suspect and common.is_every_records(suspect):
            if candidates.peers:  # It is only an example, and no record is at fault.
                self._confirmation.submit(explanation(failure, suspect.records, Subset()))
                return
            verdict = None
        elif problem.options.uses("guilt"):
            verdict = guilt.decide(suspect, chain([candidates], larger_sets))
            if verdict.is_pattern if verdict else patterns.explains():
                return
            if verdict is None:
                self._say_why_nobody(guilt)
        else:
            is_guilty = suspect and not blame.proves_nothing(suspect)
            verdict = GuiltDecision(suspect.likely) if suspect and is_guilty else None
        if verdict is None:
            problem.results.best = None
            problem.results.verdicts.append("unexplained")
            return
        # Where any record fails alone, as under a total that is too low, a cause shows nothing.
        is_idle = suspect and not failure.is_crash and blame.any_do(suspect)
        self._submit(candidates, verdict, suspect, by_removal=bool(is_idle))
        patterns.widen(verdict.culprits, are_few_of_many=not verdict.is_cure)
        if problem.options.explain_all and not problem.results.is_settled:
            self._explain_each(candidates, common.others(verdict.culprits), verdict.culprits)

    def _say_why_nobody(self, guilt: Guilt) -> None:
        if self._prober.fast_probes and not self._problem.backend.has_exact_fast_probes():
            raise Unconfirmed
        reason = (
            "taking out some cures it, but none stand out from the others. Is the limit too tight?"
            if guilt.has_seen_a_cure
            else "none were found whose removal cures it. Is a record missing, or the code wrong?"
        )
        summary = self._failure.summary.splitlines()[0]
        self._problem.results.note(f"No few records explain {summary}: {reason}")

    def _patterns(self, candidates: CandidateSet, suspect: Suspect | None) -> PatternSearch:
        return PatternSearch(self._problem, self._prober, self._failure, candidates, suspect)

    def _submit(
        self,
        candidates: CandidateSet,
        verdict: GuiltDecision,
        suspect: Suspect | None,
        by_removal: bool,
    ) -> None:
        explaining = Explaining(
            self._problem, self._prober, self._failure, candidates, verdict, self._show
        )
        for found in explaining.explanations(suspect, by_removal):
            self._confirmation.submit(found)

    def _explain_each(self, first: CandidateSet, crashing: Iterable[Subset], known: Subset) -> None:
        """The other rows that crash in the full run. One bad record may be behind several."""
        precedents = Precedents()
        for records in crashing:
            if records.overlaps(known):
                continue
            found = precedents.applied_to(records) if first.alike else None
            if found is None:
                precedents.add(records, found := self._crash_of(replace(first, records=records)))
            if found:
                self._confirmation.submit(found)
                known += found.culprits

    def _crash_of(self, own: CandidateSet) -> Explanation | None:
        guilt = Guilt(self._problem, self._prober, self._failure, self._suspect)
        suspect = self._suspect(own, own.records) if self._shows(own.records) else None
        if suspect and (verdict := guilt.decide(suspect, [own])):
            return explanation(self._failure, suspect.records, verdict.culprits, verdict.each_cures)
        return None

    def _flaky(self) -> None:
        self._problem.results.note(
            "The failure does not repeat on the same records. Is the job random? If it makes its "
            "keys anew in each run, name lasting ones with --key-by."
        )
        self._problem.results.verdicts.append("flaky")

    def _shows(self, subset: Subset) -> bool:
        return self._show([subset])[0]

    def _failing_prefix(self, candidates: CandidateSet) -> Units | None:
        """A failing part, as small as the ranking allows."""
        ranked = list(candidates.ranked)
        prefix = focus(ranked, lambda trial: self._shows(Subset.united(trial)))
        return prefix if len(prefix) < len(ranked) else None

    def _failing_units(self, candidates: CandidateSet) -> Units | None:
        """All of them, if they fail. No units stand for all the records."""
        if candidates.records and self._shows(candidates.records):
            return list(candidates.ranked) if candidates.most_needed else []
        is_whole = candidates.stands_for_input or self._problem.backend.has_lineage()
        is_fast = candidates.records and self._prober.is_fast_for(candidates.records)
        if candidates.complete and is_whole and is_fast:
            raise Unconfirmed  # The whole trace passes, so the fast probes may be wrong.
        return None

    def _first_suspect(self, candidates: CandidateSet, units: Units) -> Suspect | None:
        if candidates.most_needed and self._problem.options.uses("bisection"):
            try:
                units = bisect(
                    units, lambda some: self._shows(Subset.united(some)), candidates.most_needed
                )
            except TooMany:
                return self._too_many()
        return self._suspect(candidates, Subset.united(units) or candidates.records)

    def _suspect(self, candidates: CandidateSet, start: Subset) -> Suspect | None:
        """Reduce a failing set, and see who looks guilty. None if no small set fails."""
        blame = Blame(self._problem, self._prober, self._failure, candidates)
        try:
            if self._failure.is_crash and candidates.peers is None:
                start = self._with_partners_whole(start)
            cause = self._reduce(start, self._shows)
            if partners := blame.lost_partners(cause, start):
                cause = self._reduce(
                    start, lambda trial: all(map(trial.of_origin, partners)) and self._shows(trial)
                )
        except TooMany:
            return self._too_many()
        return blame.suspect(cause)

    def _too_many(self) -> Suspect | None:
        """A random failure also makes record after record look needed."""
        if (best := self._problem.results.best) and self._problem.backend.may_be_random():
            self._confirmation.confirm(self._failure, best.records)
        return None

    def _reduce(self, start: Subset, shows: Callable[[Subset], bool]) -> Subset:
        if not self._problem.options.uses("bisection"):
            return ddmin(start, shows)
        is_fast = self._prober.is_fast_for(start)
        return bisect(start, shows, _LARGEST_CHEAP_CAUSE if is_fast else FEW)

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

"""Where many records are at fault, find a short predicate for them, and confirm it on Spark."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

from rowsift.core.addresses import origin_of
from rowsift.core.candidates import CandidateSet
from rowsift.core.failures import ObservedDeath, ObservedFailure, Outcome
from rowsift.core.report import Pattern
from rowsift.core.subset import Subset
from rowsift.core.survey import InputSurvey
from rowsift.debugger.blame import Suspect
from rowsift.debugger.explaining import explanation
from rowsift.debugger.many_copies import CopiesAmongMany
from rowsift.debugger.pattern_guesses import Guess, Guesses
from rowsift.debugger.prober import Prober
from rowsift.debugger.problem import Problem
from rowsift.debugger.results import FoundPattern, by_pattern
from rowsift.debugger.shared_rows import shared_row_at_fault
from rowsift.debugger.single_cures import FAR_OUT
from rowsift.search.patterns import MANY
from rowsift.spark.errors import SPARK_ERRORS

_MOST_GUESSES = 3
_MOST_INPUTS = 2
_LISTED_ONE_BY_ONE = 64
_SHORT_CAUSE, _LONG_CAUSE = 4, 1_024
_LARGE_POOL = 5_000
_OUTLIERS, _FAR_OFF = 32, 50
_LEAST_SCORE = 1e-6
"""Below it, most values are the same, and any other seems far off."""


@dataclass
class PatternSearch:
    problem: Problem
    prober: Prober
    failure: ObservedFailure
    candidates: CandidateSet
    suspect: Suspect | None
    _guesses: dict[int, Guesses | None] = field(default_factory=dict)

    def spares_search(self, needed: int = 0) -> bool:
        """Before a cause is looked for, where that would be dear. `needed` rows fail at best."""
        prober, records = self.prober, self.candidates.records
        is_dear = needed > _LONG_CAUSE if needed else not prober.is_fast_for(records)
        is_unranked = self.candidates.unusual and not self.candidates.ranked
        is_dear |= bool(is_unranked) and len(records) > _LARGE_POOL
        return (
            bool(prober.fast_probes) and is_dear and not self.failure.is_crash and self.explains()
        )

    def spares_cures(self) -> bool:
        """Before single records are taken out of the full run, where none seems to be enough."""
        candidates, failure = self.candidates, self.failure
        if candidates.complete or failure.is_crash:
            return False
        likely = self.suspect.likely if self.suspect else Subset()
        first = Subset(candidates.unusual[: 2 * MANY])
        if len(likely) > MANY and not self.problem.odd_among(failure, first + likely):
            return self.explains()
        are_many = self._has_many_outliers()
        if (
            not are_many
            and 0 < len(self.problem.odd_among(failure, first + likely, FAR_OUT)) < MANY
        ):
            return False
        gone = likely + Subset(candidates.unusual[:MANY])
        # Without the few rates or shops that they join, no rows would fail.
        rest = candidates.records - (
            gone & candidates.records.of_largest_origin() if are_many else gone
        )
        if not rest or not self.prober.is_fast_for(rest):
            return False
        return failure.is_shown_by(self.prober.outcome(rest)) and self.spares_spoilers()

    def _has_many_outliers(self) -> bool:
        """Among so many, none is odd beside the others. One that towers is tried alone first."""
        scores, own = self.candidates.scores, self.candidates.records.of_largest_origin()
        sizes = sorted((scores.get(address, 0) for address in own), reverse=True)
        if len(sizes) < 4 * _OUTLIERS or sizes[0] > 2 * sizes[1]:
            return False
        usual, far = sizes[len(sizes) // 2], sizes[_OUTLIERS]
        return far > _FAR_OFF * usual > _LEAST_SCORE and sizes[0] < _FAR_OFF * far

    def spares_spoilers(self) -> bool:
        """Before all that spoil an output are looked for one by one, unless they seem few."""
        suspect = self.suspect
        is_told = suspect is not None and suspect.stands_out and len(suspect.likely) == 1
        return (not (suspect and is_told) or self._seems_common(suspect.likely)) and self.explains()

    def explains(self) -> bool:
        """For a failure that no one record cures. If a pattern or copies do, that is its answer."""
        problem, suspect = self.problem, self.suspect
        copies = CopiesAmongMany(problem, self.prober, self.failure, self.candidates, self._survey)
        if copies.explain(only_if_plain=True):
            return True
        if (found := self._find(Subset())) is None:
            return copies.explain()
        others = found.rows
        is_example = suspect is not None and len(suspect.records) <= _SHORT_CAUSE
        is_example &= bool(suspect and suspect.stands_out) or problem.is_wrong_by_key(self.failure)
        if suspect and is_example and not suspect.likely - found.rows:
            problem.found(explanation(self.failure, suspect.records, found.rows))
            others -= suspect.records
        units = (Subset(unit) for unit in self.candidates.ranked)
        example = next((unit for unit in units if unit.overlaps(found.rows)), None)
        problem.found(by_pattern(self.failure, others)._replace(example=example))
        self._settle(found)
        return True

    def widen(self, culprits: Subset, are_few_of_many: bool = False) -> None:
        """For a failure that has its culprits, which may be a few of many."""
        results, wants_all = self.problem.results, self.problem.options.explain_all
        if not culprits or any(found.rows.overlaps(culprits) for found in results.patterns):
            return
        results.lacks_only_pattern = not wants_all
        found = self._find(culprits) if are_few_of_many or self._are_many(culprits) else None
        if found and not (wants_all and len(found.rows) <= _LISTED_ONE_BY_ONE):
            self._settle(found)

    def _settle(self, found: FoundPattern) -> None:
        """Of very many failures, those with another cause are left to the next round."""
        results = self.problem.results
        results.is_settled = found.cures_all or len(results.failures) > _LISTED_ONE_BY_ONE

    def _are_many(self, culprits: Subset) -> bool:
        failures = self.problem.results.failures
        if len(culprits) >= MANY or self.failure.is_crash:
            return len(culprits) >= MANY or self._seems_common(culprits[:1])
        # One record may spoil many outputs, as a document does all its words.
        seen = self.suspect and self.prober.seen_on_spark(self.suspect.records)
        # A row that many others join gives its one bad value to many outputs.
        is_shared = bool(self.candidates.partners_of(min(culprits)))
        count = self.problem.backend.distinct_wrong_values(failures) if is_shared else len(failures)
        return len(culprits) * count >= MANY * max(len(seen.shown) if seen else 0, 1)

    def _seems_common(self, culprit: Subset) -> bool:
        guesses = self._of_input(origin_of(min(culprit)))
        return bool(guesses and guesses.survey.seems_common(self.failure, self.candidates, culprit))

    def _find(self, culprits: Subset) -> FoundPattern | None:
        problem = self.problem
        if isinstance(self.failure, ObservedDeath) or problem.options.without:
            return None
        if shared_row_at_fault(problem, self.prober, self.failure, self.candidates):
            return None
        try:
            for guess, own in islice(self._apt_guesses(culprits), _MOST_GUESSES):
                after = self._cured_by(guess, own)
                if after is not None and not self._a_few_suffice(guess, culprits, after):
                    rows, where, rule, _ = guess.matches
                    source = problem.sources[origin_of(min(rows[:1]))]
                    pattern = Pattern(source.name, where, len(rows), len(source.everything()), rule)
                    cures_all = not after.failing and not after.crashed
                    found = FoundPattern(pattern, rows, self.failure, cures_all)
                    problem.results.patterns.append(found)
                    problem.results.originals |= guess.originals or {}
                    return found
        except (*SPARK_ERRORS, ArithmeticError, ValueError):
            # A survey reads columns that the job does not, and they may hold anything.
            problem.meter.check()
        return None

    def _apt_guesses(self, culprits: Subset) -> Iterator[tuple[Guess, Subset]]:
        """Each with all the records of its input."""
        tried: set[bytes] = set()
        for origin, guess in self._all_guesses(culprits):
            rows, own = guess.matches.rows, self.problem.everything.of_origin(origin)
            is_apt = MANY <= len(rows) <= guess.most_share * len(own)
            is_apt &= rows.fingerprint() not in tried
            if is_apt and (not culprits or rows.overlaps(culprits)):
                tried.add(rows.fingerprint())
                if guess.is_evident or not self._are_harmless(rows, culprits):
                    yield guess, own

    def _are_harmless(self, rows: Subset, culprits: Subset) -> bool:
        """Whether its other rows in this lineage neither spoil the output nor help to."""
        pool, shows = self.candidates.records, self.failure.is_shown_by
        others = (rows & pool) - culprits
        is_few = 0 < len(culprits) <= 2 < len(others) and self.candidates.complete
        if not is_few or not self.prober.is_fast_for(pool):
            return False
        without_others, without_culprits = self.prober.outcomes([pool - others, pool - culprits])
        return shows(without_others) and not shows(without_culprits)

    def _all_guesses(self, culprits: Subset) -> Iterator[tuple[int, Guess]]:
        """The guesses from a whole input are the same for every failure, so they are made once."""
        surveyed = self.problem.results.surveyed
        for origin in self._origins(culprits):
            if (guesses := self._of_input(origin)) is None:
                continue
            own = culprits.of_origin(origin)
            if (origin, bool(own)) in surveyed:
                continue
            is_first = not any(earlier == origin for earlier, _ in surveyed)
            surveyed.add((origin, bool(own)))
            self.problem.meter.enter("pattern")
            general = guesses.of_input(self.suspect, own) if is_first else ()
            yield from ((origin, guess) for guess in chain(guesses.of_culprits(own), general))

    def _origins(self, culprits: Subset) -> list[int]:
        """The culprits' input, or the lineage's. Those whose values reach the oracle go first."""
        pool = self.candidates.records
        if marked := culprits or (self.suspect and self.suspect.stands_out and self.suspect.likely):
            pool = marked
        reaching = self.problem.backend.reaching_among(pool)
        sizes = {
            source.origin: (bool(reaching.of_origin(source.origin)), len(own))
            for source in self.problem.sources
            if (own := pool.of_origin(source.origin))
        }
        return sorted(sizes, key=sizes.__getitem__, reverse=True)[:_MOST_INPUTS]

    def _survey(self, origin: int) -> InputSurvey | None:
        return guesses.survey if (guesses := self._of_input(origin)) else None

    def _of_input(self, origin: int) -> Guesses | None:
        if origin not in self._guesses:
            survey = self.problem.backend.survey(origin)
            given = self.problem, self.prober, self.failure, self.candidates
            self._guesses[origin] = Guesses(*given, survey, origin) if survey else None
        return self._guesses[origin]

    def _cured_by(self, guess: Guess, own: Subset) -> Outcome | None:
        """What the full run gives without the guess's rows, if that is a cure."""
        failure = self.failure
        runs = self._without(guess, own)
        after = next(runs)
        if failure.is_shown_by(after) or (after.crashed and not failure.is_crash):
            return None
        if failure.is_crash:
            return after
        left = 0 if guess.must_cure_all else len(self.problem.results.failures) // 2
        if after.failing > left or not (guess.may_vanish or failure.is_cured_in(after)):
            return None
        if guess.control and failure.is_cured_in(after) and next(runs).failing <= after.failing:
            return None
        return after

    def _a_few_suffice(self, guess: Guess, culprits: Subset, after: Outcome) -> bool:
        """Whether its most extreme rows cure as much, like one huge withdrawal among many."""
        rows = guess.matches.rows
        guesses = self._of_input(origin_of(min(rows[:1])))
        if guess.is_evident or not guesses or not (few := guesses.extremes_among(rows, culprits)):
            return False
        failure = self.failure
        one_output = self.problem.backend.outcomes_without(failure) if failure.is_distinct else None
        if one_output and failure.is_shown_by(one_output([few])[0]):
            return False
        outcome = self.problem.full_run_without(failure, few)
        return not outcome.crashed and outcome.failing <= after.failing

    def _without(self, guess: Guess, own: Subset) -> Iterator[Outcome]:
        """The full run without the guess's rows, and then its control, without others."""
        problem, rows = self.problem, guess.matches.rows
        problem.meter.enter("confirm")
        others, count = own - rows, round(guess.control * len(rows))
        guesses, share = self._of_input(origin_of(min(rows[:1]))), count / max(len(others), 1)
        if both := guesses and guesses.survey.outcomes_without(guess.matches, share, self.failure):
            problem.meter.probed(len(both))
            yield from both
            return
        yield problem.full_run_without(self.failure, rows)
        yield problem.full_run_without(self.failure, others.sampled(count))

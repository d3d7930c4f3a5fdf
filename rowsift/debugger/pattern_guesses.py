"""Guess predicates for the faulty records of one input, from the best evidence to the weakest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from rowsift.core.candidates import CandidateSet
from rowsift.core.failures import ObservedFailure
from rowsift.core.subset import Subset
from rowsift.core.survey import Condition, InputSurvey, Labels, Matches
from rowsift.debugger.blame import Blame, Suspect
from rowsift.debugger.pattern_samples import SAMPLED, SPECIAL, PatternSampler
from rowsift.debugger.prober import Prober
from rowsift.debugger.problem import Problem
from rowsift.search.patterns import AGREEMENT, MANY, MOST_SHARE, Sample

_TRIED_ALONE = 64
_UNEVEN = 3
_MOST_CROWDS = 2
_CLEARLY_MORE = 1.5
"""Under a count any rows weigh the same, so that a control of as many would decide by chance."""


class Guess(NamedTuple):
    matches: Matches
    may_vanish: bool
    """Whether it is a cure if the wrong outputs go with its rows."""
    control: float
    """So many times as many ordinary records must be no cure. 0 if that need not be tried."""
    must_cure_all: bool = False
    is_evident: bool = False
    """Whether each of its rows is known to be at fault."""
    most_share: float = MOST_SHARE
    originals: dict[int, int] | None = None
    """Set if its rows are copies."""


@dataclass
class Guesses:
    problem: Problem
    prober: Prober
    failure: ObservedFailure
    candidates: CandidateSet
    survey: InputSurvey
    origin: int

    def of_culprits(self, culprits: Subset) -> Iterator[Guess]:
        """From all the records that spoil one output, against the rest of its lineage."""
        lineage = self.candidates.records.of_origin(self.origin)
        if len(culprits) >= MANY and self.candidates.complete:
            # Where nothing else feeds the output, the other outputs' records are the ordinary ones.
            among = lineage + culprits if len(lineage - culprits) >= MANY else None
            if not (matches := self._fitting(Labels(culprits, among), by_value=False)):
                yield from self._off_scale_with(culprits)
                matches = self._fitting(Labels(culprits, among))
            # Rows beyond this lineage are innocent, unless they spoil other outputs.
            others = len(self.problem.results.failures) - 1
            is_few = matches and len(matches.rows) <= len(culprits) * (1 + _UNEVEN * others)
            if matches and is_few and not self._takes_in_others(matches.rows, culprits):
                yield Guess(matches, True, 0, must_cure_all=True, is_evident=True)

    def _off_scale_with(self, culprits: Subset) -> Iterator[Guess]:
        """A cure has only the worst of a source's rows, if the limit leaves room for the others."""
        if self.failure.is_crash or not (
            sample := self._sampler.sample(culprits, self._everything)
        ):
            return
        for conditions, rows, is_far in sample.off_scale():
            has_them = sample.size_of(culprits & rows) >= AGREEMENT * len(culprits)
            if has_them and not sample.tests_a_measure(conditions):
                yield from self._off_scale(conditions, sample.size_of(rows), may_vanish=is_far)
                return

    def _takes_in_others(self, rows: Subset, culprits: Subset) -> bool:
        if not (unknown := (rows - culprits).sampled(SPECIAL)):
            return False
        among = self.candidates.records.of_origin(self.origin) - rows + culprits
        among = among if len(among - culprits) >= MANY else self._everything - rows + culprits
        sample = self._sampler.sample(culprits, among, unknown)
        return sample is None or sample.lack_the_fault(unknown, culprits)

    def of_input(self, suspect: Suspect | None, culprits: Subset) -> Iterator[Guess]:
        """If `culprits` are known, a guess must hold one of them."""
        labels = self._failing_alone(suspect, culprits)
        if labels and (not culprits or labels.among or labels.bad.overlaps(culprits)):
            symptoms = self._crashing_columns(suspect)
            if matches := self._fitting(labels, symptoms):
                is_plain = labels.is_evident or self.problem.is_wrong_by_key(self.failure)
                # Under a total that is too low, each row fails alone, and none is at fault.
                is_blamed = is_plain or bool(culprits or (suspect and suspect.stands_out))
                may_vanish = is_blamed or self._lack_values(labels)
                yield Guess(matches, may_vanish, 0 if is_plain else 1, is_evident=is_plain)
        if self.failure.is_crash or (labels and labels.is_evident):
            return
        suspects = Subset(self.candidates.unusual[:SPECIAL]).of_origin(self.origin) + culprits
        if (sample := self._sampler.sample(suspects, self._everything)) is None:
            return
        # A dear category is off too, and without it any total is lower. Copies are surer.
        near = []
        for conditions, rows, is_far in sample.off_scale():
            if culprits and not rows.overlaps(culprits):
                continue
            if is_far:
                yield from self._off_scale(conditions, sample.size_of(rows), may_vanish=True)
            else:
                near.append((conditions, sample.size_of(rows)))
        for conditions, rows in sample.fillers():
            if not culprits or rows.overlaps(culprits):
                matches, closer = self._closer(conditions, sample.size_of(rows))
                if closer and closer.have_one_value(matches.rows):
                    yield Guess(matches, False, 1)
        if not culprits:
            yield from self._of_crowds(sample)
        # Finding copies shuffles the input. Records that fail alone do not fail for being copies.
        if not labels or len(labels.bad) < MANY:
            yield from self._of_copies(sample)
        for conditions, size in near:
            yield from self._off_scale(conditions, size, may_vanish=False)

    def _of_crowds(self, sample: Sample) -> Iterator[Guess]:
        """Only where no number is odd. Many rows of a smaller input with one key are its copies."""
        candidates = self.candidates
        own = candidates.records.of_origin(self.origin)
        inputs = (candidates.records.of_origin(source.origin) for source in self.problem.sources)
        if len(own) < max(map(len, inputs)):
            return
        found = sample.crowds(own if candidates.complete else None)
        apt = [crowd for crowd in found if crowd.is_local or crowd.share <= MOST_SHARE]
        if not apt or self.problem.odd_among(self.failure, Subset(candidates.unusual[: 2 * MANY])):
            return
        for condition, _, is_local in apt[:_MOST_CROWDS]:
            matches = self.survey.matching([condition])
            if is_local:
                yield Guess(matches, False, 0, most_share=1)
            else:
                yield Guess(matches, False, _CLEARLY_MORE)

    def _off_scale(
        self, conditions: list[Condition], size: float, may_vanish: bool
    ) -> Iterator[Guess]:
        """A closer look at a predicate's rows may show innocent ones, and a narrower predicate."""
        for _ in range(2):
            matches, closer = self._closer(conditions, size)
            if closer is None:
                return
            if closer.are_all_off_scale(matches.rows):
                yield Guess(matches, may_vanish, 1)
                return
            narrower = (own for own, rows, _ in closer.off_scale() if not rows - matches.rows)
            if not (conditions := next(narrower, [])):
                return

    def _closer(self, conditions: list[Condition], size: float) -> tuple[Matches, Sample | None]:
        """`size` is about how many rows match."""
        matches = self.survey.matching(conditions, min(SPECIAL / size, 1))
        return matches, self._sampler.sample_around(matches, self._everything)

    def extremes_among(self, rows: Subset, culprits: Subset) -> Subset:
        if not any(attribute.is_measure for attribute in self.survey.attributes):
            return Subset()
        suspects = (Subset(self.candidates.unusual[:SPECIAL]) + culprits) & rows
        sample = self._sampler.sample_within(rows, suspects)
        return sample.extremes() if sample else Subset()

    def _lack_values(self, labels: Labels) -> bool:
        sample = self._sampler.sample(labels.bad, labels.among or self._everything)
        return sample is not None and sample.has_nulls_only_in(labels.bad)

    def _of_copies(self, sample: Sample) -> Iterator[Guess]:
        """No predicate tells a row from its copy in the same file. See `copy_cures` for those."""
        identifier = sample.identifier()
        if identifier is not None and not self.survey.may_have_repeats(identifier, MANY):
            return
        copies = self.survey.later_copies(None)
        if len(copies.rows) < MANY and identifier is not None:
            copies = self.survey.later_copies(identifier)
        if len(copies.rows) >= MANY and (matches := self._fitting(Labels(copies.rows))):
            yield Guess(matches, False, 0, is_evident=True, originals=copies.originals)

    def _failing_alone(self, suspect: Suspect | None, culprits: Subset) -> Labels | None:
        problem, failure, pool = self.problem, self.failure, self.candidates.records
        is_traced = self.survey.labels_by_lineage
        if is_traced and not failure.is_crash and not self._may_each_fail(suspect, culprits):
            return None
        others = [each for each in problem.results.failures if each is not failure]
        sample = Subset() if is_traced else self._everything.sampled(SAMPLED) + culprits
        labels = self.survey.failing_alone([failure, *others], self.candidates, sample)
        is_guess = labels and is_traced and not labels.is_evident
        if (
            labels
            and is_guess
            and not self._each_fails(labels.bad, pool - pool.of_origin(self.origin))
        ):
            return None
        return labels

    def _may_each_fail(self, suspect: Suspect | None, culprits: Subset) -> bool:
        """Whether the lineage's rows fail alone, and not as any row does under a low total."""
        pool = self.candidates.records
        partners = pool - (own := pool.of_origin(self.origin))
        if suspect is None or not self._each_fails(own, partners):
            return False
        # With a partner, the fault may be that one's.
        is_blamed = bool(culprits or (suspect.stands_out and not suspect.likely - own))
        if is_blamed or partners:
            return is_blamed
        blame = Blame(self.problem, self.prober, self.failure, self.candidates)
        return self.problem.is_wrong_by_key(self.failure) or not blame.ordinary_fail(
            suspect.records
        )

    def _each_fails(self, rows: Subset, partners: Subset) -> bool:
        trials = [Subset([address]) + partners for address in rows.sampled(_TRIED_ALONE)]
        if not trials or not self.prober.is_fast_for(trials[0]):
            return False
        before, *outcomes = self.prober.outcomes([partners, *trials])
        # A row whose partner is not at hand gives nothing.
        told = [each for each in outcomes if each.outputs]
        failing = sum(each.failing > before.failing for each in told)
        return len(told) == failing >= min(len(trials), MANY // 2)

    def _crashing_columns(self, suspect: Suspect | None) -> list[str]:
        own = suspect.likely.of_origin(self.origin) if suspect else Subset()
        if not (suspect and own and self.failure.is_crash):
            return []
        return self.problem.backend.crashing_columns(self.failure, suspect.records, min(own))

    def _fitting(
        self, labels: Labels, symptoms: Sequence[str] = (), by_value: bool = True
    ) -> Matches | None:
        bad, among = labels.bad, labels.among or self._everything
        least = MANY if labels.among is None else MANY // 2
        if not least <= len(bad) <= MOST_SHARE * len(among):
            return None
        wrong = Subset()
        for is_last in (False, True):  # A rare value may not be in the first sample.
            sample = self._sampler.sample(bad, among, wrong)
            # Under a mean, each honest value above the limit fails alone too.
            by_value &= labels.is_evident or not labels.is_sampled or self.failure.is_crash
            if not (conditions := sample and sample.fitting(bad, symptoms, by_value=by_value)):
                break
            rows = (matches := self.survey.matching(conditions)).rows
            if labels.is_sampled:
                bad, among = self._labelled_too(rows, bad, among)
            innocent, missed = (rows & among) - bad, bad - rows
            wrong = innocent.sampled(SPECIAL) + missed.sampled(SPECIAL)
            if not innocent and (is_last or not missed or len(bad) <= SPECIAL):
                return matches if len(missed) <= (1 - AGREEMENT) * len(bad) else None
        return None

    def _labelled_too(self, rows: Subset, bad: Subset, among: Subset) -> tuple[Subset, Subset]:
        """Labels from a sample say nothing of a predicate's other rows."""
        unknown = (rows - among).sampled(SAMPLED)
        more = unknown and self.survey.failing_alone([self.failure], self.candidates, unknown)
        return (bad + more.bad, among + (more.among or unknown)) if more else (bad, among)

    @cached_property
    def _sampler(self) -> PatternSampler:
        return PatternSampler(self.survey)

    @cached_property
    def _everything(self) -> Subset:
        return self.problem.everything.of_origin(self.origin)

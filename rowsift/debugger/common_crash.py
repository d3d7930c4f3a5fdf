"""A crash that other records have too: find those, or tell that it is every record's."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from rowsift.core.addresses import origin_of
from rowsift.core.candidates import CandidateSet
from rowsift.core.failures import ObservedFailure
from rowsift.core.subset import Subset
from rowsift.core.text import summarize
from rowsift.debugger.blame import Blame, Suspect
from rowsift.debugger.prober import Prober
from rowsift.debugger.problem import Problem
from rowsift.search import each_failing

_CHUNK = 256
_MANY = 8


@dataclass(frozen=True)
class CommonCrash:
    problem: Problem
    prober: Prober
    failure: ObservedFailure
    candidates: CandidateSet

    def is_every_records(self, suspect: Suspect) -> bool:
        """If so, the report says it."""
        problem, alike = self.problem, self.candidates.alike
        if not self.failure.is_crash or (len(suspect.records) > 1 if alike is None else not alike):
            return False
        blame = Blame(problem, self.prober, self.failure, self.candidates)
        if not blame.ordinary_fail(suspect.records, with_all_inputs=True):
            return False
        if alike is None and not self.candidates.crashes_alone and self.candidates.peers:
            # Those may crash for want of their group, and not in the full run.
            problem.results.note("Alone, most records crash in the same way: suspect the code.")
            return False
        problem.results.blames_code = True
        problem.results.note(
            f"All or most rows crash alike{self._where(suspect)}. "
            "Suspect the code, or how the input is read."
        )
        return True

    def others(self, known: Subset) -> Iterator[Subset]:
        """The records of each other row that may crash in the full run."""
        yield from self.candidates.alike or ()
        if self.candidates.crashes_alone and self.prober.fast_probes:
            rest = self.problem.everything.of_origin(origin_of(min(known))) - known
            for start in range(0, len(rest), _CHUNK):
                # A record with another crash would hide those behind it.
                yield from each_failing(
                    rest[start : start + _CHUNK], lambda some: self.prober.outcome(some).crashed
                )

    def _where(self, suspect: Suspect) -> str:
        for address in suspect.likely[:_MANY]:
            columns = self.problem.backend.crashing_columns(self.failure, suspect.records, address)
            if columns:
                source = self.problem.sources[origin_of(address)]
                row = json.loads(source.places(Subset([address]))[0].row or "{}")
                values = (f"{name} = {summarize(row.get(name))}" for name in columns[:_MANY])
                return f", on values of {source.name} such as {', '.join(values)}"
        return ""

"""Probe subsets in the cheapest way allowed, and count the probes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import blake2b

from rowsift.core.backend import Backend, FastProbes
from rowsift.core.failures import Identity, Outcome
from rowsift.core.meter import Meter
from rowsift.core.subset import Subset


@dataclass
class Prober:
    """Probes subsets through a backend, with fast probes and a memo where they are allowed."""

    backend: Backend
    meter: Meter
    known: frozenset[Identity]
    fast_probes: FastProbes | None = None
    memo: bool = False
    survey: bool = False
    _seen: dict[tuple[bytes, bool], Outcome] = field(default_factory=dict)

    def is_fast_for(self, subset: Subset) -> bool:
        return self.fast_probes is not None and len(subset) <= self.fast_probes.limit

    def give_up_fast_probes(self) -> None:
        """From now on, each probe runs the user's own function on Spark."""
        self.fast_probes = None
        self._seen.clear()

    def outcome(self, subset: Subset) -> Outcome:
        return self.outcomes([subset])[0]

    def outcomes(self, subsets: Sequence[Subset]) -> list[Outcome]:
        if not self.memo:
            return self.fresh(subsets)
        names = [(_name(subset), self.is_fast_for(subset)) for subset in subsets]
        new = {name: s for name, s in zip(names, subsets, strict=True) if name not in self._seen}
        self._seen.update(zip(new, self.fresh(list(new.values())), strict=True))
        return [self._seen[name] for name in names]

    def fresh(self, subsets: Sequence[Subset]) -> list[Outcome]:
        if self.fast_probes is None or not all(map(self.is_fast_for, subsets)):
            return [
                self.fresh([s])[0] if self.is_fast_for(s) else self.on_spark(s) for s in subsets
            ]
        outcomes = self.fast_probes.outcomes(subsets, self.known, self.survey)
        self.meter.probed(len(subsets))
        return outcomes

    def on_spark(self, subset: Subset) -> Outcome:
        planned = self.fast_probes and self.backend.probe_as_planned(subset, self.known)
        outcome = planned or self.backend.probe(subset, self.known, self.survey)
        self.meter.probed()
        self._seen[_name(subset), False] = outcome
        return outcome

    def confirmed(self, subset: Subset) -> Outcome:
        """The outcome on Spark, which a probe of the search may have given already."""
        return self.seen_on_spark(subset) or self.on_spark(subset)

    def seen_on_spark(self, subset: Subset) -> Outcome | None:
        return self._seen.get((_name(subset), False))


def _name(subset: Subset) -> bytes:
    return blake2b(subset.fingerprint(), digest_size=16).digest()

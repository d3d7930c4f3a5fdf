"""Answer "what does this subset show?" in the cheapest way allowed, and count the probes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Protocol

from rowsift.core.failures import Identity, Outcome
from rowsift.core.subset import Subset
from rowsift.debugger.engine import SparkEngine
from rowsift.inputs.records import RecordSource
from rowsift.rdd import local
from rowsift.rdd.oracle import Oracle
from rowsift.rdd.plan import Replicas
from rowsift.spark.ledger import Ledger


class Shortcut(Protocol):
    """A cheaper way to probe small subsets than running the user's function on Spark."""

    @property
    def limit(self) -> int: ...

    @property
    def is_batched(self) -> bool: ...

    def outcomes(
        self, subsets: Sequence[Subset], known: frozenset[Identity], survey: bool
    ) -> list[Outcome]: ...


@dataclass(frozen=True)
class InProcess:
    plans: Replicas
    sources: Sequence[RecordSource]
    oracle: Oracle
    limit: int
    is_batched: bool = False

    def outcomes(
        self, subsets: Sequence[Subset], known: frozenset[Identity], survey: bool
    ) -> list[Outcome]:
        return [
            local.outcome(self.plans(), given(self.sources, subset), self.oracle, known, survey)
            for subset in subsets
        ]


def given(sources: Sequence[RecordSource], subset: Subset) -> local.Given:
    return {source.origin: source.values(subset.of_origin(source.origin)) for source in sources}


@dataclass
class Prober:
    engine: SparkEngine
    ledger: Ledger
    known: frozenset[Identity]
    shortcut: Shortcut | None = None
    memo: bool = False
    survey: bool = False
    _seen: dict[tuple[bytes, bool], Outcome] = field(default_factory=dict)

    def has_shortcut_for(self, subset: Subset) -> bool:
        return self.shortcut is not None and len(subset) <= self.shortcut.limit

    def is_batched_for(self, subset: Subset) -> bool:
        return self.has_shortcut_for(subset) and bool(self.shortcut and self.shortcut.is_batched)

    def outcome(self, subset: Subset) -> Outcome:
        return self.outcomes([subset])[0]

    def outcomes(self, subsets: Sequence[Subset]) -> list[Outcome]:
        if not self.memo:
            return self.fresh(subsets)
        names = [(_name(subset), self.has_shortcut_for(subset)) for subset in subsets]
        new = {name: s for name, s in zip(names, subsets, strict=True) if name not in self._seen}
        self._seen.update(zip(new, self.fresh(list(new.values())), strict=True))
        return [self._seen[name] for name in names]

    def fresh(self, subsets: Sequence[Subset]) -> list[Outcome]:
        if len(subsets) > 1 and all(map(self.has_shortcut_for, subsets)):
            together = sum(subsets, Subset())
            # A batch fetches for itself what it needs.
            for source in () if self.is_batched_for(subsets[0]) else self.engine.sources:
                source.prepare(together.of_origin(source.origin))
        elif len(subsets) != 1:
            return [self.fresh([subset])[0] for subset in subsets]
        if self.shortcut is None or not self.has_shortcut_for(subsets[0]):
            return [self.on_spark(subsets[0])]
        outcomes = self.shortcut.outcomes(subsets, self.known, self.survey)
        self.ledger.probed(len(subsets))
        return outcomes

    def on_spark(self, subset: Subset) -> Outcome:
        outcome = self.engine.outcome(subset, self.known, self.survey)
        self.ledger.probed()
        self._seen[_name(subset), False] = outcome
        return outcome

    def confirmed(self, subset: Subset) -> Outcome:
        """The outcome on Spark, which a probe of the search may have given already."""
        return self._seen.get((_name(subset), False)) or self.on_spark(subset)


def _name(subset: Subset) -> bytes:
    return blake2b(subset.fingerprint(), digest_size=16).digest()

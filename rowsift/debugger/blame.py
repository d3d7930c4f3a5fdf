"""Tell a cause's culprits from its witnesses, and notice a cause that proves nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from rowsift.core.addresses import origin_of
from rowsift.core.candidates import CandidateSet, peers_within
from rowsift.core.failures import ObservedFailure
from rowsift.core.report import Role
from rowsift.core.subset import Subset
from rowsift.debugger.prober import Prober
from rowsift.debugger.problem import Problem
from rowsift.search import bisect, even_spans

_MOST_PEERS = 64
_LARGE_GROUP = 8
_PARTNER_RECORDS = 5_000
_WINDOWS = 24


@dataclass
class _Swaps:
    """How the failure fared with ordinary records in the place of one record."""

    peers: Iterator[Subset]
    kept_failure: list[bool] = field(default_factory=list)

    @property
    def is_irreplaceable(self) -> bool:
        return 2 * sum(self.kept_failure) < len(self.kept_failure)


@dataclass(frozen=True)
class Blame:
    """Assigns roles by swapping each record of a cause for ordinary records, its peers."""

    problem: Problem
    prober: Prober
    failure: ObservedFailure
    candidates: CandidateSet

    def roles(self, cause: Subset) -> dict[int, Role] | None:
        """The role of each record. None if ordinary records fail too, so none can be blamed."""
        is_traced_crash = self.failure.is_crash and self.candidates.peers is not None
        if len(cause) == 1 and self.failure.is_crash:
            if len(self.problem.sources) == 1 and self._ordinary_fail(cause):
                self.problem.results.note(
                    "Alone, most records crash in the same way: suspect the code."
                )
                if not is_traced_crash:
                    return None
            return dict.fromkeys(cause, "culprit")
        peers = self.candidates.peers or self._searched_peers
        swaps = {a: _Swaps(found) for a in cause if (found := peers(cause, a)) is not None}
        self._swap(cause, swaps, 2)
        culprits = [address for address, tried in swaps.items() if tried.is_irreplaceable]
        if not culprits:
            if not is_traced_crash and self._proves_nothing(cause, swaps):
                return None
            alone = [address for address, tried in swaps.items() if not tried.kept_failure]
            doubtful = [address for address, tried in swaps.items() if not all(tried.kept_failure)]
            culprits = alone or doubtful or list(swaps) or list(cause)
        return {address: "culprit" if address in culprits else "witness" for address in cause}

    def lost_partners(self, cause: Subset, start: Subset) -> list[int]:
        """The inputs that the search emptied, if emptying them makes ordinary records crash too."""
        if not self.failure.is_crash or self.candidates.peers is None:
            return []
        lost = [
            source.origin
            for source in self.problem.sources
            if start.of_origin(source.origin) and not cause.of_origin(source.origin)
        ]
        return lost if lost and self._ordinary_fail(cause) else []

    def _proves_nothing(self, cause: Subset, swaps: dict[int, _Swaps]) -> bool:
        if not (self._ordinary_fail(cause) or self._any_do(cause, swaps)):
            return False
        # If the key itself is what the oracle rejects, every record of its group is at fault.
        return self.candidates.peers is None or not self._is_wrong_by_key()

    def _is_wrong_by_key(self) -> bool:
        failure, oracle = self.failure, self.problem.runner.oracle
        is_keyed = not failure.is_crash and failure.is_distinct
        return is_keyed and oracle is not None and oracle.rejects_key(failure.key)

    def _swap(self, cause: Subset, swaps: dict[int, _Swaps], count: int) -> bool:
        """Try more peers for each record. Returns whether there were any."""
        trials = [
            (tried, cause - Subset([address]) + peer)
            for address, tried in swaps.items()
            for peer in islice(tried.peers, count)
        ]
        outcomes = self.prober.outcomes([trial for _, trial in trials])
        for (tried, _), outcome in zip(trials, outcomes, strict=True):
            tried.kept_failure.append(self.failure.is_shown_by(outcome))
        return bool(trials)

    def _any_do(self, cause: Subset, swaps: dict[int, _Swaps]) -> bool:
        """Whether the group is large, and every record tried can take each place."""
        step = _MOST_PEERS if self.prober.is_batched_for(cause) else 1
        for _ in range(0, _MOST_PEERS, step):
            if not all(tried.kept_failure and all(tried.kept_failure) for tried in swaps.values()):
                return False
            if not self._swap(cause, swaps, step):
                break
        verdicts = [tried.kept_failure for tried in swaps.values()]
        return bool(verdicts) and all(len(v) >= _LARGE_GROUP and all(v) for v in verdicts)

    def _ordinary_fail(self, cause: Subset) -> bool:
        """Whether most sets like the cause, drawn from the input at large, fail in its way."""
        others = self.problem.everything - cause
        origins = {origin_of(address) for address in cause}
        main = max(origins, key=lambda origin: len(others.of_origin(origin)))
        partners = sum((others.of_origin(o)[:_PARTNER_RECORDS] for o in origins - {main}), Subset())
        if not self.failure.is_crash:
            # The cause may need no partner because it has none, while ordinary records do.
            absent = (s.origin for s in self.problem.sources if s.origin not in origins)
            partners = sum(map(others.of_origin, absent), partners)
        size = len(cause.of_origin(main))
        count = 12 if self.prober.is_fast_for(partners) else 4
        drawn = others.of_origin(main).spread(count * size)
        samples = [Subset(drawn[n::count]) + partners for n in range(min(count, len(drawn)))]
        outcomes = self.prober.outcomes(samples)
        if self.failure.is_crash:
            return 2 * sum(self.failure.is_shown_by(seen) for seen in outcomes) > len(outcomes)
        return 2 * sum(seen.failing for seen in outcomes) > sum(seen.outputs for seen in outcomes)

    def _searched_peers(self, cause: Subset, address: int) -> Iterator[Subset] | None:
        """Find peers without lineage: records that give an output with the failing key."""
        identity = self.failure.identity
        if self.failure.is_crash or not self.failure.is_distinct:
            return peers_within(self.candidates.records, _WINDOWS)(cause, address)
        origin = origin_of(address)
        others = self.candidates.records.of_origin(origin) - cause
        partners = cause - cause.of_origin(origin)

        def has_key(subset: Subset) -> bool:
            return identity in self.prober.outcome(subset + partners).present

        windows = (others[span] for span in even_spans(len(others), _WINDOWS))
        return (bisect(window, has_key) for window in windows if has_key(window))

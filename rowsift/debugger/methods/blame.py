"""Tell a cause's culprits from its witnesses, and notice a cause that proves nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from rowsift.core.addresses import origin_of
from rowsift.core.failures import UNKEYED, Sighting
from rowsift.core.report import Role
from rowsift.core.subset import Subset
from rowsift.debugger.methods.inquiry import Inquiry
from rowsift.debugger.prober import Prober
from rowsift.rdd.lineage.lead import Lead, peers_within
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
    inquiry: Inquiry
    prober: Prober
    failure: Sighting
    lead: Lead

    def roles(self, cause: Subset) -> dict[int, Role] | None:
        """None if ordinary records fail just as well, so that the cause proves nothing."""
        is_traced_crash = self.failure.is_crash and self.lead.peers is not None
        if len(cause) == 1 and self.failure.is_crash:
            if len(self.inquiry.engine.sources) == 1 and self._ordinary_fail(cause):
                self.inquiry.note("Alone, most records crash in the same way: suspect the code.")
                if not is_traced_crash:
                    return None
            return dict.fromkeys(cause, "culprit")
        peers = self.lead.peers or self._searched_peers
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
        """Inputs that the search emptied, where that alone crashes ordinary records."""
        if not self.failure.is_crash or self.lead.peers is None:
            return []
        lost = [
            source.origin
            for source in self.inquiry.engine.sources
            if start.of_origin(source.origin) and not cause.of_origin(source.origin)
        ]
        return lost if lost and self._ordinary_fail(cause) else []

    def _proves_nothing(self, cause: Subset, swaps: dict[int, _Swaps]) -> bool:
        if not (self._ordinary_fail(cause) or self._any_do(cause, swaps)):
            return False
        # Under a key that should not exist, every record of the traced group is at fault.
        return self.lead.peers is None or not self.inquiry.engine.is_wrong_by_key(self.failure)

    def _swap(self, cause: Subset, swaps: dict[int, _Swaps], count: int) -> bool:
        """Try more peers for each record. Returns whether there were any."""
        trials = [
            (tried, cause - Subset([address]) + peer)
            for address, tried in swaps.items()
            for peer in islice(tried.peers, count)
        ]
        outcomes = self.prober.outcomes([trial for _, trial in trials])
        for (tried, _), outcome in zip(trials, outcomes, strict=True):
            tried.kept_failure.append(self.failure.identity in outcome.shown)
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
        others = self.inquiry.everything - cause
        origins = {origin_of(address) for address in cause}
        main = max(origins, key=lambda origin: len(others.of_origin(origin)))
        partners = sum((others.of_origin(o)[:_PARTNER_RECORDS] for o in origins - {main}), Subset())
        if not self.failure.is_crash:
            # The cause may need no partner because it has none, while ordinary records do.
            absent = (s.origin for s in self.inquiry.engine.sources if s.origin not in origins)
            partners = sum(map(others.of_origin, absent), partners)
        size = len(cause.of_origin(main))
        count = 12 if self.prober.has_shortcut_for(partners) else 4
        drawn = others.of_origin(main).spread(count * size)
        samples = [Subset(drawn[n::count]) + partners for n in range(min(count, len(drawn)))]
        outcomes = self.prober.outcomes(samples)
        if self.failure.is_crash:
            return 2 * sum(self.failure.identity in seen.shown for seen in outcomes) > len(outcomes)
        return 2 * sum(seen.failing for seen in outcomes) > sum(seen.outputs for seen in outcomes)

    def _searched_peers(self, cause: Subset, address: int) -> Iterator[Subset] | None:
        """Without lineage, a record is of the group if it gives an output with the failing key."""
        identity = self.failure.identity
        if self.failure.is_crash or identity == UNKEYED:
            return peers_within(self.lead.candidates, _WINDOWS)(cause, address)
        origin = origin_of(address)
        others = self.lead.candidates.of_origin(origin) - cause
        partners = cause - cause.of_origin(origin)

        def has_key(subset: Subset) -> bool:
            return identity in self.prober.outcome(subset + partners).present

        windows = (others[span] for span in even_spans(len(others), _WINDOWS))
        return (bisect(window, has_key) for window in windows if has_key(window))

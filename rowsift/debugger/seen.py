"""What a script's own run has shown, and a job made from that script must show again.

Otherwise the job is not the script's, and its culprits may be innocent.
"""

from dataclasses import dataclass, replace

from rowsift.core.failures import ObservedCrash, ObservedFailure

_EXACTLY_COUNTED = 1_000


class NotRepeated(Exception):
    """The job's first run does not fail as the script did."""


class Seen:
    """Nothing in particular: any failures will do, and so will none."""

    def among(self, failures: list[ObservedFailure]) -> list[ObservedFailure]:
        """The failures of the job's first run that are to be explained."""
        return failures


@dataclass
class SeenCrash(Seen):
    crash: ObservedCrash
    """Its identity may lack the last parts, as for a worker that died with nobody watching."""

    def among(self, failures: list[ObservedFailure]) -> list[ObservedFailure]:
        own = self.crash
        if not failures or failures[0].identity[: len(own.identity)] != own.identity:
            raise NotRepeated
        # Of several bad records, the message names the one that stopped the script.
        is_plain = failures[0].identity == own.identity and failures[0].lineage is None
        return [replace(failures[0], summary=own.summary)] if is_plain else failures[:1]


@dataclass
class SeenOutputs(Seen):
    count: int
    """Their keys may differ, since the job's plan reaches further back than the script's."""

    def among(self, failures: list[ObservedFailure]) -> list[ObservedFailure]:
        counts = {min(count, _EXACTLY_COUNTED) for count in (self.count, len(failures))}
        if len(counts) > 1 or failures[0].is_crash:
            raise NotRepeated
        return failures

"""What the caller of the debugger asked for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    without: frozenset[str] = frozenset()
    """The optimisations that are turned off."""
    explain_all: bool = False
    """Find a cause for every failure, and not just for one."""
    budget: float | None = None
    """The fraction of the input that a sampling method may read."""
    seed: int = 0
    hang_after: float | None = None
    """The seconds after which a call that has not returned is suspected of hanging."""
    is_black_box: bool = False
    """Trace nothing, since this version of Spark lacks something that tracing needs."""

    def uses(self, optimisation: str) -> bool:
        return optimisation not in self.without

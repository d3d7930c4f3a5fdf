"""How long one call of a user's function may take before it counts as hung."""

from collections.abc import Iterator
from contextlib import contextmanager

from rowsift.core.errors import Impatient

DEFAULT_SECONDS = 30.0

_LEAST_DEFAULT, _LEAST_LIMIT = 10.0, 1.0
_MARGIN, _GROWTH = 4, 10


class Patience:
    """Full for a run on all records and for the last confirmation, and short in between."""

    def __init__(self, seconds: float | None = None, timeout: float | None = None) -> None:
        # A time-out must hold two full waits and a search.
        fitting = DEFAULT_SECONDS if timeout is None else max(timeout // 6, _LEAST_DEFAULT)
        self.seconds = seconds or min(fitting, DEFAULT_SECONDS)
        spare = _MARGIN * self.seconds if timeout is None else timeout / 3
        self._utmost = seconds or min(spare, _MARGIN * self.seconds)
        self._longest = 0.0
        self._short: float | None = None

    @property
    def limit(self) -> float:
        return self._short or max(self.seconds, _MARGIN * self._longest)

    def saw_return(self, seconds: float) -> None:
        """A call took this long, and was healthy."""
        self._longest = max(self._longest, seconds)

    def begin_run(self) -> None:
        self._short = None

    def begin_search(self) -> None:
        """Many probes will hang, so each gets only some times as long as healthy calls take."""
        scaled = max(self.seconds / _GROWTH, _MARGIN * self._longest, _LEAST_LIMIT)
        self._short = self._short or min(scaled, self.seconds)

    def check(self) -> None:
        """If a healthy call came near the limit, then others may have been cut off."""
        if self._short and 2 * self._longest > self._short:
            raise Impatient

    @contextmanager
    def in_full(self, is_doubted: bool = False) -> Iterator[None]:
        """A hang is doubted if the user speaks of wrong outputs, and so has seen the job end."""
        saved = self.seconds, self._short
        self.seconds, self._short = max(self.seconds, self._utmost * is_doubted), None
        try:
            yield
        finally:
            self.seconds, self._short = saved

    def lengthen_probes(self) -> bool:
        """False if they would then need more than the full patience."""
        longer = _MARGIN * max(self._short or self.seconds, self._longest)
        self._short = longer if longer <= self.seconds else None
        return self._short is not None

    def grow(self) -> None:
        self.seconds, self._short = _GROWTH * self.seconds, None

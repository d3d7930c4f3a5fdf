"""What the user asks for, checked before any work is done."""

from collections.abc import Collection
from dataclasses import dataclass
from numbers import Real
from typing import Any

from rowsift.core.errors import UsageError
from rowsift.core.keys import TypedKey

TOTALS = ("sum", "count")
RATIOS = ("mean", "ratio")
EXTREMES = ("min", "max", "range")
AGGREGATES = (*TOTALS, *RATIOS, *EXTREMES, "set")

CONFIDENCE = 0.95
TOP = 5
LIMIT = 10_000


@dataclass(frozen=True)
class Request:
    """The arguments of `approximate`, checked."""

    aggregate: str
    sample: float | None = None
    blocks: float | None = None
    error: float | None = None
    confidence: float = CONFIDENCE
    keys: Collection[Any] = ()
    top: int = TOP
    limit: int = LIMIT
    has_cheaper: bool = False
    audit: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.aggregate not in AGGREGATES:
            known = ", ".join(AGGREGATES)
            raise UsageError(f"aggregate must be one of {known}, not {self.aggregate!r}")
        self._check_numbers()
        self._check_keys()
        if self.error is not None and (self.has_ratios or self.has_cheaper):
            raise UsageError("a target error goes with neither ratios nor a cheaper function")
        if self.error is None and not self.has_ratios and not self.has_cheaper:
            raise UsageError("give ratios (sample, blocks), a target error or a cheaper function")
        if self.audit is not None and not self.is_audited:
            raise UsageError("audit needs a cheaper function, a sum or a count, and no ratios")

    @property
    def has_ratios(self) -> bool:
        return self.sample is not None or self.blocks is not None

    @property
    def is_audited(self) -> bool:
        """Whether the job itself runs beside the cheaper one on some blocks, to correct it."""
        return self.has_cheaper and self.aggregate in TOTALS and not self.has_ratios

    def _check_numbers(self) -> None:
        for name in ("sample", "blocks", "audit", "error"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and 0 < float(value) <= 1):
                raise UsageError(f"{name} must be above 0 and at most 1, not {value!r}")
        if not (isinstance(self.confidence, int | float) and 0.5 <= self.confidence < 1):
            raise UsageError(f"confidence must be from 0.5 to below 1, not {self.confidence!r}")
        for name, least in (("top", 1), ("limit", 1), ("seed", 0)):
            value = getattr(self, name)
            if not isinstance(value, int) or value < least:
                raise UsageError(f"{name} must be a whole number from {least} up, not {value!r}")

    @property
    def named_keys(self) -> list[TypedKey]:
        """The keys that the user named. One from the command line may have two readings."""
        return [key if isinstance(key, TypedKey) else TypedKey((key,)) for key in self.keys]

    @property
    def keys_to_fetch(self) -> list[Any]:
        return [reading for key in self.named_keys for reading in key.readings]

    def _check_keys(self) -> None:
        if isinstance(self.keys, str | bytes) or not isinstance(self.keys, Collection):
            raise UsageError(f"keys must be a list of keys, such as [{self.keys!r}]")
        try:
            set(self.keys)
        except TypeError as error:
            raise UsageError(f"keys holds something that cannot be a key: {error}") from None

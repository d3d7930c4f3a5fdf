"""What an approximate run returns."""

import math
from dataclasses import dataclass, field, fields
from numbers import Integral
from typing import Any, Literal, NamedTuple


class Estimate(NamedTuple):
    """A key's value. Where no interval can be trusted there is none, and `reason` says why."""

    value: Any
    low: Any = None
    high: Any = None
    reason: str | None = None

    @property
    def bound(self) -> float | None:
        """The farther end of the interval, relative to the value."""
        if self.low is None:
            return None
        if self.low is self.high or self.low == self.high:
            return 0.0
        reach = max(self.high - self.value, self.value - self.low)
        return reach / abs(self.value) if self.value else math.inf


def worst_bound(estimates: list[Estimate]) -> float | None:
    """The widest relative bound. None if any estimate lacks an interval, or there are none."""
    bounds = [bound for each in estimates if (bound := each.bound) is not None]
    return max(bounds) if bounds and len(bounds) == len(estimates) else None


@dataclass
class Approximation:
    """The estimates of an approximate run, and how much it read."""

    status: Literal["exact", "estimated"]
    aggregate: str
    confidence: float
    estimates: dict[Any, Estimate]
    """The watched keys, then the largest of the others."""
    watched: list[Any]
    """The keys that a target applies to."""
    keys_seen: int
    unit: Literal["block", "partition"]
    blocks: int
    blocks_read: int
    sample: float = 1.0
    unseen_below: int | None = None
    """A key with this many records or more, each in another block, is seen with `confidence`."""
    waves: list[int] = field(default_factory=list)
    """How many blocks had been read at each look at the estimates."""
    seed: int = 0
    seconds: float = 0.0
    notes: list[str] = field(default_factory=list)

    @property
    def bound(self) -> float | None:
        """The widest relative bound among the watched keys."""
        if self.status == "exact":
            return 0.0
        return worst_bound([self.estimates[key] for key in self.watched])

    def to_json(self) -> dict[str, Any]:
        facts = {each.name: getattr(self, each.name) for each in fields(self)}
        facts["estimates"] = [
            {"key": key, **estimate._asdict(), "bound": estimate.bound}
            for key, estimate in self.estimates.items()
        ]
        return dict(_plain({"format": 1, **facts, "bound": self.bound}))


def _plain(value: Any) -> Any:
    """Convert to strict JSON: a number that is not finite is null, and an unknown type its repr."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, dict):
        return {str(name): _plain(item) for name, item in value.items()}
    if isinstance(value, set | frozenset):
        return _plain(sorted(value, key=repr))
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Integral):
        return int(value)
    if hasattr(value, "__float__"):
        return float(value) if math.isfinite(value) else None
    return repr(value)

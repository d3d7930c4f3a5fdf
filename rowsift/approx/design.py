"""How a sample was drawn: all that an estimator needs to know beside a key's tally."""

import math
from collections.abc import Sequence
from operator import mul
from typing import NamedTuple


class Design(NamedTuple):
    """A two-stage sample's design: `read` of the blocks, and a share `sample` of their records."""

    blocks: int
    read: int
    sample: float
    size: float
    """Of all blocks together."""
    read_sizes: tuple[float, float, float]
    """The sums of the first three powers of the sizes of the blocks read."""

    @classmethod
    def of(cls, sizes: Sequence[float], read: int, sample: float) -> "Design":
        first = sizes[:read]
        squares = list(map(mul, first, first))
        powers = sum(first), sum(squares), sum(map(mul, squares, first))
        return cls(len(sizes), read, sample, sum(sizes), powers)

    @property
    def kept(self) -> float:
        """The share of the blocks that were read."""
        return self.read / self.blocks

    def unseen_below(self, alpha: float) -> int:
        """Give the number of blocks that a key must be in to be missed with a chance of `alpha`."""
        seen = self.kept * self.sample
        return 1 if seen == 1 else math.ceil(math.log(alpha) / math.log1p(-seen))

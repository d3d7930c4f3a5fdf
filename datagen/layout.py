"""Where parts begin and faults lie, as ranges of places in the whole input."""

from itertools import pairwise
from math import ceil
from random import Random

# Hadoop cuts local files at 32 MiB. The margin allows for ids that grow longer down the input.
PART_BYTES = 28_000_000


def part_spans(lines: int, line_bytes: float) -> list[range]:
    """Equal parts: 2, 4 or 8, which Spark cuts evenly into 8 partitions, else an even number."""
    needed = ceil(lines * line_bytes / PART_BYTES)
    parts = next((count for count in (2, 4, 8) if count >= needed), needed + needed % 2)
    bounds = [lines * number // parts for number in range(parts + 1)]
    return [range(start, stop) for start, stop in pairwise(bounds)]


def single_faults(lines: int, faults: int, position: float, random: Random) -> list[range]:
    """One line each: the first at `position`, the others anywhere else."""
    first = round(position * (lines - 1))
    others = [index for index in random.sample(range(lines), faults) if index != first]
    return [range(index, index + 1) for index in [first, *others][:faults]]


def recurring_faults(
    lines: int, faults: int, position: float, random: Random, every: int
) -> list[range]:
    """Streams through the whole input; `position` places the first within one interval."""
    starts = single_faults(min(every, lines), faults, position, random)
    return [range(start[0], lines, every) for start in starts]

"""Plant a query's fault in a seeded row, in a data set that links every unchanged file."""

import shutil
from collections.abc import Callable, Iterator
from itertools import count, islice
from math import gcd
from pathlib import Path
from random import Random

from datagen.tpc import parquet
from datagen.tpc.faults import FAULTS
from datagen.tpc.queries import tables_of, text_of
from datagen.tpc.rehearsal import CannotPlant, Rehearsal
from datagen.tpc.tables import files_of
from datagen.tpc.workload import CURED, QueryWorkload

GROWTH = 8
MOST_CANDIDATES = 20


def plant(name: str, clean: Path, folder: Path, scale: float, seed: int) -> QueryWorkload:
    """Make `folder` hold the tables of a query, with its fault."""
    sql, fault = text_of(name, scale), FAULTS[name]
    try:
        rehearsal = Rehearsal(clean, sql, fault, scale)
        ordinal = _draw(rehearsal, Random(f"{seed} {name}"))
    except CannotPlant as reason:
        raise CannotPlant(f"the fault of {name} does not fit scale {scale}: {reason}") from None
    source, row = rehearsal.address(ordinal)
    right = parquet.read_rows(source, [row])[row]
    if fault.column:
        value = rehearsal.value_at(ordinal)
        new_rows = [right | {fault.column: value}]
        change = f"{fault.column} is {value}, not {right[fault.column]}"
    else:
        new_rows = [right] * (1 + rehearsal.copies)
        change = f"the row is there {len(new_rows)} times"

    tables, file = tables_of(sql), source.relative_to(clean)
    shutil.rmtree(folder, ignore_errors=True)
    _link(clean, folder, tables)
    parquet.replace_row(folder / file, row, new_rows)
    rows = list(range(row, row + len(new_rows)))
    return QueryWorkload(sql, tables, rehearsal.faulty, fault.kind, change, file.as_posix(), rows)


def write_cured(workload: QueryWorkload, clean: Path, folder: Path) -> None:
    """Add the cured tables to a data set. Those of a duplicated row are the clean ones."""
    _link(clean, folder / CURED, workload.tables)
    if len(workload.rows) == 1:
        parquet.replace_row(folder / CURED / workload.file, workload.rows[0], [])


def _link(clean: Path, folder: Path, tables: list[str]) -> None:
    for table in tables:
        (folder / table).mkdir(parents=True)
        for file in files_of(clean / table):
            (folder / table / file.name).hardlink_to(file)


def _draw(rehearsal: Rehearsal, random: Random) -> int:
    """A row in which the oracle notices the fault, and without which it rejects no output."""
    size = rehearsal.rows
    # A seeded order of the rows that SQL can compute: position = (ordinal * step + shift) % size.
    step = next(n for n in count(random.randrange(size)) if gcd(n, size) == 1)
    shift = random.randrange(size)

    def is_noticed(start: int, end: int) -> bool:
        position = f"(ordinal * {step} + {shift}) % {size}"
        return rehearsal.is_noticed_in(f"{position} BETWEEN {start} AND {end - 1}")

    for position in islice(_candidates(size, is_noticed), MOST_CANDIDATES):
        ordinal = (position - shift) * pow(step, -1, size) % size
        if is_noticed(position, position + 1) and rehearsal.passes_without(ordinal):
            return ordinal
    raise CannotPlant("no row was found in which it is both noticed and curable")


def _candidates(size: int, is_noticed: Callable[[int, int], bool]) -> Iterator[int]:
    """Positions at which the fault may be noticed alone.

    Few rows reach a query's output, so this tries ever longer ranges, and bisects one that is
    noticed. Starting short keeps several faults from hiding or imitating one.
    """
    start, length = 0, 1
    while start < size:
        end = min(start + length, size)
        if not is_noticed(start, end):
            start, length = end, length * GROWTH
            continue
        while end - start > 1:
            middle = (start + end) // 2
            start, end = (start, middle) if is_noticed(start, middle) else (middle, end)
        yield start
        start, length = end, max(1, length // GROWTH)

"""Translate between the addresses of input records and their files and lines."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from threading import RLock
from typing import Any

from rowsift.core.addresses import origin_of
from rowsift.core.errors import UsageError
from rowsift.core.subset import Subset
from rowsift.inputs.direct import DirectSource
from rowsift.inputs.records import RecordSource
from rowsift.inputs.source import Place
from rowsift.interactive.excerpts import MOST_BYTES
from rowsift.rdd.stages.runner import BlockSizes


class LineLocator:
    """Finds the file and line of an address, and the addresses of a line."""

    def __init__(self, sources: Sequence[RecordSource], block_sizes: BlockSizes) -> None:
        self._sources, self._block_sizes = sources, block_sizes
        self._lock = RLock()

    def count_lines(self) -> None:
        for source in self._with_block_sizes():
            source.everything()

    def of(self, addresses: Iterable[int], may_run_jobs: bool = True) -> dict[int, Place]:
        """Locate records. Without Spark jobs, only a seekable file gives the line's text."""
        wanted = Subset(addresses)
        found: dict[int, Place] = {}
        for source in self._with_block_sizes():
            own = wanted.of_origin(source.origin)
            if own and isinstance(source, DirectSource):
                with self._lock:  # One by one, they are read without a job.
                    found |= {address: source.places(Subset([address]))[0] for address in own}
            elif own and may_run_jobs:
                found |= zip(own, source.places(own), strict=True)
            else:
                for address in own:
                    ((file, lines),) = source.line_numbers(Subset([address])).items()
                    found[address] = Place(file, lines[0], "")
        return {at: place._replace(text=place.text[:MOST_BYTES]) for at, place in found.items()}

    def addresses(self, file: str | os.PathLike[str], line: int) -> list[int]:
        """Give a line's address in each input that reads it.

        `file` is a path, a file's name or an input's.
        """
        if not isinstance(line, int) or line < 1:
            raise UsageError(f"lines count from 1, so there is no line {line!r}")
        given, blocks = os.fspath(file), list(self._blocks())
        files = {(origin_of(address), path) for path, _, address, _ in blocks}
        resolved = Path(given).resolve()
        chosen: set[tuple[int, Any]] = (
            {(o, p) for o, p in files if p and (p == given or Path(p).resolve() == resolved)}
            or {(o, p) for o, p in files if self._sources[o].name == given}
            or {(o, p) for o, p in files if p and Path(p).name == given}
        )
        if len({path for _, path in chosen}) != 1:
            problem = "stands for several files" if chosen else "is not a file of the job's input"
            raise UsageError(f"{given} {problem}")
        own = [block for block in blocks if (origin_of(block[2]), block[0]) in chosen]
        found = [at + line - first for _, first, at, size in own if first <= line < first + size]
        if not found:
            raise UsageError(f"{given} ends at line {own[-1][1] + own[-1][3] - 1:,}")
        return found

    def _blocks(self) -> Iterator[tuple[str | None, int, int, int]]:
        """The file, first line, address and size of every block."""
        for source in self._with_block_sizes():
            sizes = {block: len(indexes) for block, indexes in source.everything().by_block()}
            by_file = source.line_numbers(Subset(sizes))
            firsts = ((file, line) for file, lines in by_file.items() for line in lines)
            for (file, line), (block, size) in zip(firsts, sizes.items(), strict=False):
                yield file, line, block, size

    def _with_block_sizes(self) -> Sequence[RecordSource]:
        self._block_sizes.update_sources()
        return self._sources

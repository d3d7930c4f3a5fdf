"""Read a byte range of a text file, giving exactly the lines that Spark's reader would."""

import codecs
import io
from pathlib import Path

from rowsift.inputs.checksums import verify

BLOCK_BYTES = 128 * 1024


def read_lines(path: str, start: int, stop: int) -> list[str]:
    """The lines that begin after `start` (or at 0) and up to `stop`, as in a Hadoop split."""
    with Path(path).open("rb") as file:
        # Latin-1 maps bytes to characters one to one, so lengths are offsets.
        text = io.TextIOWrapper(file, encoding="latin-1", newline="")
        text.seek(start)
        first = start + len(text.readline(stop - start + 2)) if start else 0
        if first > stop:
            return []
        text.seek(stop)
        end = stop + len(text.readline())
        file.seek(first)
        data = file.read(end - first)
    verify(Path(path), first, end)
    if not first:
        data = data.removeprefix(codecs.BOM_UTF8)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    lines = data.decode(errors="replace").split("\n")
    if not lines[-1]:
        lines.pop()
    return lines
